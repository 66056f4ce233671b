package org.itapi.runtime.events;

import org.itapi.runtime.settings.Settings;

/**
 * Polls for a while before a wait sleeps, for as long as that pays. After a moment it yields between polls, so that a peer
 * on the same core, or another virtual thread, runs at once.
 *
 * <p>Waiters share one without a lock: a lost update only makes one wait spin more or less.
 */
final class Spinner {
    /** What is waited for. */
    interface Subject {
        /** Does the provider's work on this thread, and tells whether there is any such work to do. */
        boolean progress();

        boolean isReadyNow();

        boolean isOpen();
    }

    /** How long to poll before the first yield: a little more than a quick peer on another core needs. */
    private static final long GREEDY_NS = 2_000;

    /** A yield that takes this long gave the core to a thread that does not give it back. Sleeping wins it back sooner. */
    private static final long LOST_CORE_NS = 1_000_000;

    /** A rest also lasts this many waits, so that a rival that stays delays too few of them to reach the 99th percentile. */
    private static final int WAITS_TO_REST = 1000;

    /** Other threads may use up the time of a few yields, at no cost to this one. */
    private static final int LEAST_YIELDS = 6;

    /** A virtual thread's sleep costs more: a timer, and a wake-up through the adapter's thread. */
    private static final int LEAST_VIRTUAL_YIELDS = 16;

    private static final int MISSES_TO_REST = 4;
    private static final int MOST_SKIPS = 255;

    private volatile long limitNs = Settings.SPIN_LIMIT.get().toNanos();
    private int misses;
    private int skipsLeft;
    private int waitsSinceGreedy;
    private boolean peerNeedsCore;
    private long restUntilNs = System.nanoTime();

    void setLimit(long nanos) {
        limitNs = nanos;
        misses = 0;
        skipsLeft = 0;
    }

    /** Returns how long a spin lasts at most, unless this thread loses its core. */
    long longestNs() {
        return Math.max(limitNs, LOST_CORE_NS);
    }

    /** Polls at least once, and tells whether the subject became ready. */
    boolean spin(Subject subject, long startNs, long timeoutNs) {
        long limit = limitNs;
        boolean spins = limit > 0 && timeoutNs > 0 && skipsLeft == 0 && startNs - restUntilNs >= 0;
        // A peer that needed this core last time has not run yet, so a poll before the yield would find nothing.
        if (!spins || !peerNeedsCore) {
            boolean polls = subject.progress();
            if (subject.isReadyNow()) {
                return true;
            }
            if (!polls || !spins) {
                skipsLeft = Math.max(0, skipsLeft - 1);
                return false;
            }
        }
        peerNeedsCore = false;
        if (spinGreedily(subject, startNs, Math.min(limit, timeoutNs)) || spinPolitely(subject, startNs, timeoutNs)) {
            misses = 0;
            return true;
        }
        // A wait that was cut short by its own timeout says little.
        if (timeoutNs > limit && ++misses >= MISSES_TO_REST) {
            skipsLeft = Math.max(skipsLeft, MOST_SKIPS >> Math.max(0, 7 + MISSES_TO_REST - misses));
        }
        return false;
    }

    /** Polls without yielding. Once that has failed, only every 32nd wait tries it. */
    private boolean spinGreedily(Subject subject, long startNs, long mostNs) {
        if (waitsSinceGreedy != 0 && (++waitsSinceGreedy & 31) != 0) {
            return false;
        }
        for (int polls = 1; (polls & 3) != 0 || System.nanoTime() - startNs < Math.min(GREEDY_NS, mostNs); polls++) {
            subject.progress();
            if (subject.isReadyNow()) {
                waitsSinceGreedy = 0;
                return true;
            }
        }
        waitsSinceGreedy = 1;
        return false;
    }

    @SuppressWarnings("ThreadPriorityCheck") // The peer may be waiting for this very core.
    private boolean spinPolitely(Subject subject, long startNs, long timeoutNs) {
        boolean virtual = Thread.currentThread().isVirtual();
        int leastYields = virtual ? LEAST_VIRTUAL_YIELDS : LEAST_YIELDS;
        long now = System.nanoTime();
        for (int yields = 0; now - startNs < timeoutNs && (now - startNs < limitNs || yields < leastYields); yields++) {
            long before = now;
            if (virtual) {
                VirtualYield.letOthersRun(now);
            } else {
                Thread.yield();
            }
            subject.progress();
            now = System.nanoTime();
            boolean lostCore = !virtual && now - before > LOST_CORE_NS;
            if (lostCore) {
                restUntilNs = now + 30 * (now - before);
                skipsLeft = WAITS_TO_REST;
            }
            if (subject.isReadyNow()) {
                peerNeedsCore = yields == 0 && (waitsSinceGreedy & 7) != 0;
                return true;
            }
            if (lostCore || !subject.isOpen() || Thread.currentThread().isInterrupted()) {
                break;
            }
        }
        return false;
    }
}
