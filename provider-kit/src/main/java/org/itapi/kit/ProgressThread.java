package org.itapi.kit;

import java.time.Duration;
import java.util.Comparator;
import java.util.Objects;
import java.util.Queue;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.itapi.kit.poll.Courtesy;
import org.itapi.kit.poll.Ticker;
import org.itapi.runtime.jvm.Daemons;
import org.itapi.runtime.jvm.GuardedLogger;
import org.itapi.runtime.jvm.RunClock;
import org.jspecify.annotations.Nullable;

/**
 * An adapter's one background thread: it serves I/O that nobody polls for, timers, and tasks from other threads.
 *
 * <p>While any {@link Polled} is active it also ticks, to take over from a poller that has stopped. Otherwise it sleeps.
 */
public final class ProgressThread {
    private static final System.Logger LOG = new GuardedLogger("org.itapi.kit");
    private static final long TICK_NS = Ticker.TICK_NS;
    private static final long FOREVER_NS = TimeUnit.DAYS.toNanos(1);

    /** A task that waits for its time. */
    public final class Timer {
        private final long dueNs;
        private final long order = timersMade++;
        private final Runnable task;

        private Timer(long dueNs, Runnable task) {
            this.dueNs = dueNs;
            this.task = task;
        }

        /** Drops the task, unless it is already about to run. */
        public void cancel() {
            synchronized (timers) {
                timers.remove(this);
            }
        }
    }

    private final Reactor reactor;
    private final Thread thread;
    private final long startNs = RunClock.nanos();
    private final Queue<Runnable> tasks = new ConcurrentLinkedQueue<>();
    private final TreeSet<Timer> timers = new TreeSet<>(
            Comparator.<Timer>comparingLong(timer -> timer.dueNs).thenComparingLong(timer -> timer.order));
    final Ticker ticker = new Ticker(() -> wakeBy(now() + TICK_NS));
    private final Courtesy courtesy = new Courtesy();
    private long timersMade;
    private long nextTickNs;
    private volatile long sleepsUntilNs;
    private volatile boolean stopping;
    private volatile boolean starved;
    private volatile @Nullable OutOfMemoryError shortage;
    private final Runnable recovery;

    /** Starts the thread, as a daemon. It runs {@code recovery} when there is heap again after something ran out. */
    public ProgressThread(String name, Reactor reactor, Runnable recovery) {
        this.reactor = reactor;
        this.recovery = recovery;
        thread = Daemons.unstarted(name, this::run);
        thread.start();
    }

    /** Runs a task on the thread, soon. */
    public void execute(Runnable task) {
        tasks.add(task);
        wakeBy(0);
    }

    /** Runs a task on the thread after a delay, to the millisecond. Time in which the process could not run does not count. */
    public Timer schedule(Duration delay, Runnable task) {
        Timer timer;
        synchronized (timers) {
            timer = new Timer(now() + Math.min(TimeUnit.NANOSECONDS.convert(delay), Long.MAX_VALUE / 2), task);
            timers.add(timer);
        }
        wakeBy(timer.dueNs);
        return timer;
    }

    /** Tells whether the caller is this thread. */
    public boolean isCurrent() {
        return Thread.currentThread().equals(thread);
    }

    /** Runs the tasks that are queued, closes the reactor, and waits a bounded time for the thread to end. */
    public void stop() {
        stopping = true;
        reactor.wakeUp();
        Daemons.awaitEnd(thread, Duration.ofSeconds(5));
    }

    /** Logs if it can: with the heap used up, even the call may fail. */
    static void logError(String message, @Nullable Throwable error) {
        try {
            LOG.log(System.Logger.Level.ERROR, message, error);
        } catch (OutOfMemoryError | LinkageError unloggable) {
            // Going on matters more.
        }
    }

    private long now() {
        return RunClock.since(startNs);
    }

    private void wakeBy(long dueNs) {
        if (dueNs < sleepsUntilNs) {
            reactor.wakeUp();
        }
    }

    private void run() {
        // With a full heap the handler below could load no class, so it is gone through once now.
        rest(0);
        while (!stopping) {
            try {
                turn();
            } catch (Throwable thrown) {
                // Only a lack of memory gets past a turn's own handlers, if need be from inside one.
                starved = true;
                rest(10 * TICK_NS);
            }
        }
        try {
            runTasks(1_000_000_000);
        } finally {
            reactor.close();
        }
    }

    private static void rest(long nanos) {
        Objects.requireNonNull(Throwable.class);
        Objects.requireNonNull(OutOfMemoryError.class);
        LockSupport.parkNanos(nanos);
    }

    private void turn() {
        try {
            if (starved) {
                recover();
            }
            sleep();
            // Bounded, so that a task that queues itself again does not shut out I/O.
            long start = System.nanoTime();
            runTasks(2 * Courtesy.LONG_STEP_NS);
            if (!tasks.isEmpty()) {
                courtesy.afterWorkSince(start);
            }
            runTimers();
            tick();
        } catch (OutOfMemoryError e) {
            shortage = e;
            throw e;
        } catch (RuntimeException | Error e) {
            logError("The progress thread met an error, and goes on", e);
            LockSupport.parkNanos(TICK_NS);
        }
    }

    /** Whatever ran out of heap may have stopped anywhere, so once there is heap again every connection is ended. */
    @SuppressWarnings("ReachabilityFenceUsage") // It only keeps the probe from being optimized away.
    private void recover() {
        java.lang.ref.Reference.reachabilityFence(new byte[256 << 10]);
        starved = false;
        recovery.run();
        logError("The JVM ran out of memory on the adapter's thread, and all its connections were ended", shortage);
    }

    /** Returns the JVM's own words for what ran out last. */
    String shortage() {
        OutOfMemoryError error = shortage;
        return error == null ? "Java heap space" : String.valueOf(error.getMessage());
    }

    /** Notes that a step ran out of heap, and could not even end its connection. */
    void noteStarvation(OutOfMemoryError error) {
        shortage = error;
        starved = true;
        reactor.wakeUp();
    }

    private void sleep() {
        // Published before the queues are read, so that whoever adds to one afterwards sends a wake-up.
        sleepsUntilNs = Long.MAX_VALUE;
        long now = now();
        long until = !tasks.isEmpty() ? now : ticker.isNeeded() ? nextTickNs : now + FOREVER_NS;
        synchronized (timers) {
            until = timers.isEmpty() ? until : Math.min(until, timers.first().dueNs);
        }
        sleepsUntilNs = until;
        // The JVM sets the flag if the application closes an arena under our copy, and a selector would never wait
        // again.
        Thread.interrupted();
        reactor.await((int) Math.ceilDiv(Math.max(0, until - now), 1_000_000));
        sleepsUntilNs = 0;
    }

    private void runTasks(long mostNs) {
        long start = System.nanoTime();
        Runnable task;
        while (System.nanoTime() - start < mostNs && (task = tasks.poll()) != null) {
            task.run();
        }
    }

    private void runTimers() {
        long now = now();
        while (true) {
            Timer due;
            synchronized (timers) {
                if (timers.isEmpty() || timers.first().dueNs > now) {
                    return;
                }
                due = timers.removeFirst();
            }
            due.task.run();
        }
    }

    private void tick() {
        long now = now();
        if (now >= nextTickNs) {
            nextTickNs = now + TICK_NS;
            ticker.tick();
        }
    }
}
