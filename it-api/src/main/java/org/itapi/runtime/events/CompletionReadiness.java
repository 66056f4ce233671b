package org.itapi.runtime.events;

import java.util.concurrent.atomic.AtomicLong;

/** Decides whether queued completions should wake a waiter, by their flags and the dispatcher's modes. For any thread. */
final class CompletionReadiness {
    private final CompletionStore store;

    /** The ring is ready until this sequence has been consumed. */
    private final AtomicLong readyThrough = new AtomicLong(-1);

    /** Nothing in the ring up to this sequence wakes a waiter. */
    private volatile long scanned = -1;

    CompletionReadiness(CompletionStore store) {
        this.store = store;
    }

    boolean test(int threshold, boolean solicitedOnly) {
        int ahead = store.ownSize();
        for (int i = 0; i < ahead; i++) {
            if (wakes(store.ownAt(i), i + 1, threshold, solicitedOnly)) {
                return true;
            }
        }
        return store.hasSpilled() || testRing(ahead, threshold, solicitedOnly);
    }

    /** Counts all that is queued as ready. */
    void solicitedArrived() {
        readyThrough.accumulateAndGet(store.lastClaimed(), Math::max);
    }

    void modeChanged() {
        scanned = -1;
    }

    private boolean testRing(int ahead, int threshold, boolean solicitedOnly) {
        long done = store.lastConsumed();
        long last = store.lastClaimed();
        if (last <= done) {
            return false;
        }
        if (done < readyThrough.get()) {
            return true;
        }
        for (long sequence = Math.max(done, scanned) + 1; sequence <= last; sequence++) {
            if (wakes(store.inRing(sequence), ahead + sequence - done, threshold, solicitedOnly)) {
                if (sequence > done + 1) {
                    readyThrough.accumulateAndGet(solicitedOnly || threshold == 1 ? sequence : last, Math::max);
                }
                return true;
            }
        }
        scanned = last;
        return false;
    }

    private static boolean wakes(CompletionSlot slot, long place, int threshold, boolean solicitedOnly) {
        return !slot.isSuccess() || (solicitedOnly ? slot.isSolicited() : !slot.isQuiet() && place >= threshold);
    }
}
