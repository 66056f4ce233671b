package org.itapi.iwarp.rdmap;

import org.itapi.Operation;
import org.itapi.Status;
import org.itapi.iwarp.ddp.Segment;
import org.itapi.iwarp.mpa.Agreement;
import org.itapi.iwarp.mpa.StartupFrame.Enhanced;
import org.itapi.kit.Fault;
import org.itapi.kit.ReceiveQueue;
import org.itapi.kit.Responder;
import org.itapi.kit.Slices;
import org.itapi.runtime.jvm.RunClock;
import org.itapi.spi.WorkOwner;
import org.itapi.spi.WorkRequest;

/** Checks each arriving segment as RFC 5041 section 7.1 and RFC 5040 section 7.2 ask, and only then places it. */
final class Receiver {
    private static final long NEVER = Long.MIN_VALUE;

    private final RdmapStream.Parts parts;
    private final ReceiveQueue receives;
    private final Responder responder;
    private final Outstanding outstanding;
    private final Answers answers;
    private final Termination termination;
    private final int version;
    /** The sequence number that is due on each untagged queue. */
    private final int[] due;

    private final Coverage sendBytes = new Coverage();
    private final Coverage readBytes = new Coverage();

    private int readyKinds;
    private long writeBytes;
    /** The length of the Write just before, which immediate data reports. */
    private long lastWrite;

    private long heartbeatNs = NEVER;

    Receiver(
            RdmapStream.Parts parts,
            Agreement terms,
            int readyKinds,
            Outstanding outstanding,
            Answers answers,
            Termination termination) {
        this.parts = parts;
        int first = outstanding.next();
        due = new int[] {first, first, 1, first};
        this.receives = parts.receives();
        this.responder = parts.responder();
        this.version = terms.version();
        this.readyKinds = readyKinds;
        this.outstanding = outstanding;
        this.answers = answers;
        this.termination = termination;
    }

    /** Takes a segment, or returns false if it must wait: offer it again later. */
    boolean take(Segment segment) {
        if (!segment.hasHeader()) {
            throw termination.violation(
                    Cause.DDP_FAILURE,
                    segment,
                    "a ULPDU of " + segment.length() + " bytes, too short for a DDP header");
        }
        int opcode = segment.upperByte() & Rdmap.OPCODE_MASK;
        checkHeader(segment, opcode);
        try {
            if (readyKinds != 0 && takeReady(segment, opcode)) {
                return true;
            }
            if (segment.tagged()) {
                if (opcode == Rdmap.WRITE) {
                    write(segment);
                } else {
                    readResponse(segment);
                }
                return true;
            }
            return switch (Rdmap.queueOf(opcode)) {
                case Rdmap.SEND_QUEUE -> Rdmap.isExtension(opcode) ? immediate(segment, opcode) : send(segment, opcode);
                case Rdmap.REQUEST_QUEUE -> request(segment, opcode, false);
                default -> response(segment, opcode);
            };
        } catch (Fault fault) {
            throw termination.isRaised() ? fault : termination.raise(Cause.of(fault, opcode), fault, segment);
        }
    }

    private void checkHeader(Segment segment, int opcode) {
        boolean tagged = segment.tagged();
        if (segment.version() != version) {
            throw termination.violation(
                    tagged ? Cause.TAGGED_VERSION : Cause.UNTAGGED_VERSION,
                    segment,
                    "DDP version %d on a stream of version %d".formatted(segment.version(), version));
        }
        int queue = tagged ? Rdmap.NO_QUEUE : segment.queue();
        if (!tagged) {
            if (queue < 0 || queue > Rdmap.RESPONSE_QUEUE) {
                throw termination.violation(
                        Cause.INVALID_QUEUE,
                        segment,
                        "a segment for the unknown queue " + Integer.toUnsignedString(queue));
            }
            if (queue == Rdmap.TERMINATE_QUEUE && opcode == Rdmap.TERMINATE) {
                throw termination.receive(segment, version, outstanding);
            }
            if (segment.sequence() != due[queue]) {
                throw termination.violation(
                        Cause.SEQUENCE,
                        segment,
                        "message %s on queue %d, where %s was due"
                                .formatted(
                                        Integer.toUnsignedString(segment.sequence()),
                                        queue,
                                        Integer.toUnsignedString(due[queue])));
            }
        }
        if (segment.upperByte() >>> Rdmap.VERSION_SHIFT != version) {
            throw termination.violation(
                    Cause.RDMAP_VERSION,
                    segment,
                    "RDMAP version %d on a stream of version %d"
                            .formatted(segment.upperByte() >>> Rdmap.VERSION_SHIFT, version));
        }
        boolean fits = tagged ? opcode == Rdmap.WRITE || opcode == Rdmap.READ_RESPONSE : Rdmap.queueOf(opcode) == queue;
        if (!fits || (opcode == Rdmap.PLACEMENT_REQUEST && !parts.placement())) {
            throw unexpected(segment, opcode);
        }
        if (Rdmap.isExtension(opcode) && !parts.extensions()) {
            throw termination.raise(
                    Cause.OPCODE,
                    new Fault(
                            Status.UNSUPPORTED,
                            "The peer used atomics or immediate data, which this side's iWARP options turn off. Set the same at both ends."),
                    segment);
        }
    }

    private Fault unexpected(Segment segment, int opcode) {
        if (opcode == Rdmap.PLACEMENT_REQUEST && !parts.placement()) {
            return termination.raise(
                    Cause.OPCODE,
                    new Fault(
                            Status.OPERATION_NOT_ALLOWED,
                            "The peer sent opcode 12, a placement operation, and the peer table allows it none. Add them to its entry."),
                    segment);
        }
        return termination.violation(Cause.OPCODE, segment, "opcode " + opcode + " where it does not belong");
    }

    /** Swallows the first message if it is a ready-to-receive message of an agreed kind. */
    private boolean takeReady(Segment segment, int opcode) {
        int kinds = readyKinds;
        readyKinds = 0;
        if (opcode == Rdmap.READ_REQUEST) {
            return (kinds & Enhanced.READY_READ) != 0
                    && segment.length() == Rdmap.READ_LENGTH
                    && segment.intAt(Rdmap.READ_SIZE) == 0
                    && request(segment, opcode, true);
        }
        if (segment.payloadLength() != 0 || !segment.last()) {
            return false;
        }
        if (opcode == Rdmap.SEND && (kinds & Enhanced.READY_SEND) != 0) {
            due[Rdmap.SEND_QUEUE]++;
            return true;
        }
        return opcode == Rdmap.WRITE && (kinds & Enhanced.READY_WRITE) != 0;
    }

    /** Tells whether the peer has said, within some time, that it lives but holds its input. */
    boolean hadHeartbeatWithin(long nanos) {
        return heartbeatNs != NEVER && RunClock.since(heartbeatNs) < nanos;
    }

    private void write(Segment segment) {
        if (segment.payloadLength() == 0 && segment.stag() == Rdmap.PRIVATE_STAG && writeBytes == 0) {
            lastWrite = 0;
            heartbeatNs = RunClock.nanos();
            return; // A heartbeat, which no peer table forbids.
        }
        responder.write(
                segment.stag(),
                segment.taggedOffset(),
                segment.memory(),
                segment.payloadOffset(),
                segment.payloadLength());
        writeBytes += segment.payloadLength();
        if (segment.last()) {
            lastWrite = writeBytes;
            writeBytes = 0;
        }
    }

    private void readResponse(Segment segment) {
        WorkRequest read = outstanding.awaited();
        boolean expected = outstanding.isProbing() || (read != null && read.operation() == Operation.READ);
        long size = read == null ? 0 : read.length();
        int count = segment.payloadLength();
        if (count > 0) {
            if (!expected || read == null || segment.stag() != outstanding.sinkKey(outstanding.oldest())) {
                throw termination.violation(
                        Cause.TAGGED_INVALID_STAG,
                        segment,
                        "a Read Response for STag 0x%08x, which no Read awaits".formatted(segment.stag()));
            }
            long offset = segment.taggedOffset();
            if (offset < 0 || count > size - offset) {
                throw termination.violation(
                        Cause.TAGGED_BOUNDS,
                        segment,
                        "%d bytes at offset %d for a Read of %d".formatted(count, offset, size));
            }
            Slices.scatter(read, offset, segment.memory(), segment.payloadOffset(), count);
            cover(readBytes, segment, offset);
        } else if (!expected) {
            throw unexpected(segment, Rdmap.READ_RESPONSE);
        }
        if (segment.last()) {
            if (readBytes.whole() < size) {
                throw termination.violation(
                        Cause.MALFORMED,
                        segment,
                        "only the first %d bytes for a Read of %d".formatted(readBytes.whole(), size));
            }
            readBytes.clear();
            outstanding.answered();
        }
    }

    private boolean send(Segment segment, int opcode) {
        responder.allow(Operation.SEND);
        boolean unlink = Rdmap.invalidates(opcode);
        WorkRequest receive = receives.current();
        if (receive == null) {
            return false;
        }
        long offset = segment.messageOffset();
        long end = offset + segment.payloadLength();
        if (offset > receive.length()) {
            throw termination.raise(Cause.MESSAGE_OFFSET, Slices.tooLong(receive, end), segment);
        }
        if (unlink) {
            responder.checkUnlink(segment.stag());
        }
        Slices.scatter(receive, offset, segment.memory(), segment.payloadOffset(), segment.payloadLength());
        cover(sendBytes, segment, offset);
        if (segment.last()) {
            if (sendBytes.whole() < end) {
                throw termination.violation(
                        Cause.MESSAGE_OFFSET,
                        segment,
                        "only the first %d bytes of a message of %d".formatted(sendBytes.whole(), end));
            }
            if (unlink) {
                responder.unlink(segment.stag());
            }
            complete(end, opcode, unlink ? WorkOwner.UNLINKED : 0, unlink ? segment.stag() : 0);
        }
        return true;
    }

    private void cover(Coverage message, Segment segment, long offset) {
        if (!message.add(offset, offset + segment.payloadLength())) {
            throw termination.violation(
                    Cause.MALFORMED, segment, "a message with over " + Coverage.MOST_HOLES + " holes at once");
        }
    }

    private boolean immediate(Segment segment, int opcode) {
        if (segment.payloadLength() != Long.BYTES
                || segment.messageOffset() != 0
                || !segment.last()
                || !sendBytes.isEmpty()) {
            throw termination.violation(Cause.MALFORMED, segment, "immediate data that is not 8 bytes in one segment");
        }
        responder.allow(Operation.WRITE);
        if (receives.current() == null) {
            return false;
        }
        complete(lastWrite, opcode, WorkOwner.IMMEDIATE, (int) segment.longAt(Rdmap.BODY));
        return true;
    }

    private void complete(long length, int opcode, int flags, int data) {
        due[Rdmap.SEND_QUEUE]++;
        sendBytes.clear();
        lastWrite = 0;
        receives.complete(length, flags | (Rdmap.solicits(opcode) ? WorkOwner.SOLICITED : 0), data);
    }

    private boolean request(Segment segment, int opcode, boolean ready) {
        if (!answers.take(segment, opcode, ready)) {
            return false;
        }
        due[Rdmap.REQUEST_QUEUE]++;
        return true;
    }

    private boolean response(Segment segment, int opcode) {
        WorkRequest request = outstanding.awaited();
        if (request == null || request.operation() == Operation.READ) {
            throw unexpected(segment, opcode);
        }
        Operation operation = request.operation();
        boolean atomic = operation == Operation.FETCH_ADD || operation == Operation.COMPARE_SWAP;
        if (atomic != (opcode == Rdmap.ATOMIC_RESPONSE)) {
            throw unexpected(segment, opcode);
        }
        long data = atomic || operation == Operation.VERIFY_COMPUTE ? request.length() : 0;
        if (segment.length() != Rdmap.RESPONSE_DATA + data
                || segment.messageOffset() != 0
                || !segment.last()
                || segment.intAt(Rdmap.RESPONSE_ID) != outstanding.oldest()) {
            throw termination.violation(
                    Cause.MALFORMED, segment, "a response whose length or identifier does not fit the " + operation);
        }
        if (atomic) {
            Slices.putResult(request, segment.longAt(Rdmap.RESPONSE_DATA));
        } else if (data > 0) {
            Slices.scatter(request, 0, segment.memory(), segment.payloadOffset() + Integer.BYTES, data);
        }
        due[Rdmap.RESPONSE_QUEUE]++;
        outstanding.answered();
        return true;
    }
}
