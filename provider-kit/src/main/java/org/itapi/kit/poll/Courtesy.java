package org.itapi.kit.poll;

import java.util.function.LongSupplier;

/**
 * Keeps a bulk transfer from holding up others. It offers the core between steps, since the kernel may leave a thread that has
 * just woken waiting for milliseconds, and it tells when steps should be short. One thread at a time.
 */
public final class Courtesy {
    /** Work that takes this long moved bulk data. */
    public static final long LONG_STEP_NS = 10_000;

    /** Steps stay short for this long after others have last waited for one. */
    static final long SHARED_NS = 20_000_000;

    /** A yield that nobody takes up returns sooner than this. */
    private static final long TAKEN_NS = 4_000;

    /** A thread that keeps the core this long is not waiting for a message, and would starve the transfer. */
    private static final long KEPT_NS = 1_000_000;

    /** After such a thread, the core is not offered for so many times as long as it kept it. */
    private static final int WITHHELD_TIMES = 16;

    /** Takers that come further apart than this are housekeeping, such as the adapter's own tick. */
    private static final long SOON_NS = 1_500_000;

    private static final int TAKERS_TO_SHARE = 4;

    private final LongSupplier clock;
    private final Runnable offer;
    private long withheldUntilNs;
    private long takenAtNs;
    private int takers;
    private long sharedUntilNs;
    private boolean shared;

    @SuppressWarnings("ThreadPriorityCheck") // A thread that has just woken may be waiting for this core.
    public Courtesy() {
        this(System::nanoTime, Thread::yield);
    }

    Courtesy(LongSupplier clock, Runnable offer) {
        this.clock = clock;
        this.offer = offer;
        withheldUntilNs = clock.getAsLong();
        takenAtNs = withheldUntilNs;
    }

    /** Yields if the work that began at a time has been long. */
    public void afterWorkSince(long startNs) {
        long before = clock.getAsLong();
        if (before - startNs < LONG_STEP_NS || before - withheldUntilNs < 0) {
            return;
        }
        offer.run();
        long after = clock.getAsLong();
        if (after - before > KEPT_NS) {
            withheldUntilNs = after + WITHHELD_TIMES * (after - before);
        } else if (after - before > TAKEN_NS) {
            takers = after - takenAtNs < SOON_NS ? Math.min(takers + 1, TAKERS_TO_SHARE) : 1;
            takenAtNs = after;
            if (takers == TAKERS_TO_SHARE) {
                othersWaitedAt(after);
            }
        }
    }

    /** Notes that another connection or thread has needed its turn. */
    public void othersWaitedAt(long nowNs) {
        sharedUntilNs = nowNs + SHARED_NS;
        shared = true;
    }

    /** Tells whether others have needed a turn lately. Any thread may ask: a race costs one step of the wrong length. */
    public boolean isShared() {
        if (shared && clock.getAsLong() - sharedUntilNs >= 0) {
            shared = false;
        }
        return shared;
    }
}
