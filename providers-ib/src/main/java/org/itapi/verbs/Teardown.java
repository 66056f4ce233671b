package org.itapi.verbs;

import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import org.itapi.Failure;
import org.itapi.Status;
import org.itapi.runtime.jvm.RunClock;
import org.jspecify.annotations.Nullable;

/** A pair's way down: why it ends, and the steps through the error state to its destruction. */
final class Teardown {
    /** How long a device gets to flush. Some never do, or never send the last-WQE event. */
    static final long FLUSH_WAIT_NS = 100_000_000;

    // Made ahead, since it is needed when nothing can be.
    private static final Failure HEAP_FULL = Failure.of(
            Status.NO_RESOURCES, "The JVM ran out of memory while it served this endpoint. Raise -Xmx, or keep less.");

    private enum Step {
        RUNNING,
        FLUSHING,
        DONE
    }

    private final Queues pair;

    // Guarded by the endpoint's lock.
    private boolean begun;
    private boolean closed;
    private boolean gone;
    private boolean causeIsSettled;
    private boolean causeIsGuess;
    private @Nullable Failure cause;

    // Guarded by this lock, which is taken before all others.
    private final ReentrantLock steps = new ReentrantLock();
    private Step step = Step.RUNNING;
    private boolean flushesLater;
    private long flushStartNs;

    Teardown(Queues pair) {
        this.pair = pair;
    }

    boolean hasBegun() {
        return begun;
    }

    /** Tells whether what goes wrong from now on is the flush's own doing. */
    boolean isFlushing() {
        return causeIsSettled;
    }

    boolean isDone() {
        return gone;
    }

    /** Begins, in order if there is no cause and none turns up. A guess gives way to a cause that is known. */
    void begin(@Nullable Failure failure, boolean isGuess) {
        if (failure != null && !causeIsSettled && (cause == null || (causeIsGuess && !isGuess))) {
            cause = failure;
            causeIsGuess = isGuess;
        }
        if (!begun) {
            pair.device.schedule(this::advanceInBackground, 0);
            begun = true;
        }
    }

    void beginAfter(Throwable thrown) {
        try {
            begin(
                    thrown instanceof OutOfMemoryError
                            ? HEAP_FULL
                            : Failure.of(
                                    Status.PROVIDER_ERROR,
                                    "The verbs provider failed with " + thrown + ". The log has its stack trace."),
                    false);
            Native.LOG.log(System.Logger.Level.ERROR, "An endpoint on " + pair.device.card.name + " failed", thrown);
        } catch (OutOfMemoryError e) {
            // The pair posts nothing more, and its next event or its close takes it down.
        }
    }

    /** Begins for an owner that wants no report, and goes on to {@link #await}. */
    void beginClose() {
        closed = true;
        begun = true;
    }

    /** Returns once the pair is gone. The caller holds no endpoint's lock. */
    void await() {
        while (!advance()) {
            // An interrupt would turn the park into a spin, which the flush's deadline bounds.
            LockSupport.parkNanos(500_000);
        }
    }

    private void advanceInBackground() {
        boolean finished = false;
        try {
            finished = advance();
        } finally {
            if (!finished) {
                pair.device.schedule(this::advanceInBackground, 2);
            }
        }
    }

    /** Takes the pair as far down as it can go now, and tells whether it is gone. No step is repeated if it throws. */
    private boolean advance() {
        steps.lock();
        try {
            if (step == Step.RUNNING) {
                step = Step.FLUSHING;
                startFlush();
            }
            if (step == Step.FLUSHING
                    && (!flushesLater || RunClock.since(flushStartNs) > FLUSH_WAIT_NS || pair.isFlushed())) {
                step = Step.DONE;
                finish();
            }
            return step == Step.DONE;
        } finally {
            steps.unlock();
        }
    }

    private void startFlush() {
        // The cause may be waiting in a queue. What the flush itself brings about is not one.
        var _ = pair.device.events.takeAsyncEvents();
        pair.drain();
        boolean orderly;
        pair.lock.lock();
        try {
            causeIsSettled = true;
            orderly = cause == null;
            pair.closeSilentRun();
        } finally {
            pair.lock.unlock();
        }
        pair.beforeFlush(orderly);
        flushesLater = pair.qp.tryMove(C.IBV_QPS_ERR) && !pair.device.card.has(Quirk.FLUSHES_AT_ONCE);
        flushStartNs = RunClock.nanos();
    }

    private void finish() {
        try {
            // Before as well as after, since some drivers sweep a destroyed pair's completions out of the queue.
            pair.drain();
            pair.device.events.forget(pair.qp.owned, pair);
            pair.destroy();
            pair.drain();
        } finally {
            pair.device.pairs.remove(pair);
            pair.chain.memory.close();
            pair.receives.memory.close();
            pair.locked(() -> {
                gone = true;
                pair.afterLastCompletion();
                if (!closed) {
                    pair.reportEnd(cause);
                }
            });
        }
    }
}
