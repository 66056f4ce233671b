package org.itapi.runtime.events;

import java.util.concurrent.atomic.AtomicLong;

/** Decides whether queued completions should wake a waiter, by their flags and the dispatcher's modes. For any thread. */
final class CompletionReadiness {
    private final CompletionStore store;

    /** The ring is ready until this sequence has been consumed. */
    private final AtomicLong readyThrough = new AtomicLong(-1);

    /** The own part is ready until so many have been taken from it. */
    private volatile long ownReadyUntil;

    private volatile Scan scan = new Scan(1, false);

    /** In one mode, nothing in the ring up to a sequence wakes a waiter. */
    private static final class Scan {
        final int threshold;
        final boolean solicitedOnly;
        volatile long through = -1;

        Scan(int threshold, boolean solicitedOnly) {
            this.threshold = threshold;
            this.solicitedOnly = solicitedOnly;
        }
    }

    CompletionReadiness(CompletionStore store) {
        this.store = store;
    }

    boolean test(int threshold, boolean solicitedOnly) {
        int ahead = store.ownSize();
        if (ahead > 0 && store.ownTaken() < ownReadyUntil) {
            return true;
        }
        boolean ready = false;
        for (int i = 0; i < ahead && !ready; i++) {
            ready = wakes(store.ownAt(i), i + 1, threshold, solicitedOnly);
        }
        ready = ready || store.hasSpilled() || testRing(ahead, threshold, solicitedOnly);
        if (ready && ahead > 0 && threshold > 1 && !solicitedOnly) {
            ownReadyUntil = store.ownTaken() + store.ownSize();
            readyThrough.accumulateAndGet(store.lastClaimed(), Math::max);
        }
        return ready;
    }

    /** Counts all that is queued as ready. */
    void solicitedArrived() {
        readyThrough.accumulateAndGet(store.lastClaimed(), Math::max);
    }

    void modeChanged() {
        scan = new Scan(1, false);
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
        Scan known = scan;
        if (known.threshold != threshold || known.solicitedOnly != solicitedOnly) {
            known = new Scan(threshold, solicitedOnly);
            scan = known;
        }
        for (long sequence = Math.max(done, known.through) + 1; sequence <= last; sequence++) {
            if (wakes(store.inRing(sequence), ahead + sequence - done, threshold, solicitedOnly)) {
                if (sequence > done + 1) {
                    readyThrough.accumulateAndGet(solicitedOnly || threshold == 1 ? sequence : last, Math::max);
                }
                return true;
            }
        }
        known.through = last;
        return false;
    }

    private static boolean wakes(CompletionSlot slot, long place, int threshold, boolean solicitedOnly) {
        return !slot.isSuccess() || (solicitedOnly ? slot.isSolicited() : !slot.isQuiet() && place >= threshold);
    }
}
