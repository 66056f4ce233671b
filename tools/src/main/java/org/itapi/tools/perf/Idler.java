package org.itapi.tools.perf;

import static org.itapi.tools.support.Connections.PATIENCE;

import java.time.Duration;
import org.itapi.CompletionDispatcher;
import org.itapi.tools.support.CommandFailure;

/**
 * What a side does after an empty poll. It mostly spins, but now and then gives the CPU away, which the peer may be
 * waiting for. On a busy machine a yield costs a whole time slice, so a side that is not pinned then blocks instead.
 */
final class Idler {
    private static final int SPINS_PER_YIELD = 1024;
    private static final Duration BLOCK = Duration.ofSeconds(1);

    /** A yield that takes longer than this let another thread run. */
    private static final long SLOW_YIELD_NANOS = 20_000;

    /** One that takes longer than this lost a time slice. */
    private static final long LOST_SLICE_NANOS = 500_000;

    /** How long to block after a lost slice, or two slow yields in a row, before trying to spin again. */
    private static final long CROWDED_NANOS = Duration.ofMillis(250).toNanos();

    private final CompletionDispatcher completions;
    private final boolean alwaysBlocks;
    private final boolean adapts;
    private final int uncrowdedMask;
    private int spinMask;
    private int spins;
    private boolean stalled;
    private long stalledSince;
    private int slowYields;
    private long crowdedUntil = System.nanoTime();

    Idler(CompletionDispatcher completions, Plan plan) {
        this.completions = completions;
        alwaysBlocks = plan.waiting() != Plan.Waiting.POLL;
        // A Write wakes nobody.
        adapts = plan.placement() == Plan.Placement.FREE && plan.workload() != Workload.WRITE_LAT;
        uncrowdedMask = alwaysBlocks || plan.placement() == Plan.Placement.SHARED ? 0 : SPINS_PER_YIELD - 1;
        spinMask = uncrowdedMask;
    }

    void progressed() {
        spins = 0;
        stalled = false;
    }

    /** Notes an empty poll. It may block only if a completion is sure to end the wait. */
    void idle(boolean completionComes) {
        if ((++spins & spinMask) == 0) {
            rest(completionComes);
        }
    }

    @SuppressWarnings("ThreadPriorityCheck") // Parking would cost far more than the latency that is measured.
    private void rest(boolean completionComes) {
        long now = System.nanoTime();
        if (!stalled) {
            stalled = true;
            stalledSince = now;
        } else if (now - stalledSince > PATIENCE.toNanos()) {
            throw new CommandFailure("The peer did nothing for %d s.".formatted(PATIENCE.toSeconds()));
        }
        boolean crowded = now - crowdedUntil < 0;
        spinMask = crowded ? 0 : uncrowdedMask;
        if (completionComes && (alwaysBlocks || crowded)) {
            completions.await(BLOCK);
            return;
        }
        Thread.yield();
        if (adapts) {
            long after = System.nanoTime();
            slowYields = after - now > SLOW_YIELD_NANOS ? slowYields + 1 : 0;
            if (slowYields >= 2 || after - now > LOST_SLICE_NANOS) {
                crowdedUntil = after + CROWDED_NANOS;
            }
        }
    }
}
