package org.itapi.runtime.jvm;

import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;

/**
 * Makes the SDK's own threads, and waits for their end. They take nothing over from the caller that happens to start them,
 * because its class loader, thread group and thread locals must be free to go while an adapter lives on.
 */
public final class Daemons {
    private interface Wait {
        boolean within(long nanos) throws InterruptedException;
    }

    private Daemons() {}

    /** Returns a platform thread that has not been started. */
    public static Thread unstarted(String name, Runnable task) {
        return named(name).newThread(task);
    }

    public static ThreadFactory named(String name) {
        return detached(platform().name(name));
    }

    /** Returns a factory whose threads are numbered from 1. */
    public static ThreadFactory numbered(String prefix) {
        return detached(platform().name(prefix, 1));
    }

    public static ThreadFactory virtual(String name) {
        return detached(Thread.ofVirtual().name(name));
    }

    /** Waits a bounded time for another thread to end. An interrupt does not cut that short, and its flag stays set. */
    public static void awaitEnd(Thread thread, Duration limit) {
        if (thread.isAlive() && !thread.equals(Thread.currentThread())) {
            await(limit, nanos -> thread.join(Duration.ofNanos(nanos)));
        }
    }

    /** Waits likewise for an executor that has been shut down. */
    public static void awaitEnd(ExecutorService executor, Duration limit) {
        await(limit, nanos -> executor.awaitTermination(nanos, TimeUnit.NANOSECONDS));
    }

    /**
     * Waits likewise for a task on another thread, and tells whether it is done. A future's own timeout would start a
     * thread of the JDK's, which keeps the caller's class loader for good.
     */
    public static boolean awaitEnd(CountDownLatch done, Duration limit) {
        await(limit, nanos -> done.await(nanos, TimeUnit.NANOSECONDS));
        return done.getCount() == 0;
    }

    private static void await(Duration limit, Wait wait) {
        long start = System.nanoTime();
        boolean interrupted = false;
        while (true) {
            try {
                var _ = wait.within(limit.toNanos() - (System.nanoTime() - start));
                break;
            } catch (InterruptedException e) {
                interrupted = true;
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    private static Thread.Builder.OfPlatform platform() {
        ThreadGroup root = Thread.currentThread().getThreadGroup();
        while (root.getParent() != null) {
            root = root.getParent();
        }
        return Thread.ofPlatform().daemon().group(root);
    }

    private static ThreadFactory detached(Thread.Builder builder) {
        ThreadFactory plain = builder.inheritInheritableThreadLocals(false).factory();
        return task -> {
            Thread thread = plain.newThread(task);
            thread.setContextClassLoader(Daemons.class.getClassLoader());
            return thread;
        };
    }
}
