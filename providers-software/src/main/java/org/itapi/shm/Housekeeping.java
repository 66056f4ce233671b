package org.itapi.shm;

import java.time.Duration;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.itapi.runtime.jvm.Daemons;

/** Runs slow calls on mappings, such as closing them, in order and away from any lock. Its thread ends when idle. */
final class Housekeeping implements Executor {
    private final ThreadPoolExecutor thread = new ThreadPoolExecutor(
            0,
            1,
            1,
            TimeUnit.SECONDS,
            new LinkedBlockingQueue<>(),
            Daemons.named("itapi-shm-housekeeping"),
            (task, _) -> task.run());

    @Override
    public void execute(Runnable task) {
        thread.execute(task);
    }

    /** Waits a bounded time for the tasks that are queued. Later ones run on their caller's thread. */
    void close() {
        thread.shutdown();
        Daemons.awaitEnd(thread, Duration.ofSeconds(5));
    }
}
