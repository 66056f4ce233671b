package org.itapi.iwarp.rdmap;

import org.itapi.PostFlags;
import org.itapi.Status;
import org.itapi.iwarp.ddp.Segment;
import org.itapi.iwarp.mpa.FpduWriter;
import org.itapi.iwarp.mpa.StartupFrame.Enhanced;
import org.itapi.iwarp.mpa.WireBuffer;
import org.itapi.kit.Fault;
import org.itapi.kit.SendQueue;
import org.itapi.kit.Slices;
import org.itapi.spi.WorkRequest;

/** Turns posted work into FPDUs, one at a time. Payload is copied as it is framed, which frees its buffer. */
final class Transmitter {
    private final SegmentWriter writer;
    private final SendQueue sends;
    private final Outstanding outstanding;
    private final boolean extensions;
    private int sendSequence;
    private long offset;
    private boolean immediateDue;

    Transmitter(SegmentWriter writer, SendQueue sends, Outstanding outstanding, boolean extensions) {
        this.writer = writer;
        this.sendSequence = writer.firstSequence;
        this.sends = sends;
        this.outstanding = outstanding;
        this.extensions = extensions;
    }

    /** Tells whether a message is part way out. Nothing may come between its segments. */
    boolean isMidMessage() {
        return offset != 0 || immediateDue;
    }

    /** Frames an empty message that no application posted, of one of the ready-to-receive kinds. */
    void framePrivate(WireBuffer out, int kind) {
        switch (kind) {
            case Enhanced.READY_WRITE -> writer.tagged(out, Rdmap.WRITE, true, Rdmap.PRIVATE_STAG, 0, 0);
            case Enhanced.READY_SEND -> writer.whole(out, Rdmap.SEND, sendSequence++, Rdmap.BODY);
            default -> {
                read(out, 0, Rdmap.PRIVATE_STAG, 0);
                outstanding.sentProbe();
            }
        }
    }

    /** Frames the next segment of posted work, or returns false if none may leave now. */
    boolean frame(WireBuffer out) {
        WorkRequest request = sends.next();
        if (request == null) {
            return false;
        }
        switch (request.operation()) {
            case SEND -> send(out, request);
            case WRITE -> write(out, request);
            default -> {
                if (outstanding.isProbing()) {
                    return false;
                }
                request(out, request);
                outstanding.sent(request);
            }
        }
        return true;
    }

    private void send(WireBuffer out, WorkRequest request) {
        boolean unlink = request.unlinksRemoteKey();
        int opcode = request.flags().has(PostFlags.SOLICITED)
                ? unlink ? Rdmap.SEND_SOLICITED_INVALIDATE : Rdmap.SEND_SOLICITED
                : unlink ? Rdmap.SEND_INVALIDATE : Rdmap.SEND;
        int count = payload(out, request, Segment.UNTAGGED_HEADER);
        boolean last = offset + count == request.length();
        writer.untagged(out, opcode, last, unlink ? request.key() : 0, sendSequence, offset, count);
        offset = last ? 0 : offset + count;
        if (last) {
            sendSequence++;
            sends.sent(false);
        }
    }

    private void write(WireBuffer out, WorkRequest request) {
        if (immediateDue) {
            out.bytes().putLong(FpduWriter.ulpduOffset(out) + Rdmap.BODY, Integer.toUnsignedLong(request.immediate()));
            int opcode = request.flags().has(PostFlags.SOLICITED) ? Rdmap.IMMEDIATE_SOLICITED : Rdmap.IMMEDIATE;
            writer.whole(out, opcode, sendSequence++, Rdmap.BODY + Long.BYTES);
            immediateDue = false;
            sends.sent(false);
            return;
        }
        if (request.hasImmediate()) {
            requireExtensions(request);
        }
        int count = payload(out, request, Segment.TAGGED_HEADER);
        boolean last = offset + count == request.length();
        writer.tagged(out, Rdmap.WRITE, last, request.key(), request.remoteAddress() + offset, count);
        offset = last ? 0 : offset + count;
        immediateDue = last && request.hasImmediate();
        if (last && !immediateDue) {
            sends.sent(false);
        }
    }

    private int payload(WireBuffer out, WorkRequest request, int headerLength) {
        int count = writer.fit(request.length() - offset, headerLength);
        Slices.gather(request, offset, out.segment(), FpduWriter.ulpduOffset(out) + headerLength, count);
        return count;
    }

    private void request(WireBuffer out, WorkRequest request) {
        switch (request.operation()) {
            case READ -> read(out, (int) request.length(), request.key(), request.remoteAddress());
            case FETCH_ADD -> atomic(out, request, Rdmap.FETCH_ADD);
            case COMPARE_SWAP -> atomic(out, request, Rdmap.COMPARE_SWAP);
            case FLUSH -> placement(out, request, request.isDurable() ? Rdmap.FLUSH_DURABLE : Rdmap.FLUSH_VISIBLE);
            case ATOMIC_WRITE -> placement(out, request, Rdmap.ATOMIC_WRITE);
            case VERIFY_COMPUTE -> placement(out, request, Rdmap.VERIFY_COMPUTE);
            case VERIFY_CHECK -> placement(out, request, Rdmap.VERIFY_CHECK);
            default -> throw new Fault(Status.UNSUPPORTED, "iWARP has no " + request.operation() + ".").blame(request);
        }
    }

    private void read(WireBuffer out, int size, int key, long address) {
        int at = FpduWriter.ulpduOffset(out);
        out.bytes()
                .putInt(at + Rdmap.READ_SINK_STAG, outstanding.sinkKey(outstanding.next()))
                .putLong(at + Rdmap.READ_SINK_OFFSET, 0)
                .putInt(at + Rdmap.READ_SIZE, size)
                .putInt(at + Rdmap.READ_SOURCE_STAG, key)
                .putLong(at + Rdmap.READ_SOURCE_OFFSET, address);
        writer.whole(out, Rdmap.READ_REQUEST, outstanding.next(), Rdmap.READ_LENGTH);
    }

    private void atomic(WireBuffer out, WorkRequest request, int kind) {
        requireExtensions(request);
        boolean swap = kind == Rdmap.COMPARE_SWAP;
        int at = target(out, request, kind);
        out.bytes()
                .putLong(at + Rdmap.ATOMIC_DATA, request.operand())
                .putLong(at + Rdmap.ATOMIC_MASK, swap ? -1 : 0)
                .putLong(at + Rdmap.ATOMIC_COMPARE, swap ? request.expected() : 0)
                .putLong(at + Rdmap.ATOMIC_COMPARE_MASK, -1);
        writer.whole(out, Rdmap.ATOMIC_REQUEST, outstanding.next(), Rdmap.ATOMIC_LENGTH);
    }

    private void placement(WireBuffer out, WorkRequest request, int kind) {
        int at = target(out, request, kind);
        int data = kind == Rdmap.ATOMIC_WRITE ? Long.BYTES : (int) Math.min(request.length(), Rdmap.MAX_HASH);
        out.bytes()
                .putLong(at + Rdmap.PLACEMENT_SIZE, kind == Rdmap.ATOMIC_WRITE ? Long.BYTES : request.remoteLength());
        switch (kind) {
            case Rdmap.ATOMIC_WRITE -> out.bytes().putLong(at + Rdmap.PLACEMENT_DATA, request.operand());
            case Rdmap.VERIFY_CHECK -> Slices.gather(request, 0, out.segment(), at + Rdmap.PLACEMENT_DATA, data);
            case Rdmap.VERIFY_COMPUTE -> {
                for (int i = 0; i < data; i++) {
                    out.bytes().put(at + Rdmap.PLACEMENT_DATA + i, (byte) 0);
                }
            }
            default -> data = 0;
        }
        writer.whole(out, Rdmap.PLACEMENT_REQUEST, outstanding.next(), Rdmap.PLACEMENT_DATA + data);
    }

    private int target(WireBuffer out, WorkRequest request, int kind) {
        int at = FpduWriter.ulpduOffset(out);
        out.bytes()
                .putInt(at + Rdmap.REQUEST_KIND, kind)
                .putInt(at + Rdmap.REQUEST_ID, outstanding.next())
                .putInt(at + Rdmap.REQUEST_STAG, request.key())
                .putLong(at + Rdmap.REQUEST_OFFSET, request.remoteAddress());
        return at;
    }

    /** The runtime refuses these at the post, unless it was the listener's options that turned them off. */
    private void requireExtensions(WorkRequest request) {
        if (!extensions) {
            throw new Fault(
                            Status.UNSUPPORTED,
                            "The listener's iWARP options turn atomics and immediate data off. Give the endpoint options of its own.")
                    .blame(request);
        }
    }
}
