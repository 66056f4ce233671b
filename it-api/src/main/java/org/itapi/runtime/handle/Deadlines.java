package org.itapi.runtime.handle;

import java.time.Duration;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** An adapter's timer, for short tasks of the runtime's own. Its thread starts with the first task. */
public final class Deadlines {
    private final ScheduledThreadPoolExecutor timer = new ScheduledThreadPoolExecutor(
            1, Thread.ofPlatform().daemon().name("itapi-deadlines").factory(), new ThreadPoolExecutor.DiscardPolicy());

    public Deadlines() {
        timer.setRemoveOnCancelPolicy(true);
    }

    public Future<?> schedule(Duration delay, Runnable task) {
        return timer.schedule(() -> run(task), TimeUnit.NANOSECONDS.convert(delay), TimeUnit.NANOSECONDS);
    }

    public void stop() {
        timer.shutdownNow();
    }

    private void run(Runnable task) {
        while (!timer.isShutdown()) {
            try {
                task.run();
                return;
            } catch (RuntimeException e) {
                Log.LOG.log(System.Logger.Level.ERROR, "A deadline's task failed", e);
                return;
            } catch (OutOfMemoryError e) {
                // A deadline that is lost would leave its connection hanging.
                LockSupport.parkNanos(50_000_000);
            }
        }
    }
}
