package org.itapi.runtime.handle;

import java.time.Duration;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.itapi.runtime.jvm.Daemons;
import org.itapi.runtime.jvm.RunClock;
import org.jspecify.annotations.Nullable;

/** An adapter's timer on the {@link RunClock}, for short tasks of the runtime's own. Its thread starts with the first task. */
public final class Deadlines {
    /** A task that waits for its time. */
    public final class Timer {
        private final long startNs = RunClock.nanos();
        private final long delayNs;
        private final Runnable task;
        private @Nullable Future<?> wait;
        private boolean cancelled;

        private Timer(Duration delay, Runnable task) {
            delayNs = TimeUnit.NANOSECONDS.convert(delay);
            this.task = task;
        }

        /** Drops the task, unless it is already about to run. */
        public synchronized void cancel() {
            cancelled = true;
            if (wait != null) {
                wait.cancel(false);
            }
        }

        private synchronized void waitFor(long nanos) {
            if (!cancelled) {
                wait = timer.schedule(() -> run(this::runIfDue), nanos, TimeUnit.NANOSECONDS);
            }
        }

        private void runIfDue() {
            long left = delayNs - RunClock.since(startNs);
            if (left > 0) {
                waitFor(left);
            } else {
                task.run();
            }
        }
    }

    private final ScheduledThreadPoolExecutor timer = new ScheduledThreadPoolExecutor(
            1, Daemons.named("itapi-deadlines"), new ThreadPoolExecutor.DiscardPolicy());

    public Deadlines() {
        timer.setRemoveOnCancelPolicy(true);
    }

    public Timer schedule(Duration delay, Runnable task) {
        var made = new Timer(delay, task);
        made.waitFor(made.delayNs);
        return made;
    }

    public void stop() {
        timer.shutdownNow();
    }

    private void run(Runnable task) {
        while (!timer.isShutdown()) {
            try {
                task.run();
                return;
            } catch (OutOfMemoryError e) {
                // A deadline that is lost would leave its connection hanging.
                LockSupport.parkNanos(50_000_000);
            } catch (RuntimeException | Error e) {
                Log.LOG.log(System.Logger.Level.ERROR, "A deadline's task failed", e);
                return;
            }
        }
    }
}
