package org.itapi.runtime.jvm;

import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The clock of every timeout. It stands still while this process cannot run, as in a collection, under {@code SIGSTOP} or
 * in a frozen container, so that our own pause is never blamed on a peer.
 *
 * <p>While an adapter is open, a thread beats 20 times a second. A beat that is overdue shows a pause, which readers see
 * even before that thread has run again. The clock then steps back to just after the last beat, so a reading may be up to
 * 60 ms less than an earlier one.
 */
public final class RunClock {
    private static final long BEAT_NS = 50_000_000;
    private static final long OVERDUE_NS = 70_000_000;

    /** What a pause counts for, so that time passes even in a process that is always late. */
    private static final long PAUSE_COUNTS_NS = 10_000_000;

    private static final long NO_BEATS = Long.MAX_VALUE - OVERDUE_NS;

    /** What to subtract from the system's clock. It is written before {@link #lastBeatNs}, and read after it. */
    private static volatile long offsetNs = System.nanoTime();

    private static volatile long lastBeatNs = NO_BEATS;
    private static volatile Runnable[] chores = {};
    private static @Nullable Thread heart;
    private static int users;

    private RunClock() {}

    /** Returns the time for which this process has been able to run. Only differences have a meaning. */
    public static long nanos() {
        long lastBeat = lastBeatNs;
        long now = System.nanoTime() - offsetNs;
        return now > lastBeat + OVERDUE_NS ? lastBeat + PAUSE_COUNTS_NS : now;
    }

    /** Returns the time since a reading, which is never negative. */
    public static long since(long startNs) {
        return Math.max(0, nanos() - startNs);
    }

    /** Starts watching for pauses, until as many calls of {@link #release}. */
    public static synchronized void retain() {
        if (users == 0) {
            Thread made = Daemons.unstarted("itapi-clock", RunClock::keepBeating);
            made.start();
            heart = made;
            lastBeatNs = nanos();
        }
        users++;
    }

    public static void release() {
        Thread ended;
        synchronized (RunClock.class) {
            ended = heart;
            if (--users > 0 || ended == null) {
                return;
            }
            beat(ended);
            heart = null;
            lastBeatNs = NO_BEATS;
        }
        LockSupport.unpark(ended);
        Daemons.awaitEnd(ended, Duration.ofSeconds(5));
    }

    /** Runs a task after each beat. It must neither block, throw nor allocate, and take well under a millisecond. */
    public static synchronized void addChore(Runnable chore) {
        chores = Stream.concat(Stream.of(chores), Stream.of(chore)).toArray(Runnable[]::new);
    }

    public static synchronized void removeChore(Runnable chore) {
        chores = Stream.of(chores).filter(each -> !each.equals(chore)).toArray(Runnable[]::new);
    }

    private static void keepBeating() {
        while (beat(Thread.currentThread())) {
            for (Runnable chore : chores) {
                chore.run();
            }
            Thread.interrupted();
            LockSupport.parkNanos(BEAT_NS);
        }
    }

    private static synchronized boolean beat(Thread thread) {
        if (!thread.equals(heart)) {
            return false;
        }
        long system = System.nanoTime();
        if (system - offsetNs > lastBeatNs + OVERDUE_NS) {
            offsetNs = system - (lastBeatNs + PAUSE_COUNTS_NS);
        }
        lastBeatNs = system - offsetNs;
        return true;
    }
}
