package org.itapi.iwarp.rdmap;

import java.nio.ByteBuffer;
import java.util.Arrays;
import org.itapi.Access;
import org.itapi.Operation;
import org.itapi.Status;
import org.itapi.iwarp.ddp.Segment;
import org.itapi.iwarp.mpa.FpduWriter;
import org.itapi.iwarp.mpa.WireBuffer;
import org.itapi.kit.Fault;
import org.itapi.kit.Responder;
import org.jspecify.annotations.Nullable;

/** Serves the peer's Reads, atomics and placement operations, and frames their answers in order. */
final class Answers {
    /** A request, kept whole so that a later Terminate can echo it. */
    private static final class Owed implements Responder.Change {
        final byte[] head = new byte[Rdmap.MAX_REQUEST];
        final ByteBuffer fields = ByteBuffer.wrap(head);
        int opcode;
        int length;
        boolean deferred;
        long oldValue;
        byte[] hash = NO_HASH;

        Operation atomic() {
            return (fields.getInt(Rdmap.REQUEST_KIND) & 0x0F) == Rdmap.FETCH_ADD
                    ? Operation.FETCH_ADD
                    : Operation.COMPARE_SWAP;
        }

        long readSize() {
            return Integer.toUnsignedLong(fields.getInt(Rdmap.READ_SIZE));
        }

        boolean isProbe() {
            return opcode == Rdmap.READ_REQUEST
                    && readSize() == 0
                    && fields.getInt(Rdmap.READ_SOURCE_STAG) == Rdmap.PRIVATE_STAG;
        }

        /** Applies a masked atomic (RFC 7306, section 5.1). */
        @Override
        public long apply(long old, long unusedFirst, long unusedSecond) {
            long data = fields.getLong(Rdmap.ATOMIC_DATA);
            long mask = fields.getLong(Rdmap.ATOMIC_MASK);
            if (atomic() == Operation.FETCH_ADD) {
                // Each field's top bit is added without a carry out.
                return ((old & ~mask) + (data & ~mask)) ^ ((old ^ data) & mask);
            }
            boolean equal =
                    ((old ^ fields.getLong(Rdmap.ATOMIC_COMPARE)) & fields.getLong(Rdmap.ATOMIC_COMPARE_MASK)) == 0;
            return equal ? (old & ~mask) | (data & mask) : old;
        }
    }

    private static final byte[] NO_HASH = {};

    private final SegmentWriter writer;
    private final Responder responder;
    private final Termination termination;
    private final int depth;
    private final @Nullable Owed[] ring;
    private int first;
    private int count;
    /** Owed answers that have yet to look at memory. An atomic must not overtake them. */
    private int unread;

    private long offset;
    private int responseSequence;
    private boolean running;

    Answers(SegmentWriter writer, Responder responder, Termination termination, int depth) {
        this.writer = writer;
        this.responseSequence = writer.firstSequence;
        this.responder = responder;
        this.termination = termination;
        this.depth = depth;
        // One spare, so that an empty Read of the peer's own is served even at depth 0.
        ring = new Owed[depth + 1];
    }

    boolean isEmpty() {
        return count == 0;
    }

    boolean isMidMessage() {
        return offset != 0;
    }

    /** Tells whether the next answer is to an empty Read of the peer's own. */
    boolean nextIsProbe() {
        return slot(0).isProbe();
    }

    /**
     * Takes a request. Returns false while a flush or verify runs: offer the same segment again later.
     *
     * @param ready whether it is the ready-to-receive message, which no table or depth forbids
     */
    boolean take(Segment segment, int opcode, boolean ready) {
        if (!running) {
            start(segment, opcode, ready);
        }
        if (running) {
            byte[] hash = responder.result();
            if (hash == null) {
                return false;
            }
            running = false;
            Owed owed = slot(count);
            owed.hash = owed.fields.getInt(Rdmap.REQUEST_KIND) == Rdmap.VERIFY_COMPUTE ? hash : NO_HASH;
        }
        count++;
        return true;
    }

    private void start(Segment segment, int opcode, boolean ready) {
        int length = segment.length();
        int least = opcode == Rdmap.ATOMIC_REQUEST ? Rdmap.ATOMIC_LENGTH : Rdmap.READ_LENGTH;
        int most = opcode == Rdmap.PLACEMENT_REQUEST ? Rdmap.MAX_REQUEST : least;
        if (segment.messageOffset() != 0) {
            throw termination.violation(
                    Cause.MESSAGE_OFFSET, segment, "a request at message offset " + segment.messageOffset());
        }
        if (length < least || length > most || !segment.last()) {
            throw termination.violation(
                    length > most ? Cause.TOO_LONG : Cause.MALFORMED,
                    segment,
                    "a request of %d bytes, where opcode %d has %d in one segment".formatted(length, opcode, least));
        }
        if (count > depth) {
            throw tooMany(segment);
        }
        Owed owed = slot(count);
        segment.copyTo(owed.head);
        owed.opcode = opcode;
        owed.length = length;
        owed.hash = NO_HASH;
        owed.deferred = false;
        boolean exempt = ready || owed.isProbe();
        if (count == depth && !exempt) {
            throw tooMany(segment);
        }
        switch (opcode) {
            case Rdmap.READ_REQUEST -> startRead(owed, exempt);
            case Rdmap.ATOMIC_REQUEST -> startAtomic(segment, owed);
            default -> startPlacement(segment, owed);
        }
    }

    private void startRead(Owed owed, boolean exempt) {
        if (owed.readSize() > 0) {
            responder.check(
                    Operation.READ,
                    Access.REMOTE_READ,
                    owed.fields.getInt(Rdmap.READ_SOURCE_STAG),
                    owed.fields.getLong(Rdmap.READ_SOURCE_OFFSET),
                    owed.readSize());
        } else if (!exempt) {
            responder.allow(Operation.READ);
        }
        unread++;
    }

    private void startAtomic(Segment segment, Owed owed) {
        int kind = owed.fields.getInt(Rdmap.REQUEST_KIND) & 0x0F;
        if (kind != Rdmap.FETCH_ADD && kind != Rdmap.COMPARE_SWAP) {
            throw termination.violation(Cause.OPCODE, segment, "the unknown atomic operation " + kind);
        }
        owed.deferred = unread > 0;
        // Holding the input for earlier Reads could deadlock two peers. A deferred atomic is checked now, by a no-op.
        update(owed, owed.deferred ? (old, _, _) -> old : owed);
        unread += owed.deferred ? 1 : 0;
    }

    private void update(Owed owed, Responder.Change change) {
        owed.oldValue = responder.update(
                owed.atomic(),
                owed.fields.getInt(Rdmap.REQUEST_STAG),
                owed.fields.getLong(Rdmap.REQUEST_OFFSET),
                0,
                0,
                change);
    }

    private void startPlacement(Segment segment, Owed owed) {
        int kind = owed.fields.getInt(Rdmap.REQUEST_KIND);
        int key = owed.fields.getInt(Rdmap.REQUEST_STAG);
        long address = owed.fields.getLong(Rdmap.REQUEST_OFFSET);
        long size = owed.fields.getLong(Rdmap.PLACEMENT_SIZE);
        int data = owed.length - Rdmap.PLACEMENT_DATA;
        if (kind == Rdmap.ATOMIC_WRITE && data == Long.BYTES && size == Long.BYTES) {
            responder.atomicWrite(key, address, owed.fields.getLong(Rdmap.PLACEMENT_DATA));
        } else if ((kind == Rdmap.FLUSH_VISIBLE || kind == Rdmap.FLUSH_DURABLE) && data == 0 && size >= 0) {
            responder.startFlush(key, address, size, kind == Rdmap.FLUSH_DURABLE);
            running = true;
        } else if ((kind == Rdmap.VERIFY_COMPUTE || kind == Rdmap.VERIFY_CHECK) && size >= 0) {
            byte[] expected = kind == Rdmap.VERIFY_CHECK
                    ? Arrays.copyOfRange(owed.head, Rdmap.PLACEMENT_DATA, owed.length)
                    : null;
            responder.startVerify(key, address, size, data, expected);
            running = true;
        } else {
            throw termination.violation(
                    Cause.OPCODE,
                    segment,
                    "a placement request of kind %d for %d bytes, with %d of data".formatted(kind, size, data));
        }
    }

    private Fault tooMany(Segment segment) {
        return termination.raise(
                Cause.NO_BUFFER,
                new Fault(
                        Status.PROTOCOL_ERROR,
                        "The peer has more than %d Reads and atomics in flight. Lower its outbound read depth, or raise this side's inbound depth."
                                .formatted(depth)),
                segment);
    }

    /** Frames the next segment of the oldest answer. */
    void frame(WireBuffer out) {
        Owed owed = slot(0);
        try {
            if (owed.opcode != Rdmap.READ_REQUEST) {
                frameResult(out, owed);
            } else if (!frameRead(out, owed)) {
                return;
            }
        } catch (Fault fault) {
            count = 0;
            throw termination.isRaised()
                    ? fault
                    : termination.raise(Cause.of(fault, owed.opcode), fault, owed.head, owed.length);
        }
        first = first + 1 == ring.length ? 0 : first + 1;
        count--;
    }

    private boolean frameRead(WireBuffer out, Owed owed) {
        int size = writer.fit(owed.readSize() - offset, Segment.TAGGED_HEADER);
        if (size > 0) {
            // Checked again for each segment, since the key may have gone meanwhile.
            responder.read(
                    owed.fields.getInt(Rdmap.READ_SOURCE_STAG),
                    owed.fields.getLong(Rdmap.READ_SOURCE_OFFSET) + offset,
                    out.segment(),
                    FpduWriter.ulpduOffset(out) + Segment.TAGGED_HEADER,
                    size);
        }
        boolean last = offset + size == owed.readSize();
        writer.tagged(
                out,
                Rdmap.READ_RESPONSE,
                last,
                owed.fields.getInt(Rdmap.READ_SINK_STAG),
                owed.fields.getLong(Rdmap.READ_SINK_OFFSET) + offset,
                size);
        offset = last ? 0 : offset + size;
        unread -= last ? 1 : 0;
        return last;
    }

    private void frameResult(WireBuffer out, Owed owed) {
        if (owed.deferred) {
            update(owed, owed);
            unread--;
        }
        int at = FpduWriter.ulpduOffset(out);
        out.bytes().putInt(at + Rdmap.RESPONSE_ID, owed.fields.getInt(Rdmap.REQUEST_ID));
        if (owed.opcode == Rdmap.ATOMIC_REQUEST) {
            out.bytes().putLong(at + Rdmap.RESPONSE_DATA, owed.oldValue);
            writer.whole(out, Rdmap.ATOMIC_RESPONSE, responseSequence++, Rdmap.RESPONSE_DATA + Long.BYTES);
        } else {
            out.bytes().put(at + Rdmap.RESPONSE_DATA, owed.hash);
            writer.whole(out, Rdmap.PLACEMENT_RESPONSE, responseSequence++, Rdmap.RESPONSE_DATA + owed.hash.length);
        }
    }

    /** Makes slots as they are first needed, so that an endpoint that serves no Reads pays for none. */
    private Owed slot(int position) {
        int index = (first + position) % ring.length;
        Owed owed = ring[index];
        if (owed == null) {
            owed = new Owed();
            ring[index] = owed;
        }
        return owed;
    }
}
