package org.itapi.runtime.events;

import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import org.itapi.runtime.jvm.RunClock;
import org.jspecify.annotations.Nullable;

/**
 * A yield for virtual threads that starves no others. A carrier goes on with threads that yield for as long as there are
 * any, and meanwhile runs none that a timer or another thread has woken. So now and then all that yield take a break together.
 *
 * <p>The first to arrive sleeps on a timer and then wakes the rest. A timer for each would cost a thread's wake-up for each.
 */
final class VirtualYield {
    private static final long BETWEEN_BREAKS_NS = 2_000_000;

    private record Resting(Thread thread, @Nullable Resting earlier) {}

    /** The latest to join the break, or null if there is no break. */
    private static final AtomicReference<@Nullable Resting> RESTING = new AtomicReference<>();

    private static volatile long lastBreakNs = System.nanoTime();

    static {
        // Threads that rest while pinned may hold every carrier, so that the first cannot run to wake them.
        RunClock.addChore(VirtualYield::endBreak);
    }

    private VirtualYield() {}

    @SuppressWarnings("ThreadPriorityCheck") // The peer may be waiting for this very carrier.
    static void letOthersRun(long nowNs) {
        if (nowNs - lastBreakNs < BETWEEN_BREAKS_NS) {
            Thread.yield();
            return;
        }
        Resting me;
        do {
            me = new Resting(Thread.currentThread(), RESTING.get());
        } while (!RESTING.compareAndSet(me.earlier, me));
        if (me.earlier != null) {
            LockSupport.park();
            return;
        }
        try {
            // The first yield lets the rest join. The second has the carrier choose among its queues once more.
            Thread.yield();
            LockSupport.parkNanos(1);
            Thread.yield();
        } finally {
            endBreak();
        }
    }

    private static void endBreak() {
        lastBreakNs = System.nanoTime();
        for (Resting next = RESTING.getAndSet(null); next != null && next.earlier != null; next = next.earlier) {
            LockSupport.unpark(next.thread);
        }
    }
}
