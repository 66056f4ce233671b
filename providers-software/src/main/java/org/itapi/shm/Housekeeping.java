package org.itapi.shm;

import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** Runs slow calls on mappings, such as closing them, in order and away from any lock. Its thread ends when idle. */
final class Housekeeping implements Executor {
    private final ThreadPoolExecutor thread = new ThreadPoolExecutor(
            0,
            1,
            1,
            TimeUnit.SECONDS,
            new LinkedBlockingQueue<>(),
            Thread.ofPlatform().daemon().name("itapi-shm-housekeeping").factory(),
            (task, _) -> task.run());

    @Override
    public void execute(Runnable task) {
        thread.execute(task);
    }

    /** Waits a bounded time for the tasks that are queued. Later ones run on their caller's thread. */
    void close() {
        thread.shutdown();
        boolean interrupted = Thread.interrupted();
        try {
            var _ = thread.awaitTermination(5, TimeUnit.SECONDS);
        } catch (InterruptedException e) {
            interrupted = true;
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }
}
