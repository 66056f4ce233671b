package org.itapi.shm;

import org.itapi.Counter;
import org.itapi.Operation;
import org.itapi.PostFlags;
import org.itapi.kit.Grant;
import org.itapi.kit.SendQueue;
import org.itapi.kit.Slices;
import org.itapi.runtime.ring.WorkRing;
import org.itapi.spi.WorkOwner;
import org.itapi.spi.WorkRequest;

/** Turns posted operations into cells, or into direct accesses. Used under the endpoint's lock. */
final class Transmitter {
    /** From this size a Send is copied once, by its receiver, which is worth waiting for its answer. */
    private static final int PULL_BYTES = 32 << 10;

    /** A receiver of the first release copies a Send in one go, which must not outlast this side's stall timeout. */
    private static final long LONGEST_PULL = 256 << 20;

    private final SendQueue sends;
    private final WorkRing ring;
    private final Outbox out;
    private final DirectAccess direct;
    private final PeerExports exported;
    private final WorkOwner owner;
    /** How much of the current request has left. */
    private long position;

    /** How many bytes this run may still copy directly. */
    private long budget;

    /** Whether the current request has been going direct. */
    private boolean goesDirect;

    private boolean written;
    private int pulls;

    Transmitter(Traffic.Queues queues, Outbox out, DirectAccess direct, PeerExports exported) {
        sends = queues.sends();
        ring = queues.sendRing();
        this.out = out;
        this.direct = direct;
        this.exported = exported;
        owner = queues.owner();
    }

    /** Transmits until nothing is left or there is no room. True means that it stopped only to let go of the lock. */
    boolean run() {
        budget = DirectAccess.PIECE;
        if (ring.done == ring.sent && ring.offered - ring.sent > 1) {
            ring.sent = out.addToBatches(ring, ring.sent, ring.offered);
            ring.done = ring.sent;
        }
        for (WorkRequest request = sends.next(); request != null; request = sends.next()) {
            if (budget <= 0 || !transmit(request)) {
                return budget <= 0;
            }
            position = 0;
        }
        return false;
    }

    void pullAnswered() {
        pulls--;
    }

    private boolean transmit(WorkRequest request) {
        Operation operation = request.operation();
        if (operation == Operation.SEND) {
            return isShort(request) ? sendShort(request) : send(request);
        }
        if (operation == Operation.WRITE) {
            return write(request);
        }
        if (tryDirect(request)) {
            sends.sent(false);
            return true;
        }
        return !goesDirect && ask(request);
    }

    private boolean send(WorkRequest request) {
        long length = request.length();
        int flags = solicited(request) | (request.unlinksRemoteKey() ? Cell.UNLINK : 0);
        if (length >= PULL_BYTES
                && length <= LONGEST_PULL
                && position == 0
                && request.sliceCount() == 1
                && exported.offer(Slices.grant(request, 0).key())) {
            return pull(request, flags);
        }
        if (!stream(request, Cell.SEND, flags)) {
            return false;
        }
        sends.sent(false);
        return true;
    }

    private static boolean isShort(WorkRequest send) {
        return send.length() <= Cell.SHORT_ROOM && !send.unlinksRemoteKey();
    }

    /** Short Sends that wait together share cache lines, and one cell. */
    private boolean sendShort(WorkRequest request) {
        int flags = solicited(request);
        boolean left = (out.hasBatch() || sends.unsentCount() > 1)
                ? out.addToBatch(request, flags)
                : out.sendShort(request, flags);
        if (left) {
            sends.sent(false);
        }
        return left;
    }

    private boolean pull(WorkRequest request, int flags) {
        if (pulls == Answers.MOST_PULLS || out.claim(0) < 0) {
            return false;
        }
        Grant source = Slices.grant(request, 0);
        out.fields(request.key(), request.id(), source.base() + request.offset(0), request.length(), source.key());
        out.publish(Cell.PULL, flags, 0);
        pulls++;
        sends.sent(true);
        return true;
    }

    private boolean write(WorkRequest request) {
        if (!written && !tryDirect(request) && (goesDirect || !stream(request, Cell.WRITE, 0))) {
            return false;
        }
        if (request.hasImmediate()) {
            written = true;
            if (out.claim(0) < 0) {
                return false;
            }
            out.fields(0, request.id(), 0, request.length(), request.immediate());
            out.publish(Cell.IMMEDIATE, solicited(request), 0);
            written = false;
        }
        sends.sent(false);
        return true;
    }

    /** Copies a payload through the ring, and tells whether all of it has left. */
    private boolean stream(WorkRequest request, int kind, int flags) {
        do {
            long remaining = request.length() - position;
            int length = out.claim(remaining);
            if (length < 0) {
                return false;
            }
            Payloads.gather(request, position, out.payload(length), length);
            out.fields(request.key(), request.id(), request.remoteAddress() + position, remaining, 0);
            out.publish(kind, flags, length);
            position += length;
        } while (position < request.length());
        return true;
    }

    private boolean ask(WorkRequest request) {
        int kind = switch (request.operation()) {
            case READ -> Cell.READ;
            case FETCH_ADD -> Cell.FETCH_ADD;
            case COMPARE_SWAP -> Cell.COMPARE_SWAP;
            case FLUSH -> Cell.FLUSH;
            case ATOMIC_WRITE -> Cell.ATOMIC_WRITE;
            case VERIFY_COMPUTE -> Cell.VERIFY_COMPUTE;
            case VERIFY_CHECK -> Cell.VERIFY_CHECK;
            default -> throw new IllegalStateException("No cell carries " + request.operation());
        };
        // A hash is no longer than a cache line, so the end of the bulk ring never cuts it.
        int length = out.claim(kind == Cell.VERIFY_CHECK ? request.length() : 0);
        if (length < 0) {
            return false;
        }
        if (length > 0) {
            Payloads.gather(request, 0, out.payload(length), length);
        } else if (kind == Cell.COMPARE_SWAP) {
            Raw.putLong(out.cell() + Cell.EXPECTED, request.expected());
        }
        long operand = kind == Cell.VERIFY_COMPUTE ? request.length() : request.operand();
        out.fields(request.key(), request.id(), request.remoteAddress(), request.remoteLength(), operand);
        out.publish(kind, request.isDurable() ? Cell.DURABLE : 0, length);
        sends.sent(true);
        return true;
    }

    /**
     * Carries out a piece directly, and tells whether the request is then complete. It starts only when the target has
     * executed everything earlier, so that order holds across both paths.
     */
    private boolean tryDirect(WorkRequest request) {
        if (!goesDirect && (position != 0 || sends.awaited() != null || direct.imports.isEmpty() || !out.isDrained())) {
            return false;
        }
        long moved = direct.execute(request, position);
        position += moved;
        budget -= moved;
        goesDirect = moved > 0 && position < request.length();
        if (moved == 0 || goesDirect) {
            return false;
        }
        owner.count(Counter.DIRECT_OPERATIONS);
        return true;
    }

    private static int solicited(WorkRequest request) {
        return request.flags().has(PostFlags.SOLICITED) ? Cell.SOLICITED : 0;
    }
}
