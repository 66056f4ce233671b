package org.itapi.iwarp.rdmap;

import java.util.concurrent.ThreadLocalRandom;
import org.itapi.kit.SendQueue;
import org.itapi.spi.WorkRequest;
import org.jspecify.annotations.Nullable;

/**
 * This side's requests that await an answer: Reads, atomics and placement operations, by their sequence numbers on the
 * request queue. Answers come in the same order.
 */
final class Outstanding {
    private final SendQueue sends;
    private final long[] ids;
    private final int sinkKeys = ThreadLocalRandom.current().nextInt();
    private int oldest;
    private int next;
    private boolean probing;

    Outstanding(SendQueue sends, int depth, int firstSequence) {
        oldest = firstSequence;
        next = firstSequence;
        this.sends = sends;
        ids = new long[Integer.highestOneBit(Math.max(depth, 1) * 2 - 1)];
    }

    /** Returns the sequence number of the next request. It is also that request's identifier. */
    int next() {
        return next;
    }

    /** Returns the sequence number of the request whose answer is due. */
    int oldest() {
        return oldest;
    }

    boolean isEmpty() {
        return oldest == next;
    }

    /** Tells whether an empty Read of our own is out. Nothing else is then, so it never exceeds the peer's depth. */
    boolean isProbing() {
        return probing;
    }

    /** Returns a Read's private sink STag. It is in no key table, so only that Read's response can use it. */
    int sinkKey(int sequence) {
        return (sinkKeys + sequence) | Integer.MIN_VALUE;
    }

    void sent(WorkRequest request) {
        ids[next++ & (ids.length - 1)] = request.id();
        sends.sent(true);
    }

    void sentProbe() {
        probing = true;
        next++;
    }

    /** Returns the posted request whose answer is due, if there is one. */
    @Nullable
    WorkRequest awaited() {
        return probing ? null : sends.awaited();
    }

    void answered() {
        oldest++;
        if (probing) {
            probing = false;
        } else {
            sends.answered();
        }
    }

    /** Returns the unanswered request with a sequence number. */
    @Nullable
    WorkRequest find(int sequence) {
        boolean known = !probing && Integer.compareUnsigned(sequence - oldest, next - oldest) < 0;
        return known ? sends.unfinished(ids[sequence & (ids.length - 1)]) : null;
    }
}
