package org.itapi.runtime.events;

import java.nio.channels.SelectableChannel;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.itapi.runtime.ring.WaitableQueue;
import org.jspecify.annotations.Nullable;

/**
 * Who waits for a dispatcher: threads, a one-shot task and the channel. An event wakes one of the threads that would take
 * it, and that one passes the signal on if it leaves events behind.
 *
 * <p>A consumer sets {@code wanted} and then checks for readiness. A producer adds its event with a full fence and then
 * reads {@code wanted}. So at least one of them sees the other.
 */
final class Waiters {
    /** One thread's wait. These are reused, so that a wait allocates nothing. */
    static final class Waiter {
        private @Nullable Thread thread;
        private boolean takes;
        private @Nullable Waiter previous;
        private @Nullable Waiter next;
        private volatile boolean queued;

        /** Where the thread sleeps, if it does not park. */
        volatile @Nullable WaitableQueue sleepsOn;

        /** Tells whether no signal has come since the thread was queued. */
        boolean isQueued() {
            return queued;
        }
    }

    private final BooleanSupplier ready;

    // The latest comes first, as its thread is the likeliest to be warm.
    private @Nullable Waiter takers;
    private @Nullable Waiter watchers;
    private @Nullable Waiter spare;
    private @Nullable Waiter sleeper;
    private int threads;
    private @Nullable Thread task;
    private volatile @Nullable ReadyChannel channel;
    private volatile boolean wanted;

    /** @param ready tells whether a waiter should wake */
    Waiters(BooleanSupplier ready) {
        this.ready = ready;
    }

    boolean isWanted() {
        return wanted;
    }

    /** Begins the calling thread's wait. Each turn of it starts with {@link #enqueue}, and {@link #end} ends it. */
    synchronized Waiter begin(boolean takes) {
        Waiter waiter = spare != null ? spare : new Waiter();
        spare = waiter.next;
        waiter.next = null;
        waiter.thread = Thread.currentThread();
        waiter.takes = takes;
        threads++;
        enqueue(waiter);
        return waiter;
    }

    synchronized void enqueue(Waiter waiter) {
        if (!waiter.queued) {
            Waiter first = waiter.takes ? takers : watchers;
            waiter.next = first;
            if (first != null) {
                first.previous = waiter;
            }
            setFirst(waiter.takes, waiter);
            waiter.queued = true;
        }
        wanted = true;
    }

    /** Makes a waiter the one that sleeps on the provider, if it is alone. With others, the provider's thread serves all. */
    synchronized boolean sleepOn(Waiter waiter, WaitableQueue queue) {
        if (threads > 1 || task != null || channel != null) {
            return false;
        }
        sleeper = waiter;
        waiter.sleepsOn = queue;
        return true;
    }

    synchronized void stopSleeping(Waiter waiter) {
        if (waiter.equals(sleeper)) {
            sleeper = null;
        }
        waiter.sleepsOn = null;
    }

    synchronized void end(Waiter waiter) {
        dequeue(waiter);
        stopSleeping(waiter);
        waiter.thread = null;
        threads--;
        // A few are kept; thousands of waiters leave theirs to the collector.
        if (spare == null || spare.next == null) {
            waiter.next = spare;
            spare = waiter;
        }
        settle();
    }

    synchronized void setTask(Runnable next) {
        // Made here, so that it has the class loader of the caller, and not of whoever completes something.
        task = Thread.ofVirtual().name("itapi-notify").unstarted(next);
        wanted = true;
    }

    synchronized SelectableChannel openChannel() {
        ReadyChannel open = channel != null ? channel : new ReadyChannel();
        channel = open;
        settle();
        return open.source();
    }

    /** Makes the channel unreadable, and tells whether there is one. */
    boolean clearChannel() {
        ReadyChannel open = channel;
        if (open != null) {
            synchronized (this) {
                open.clear();
                settle();
            }
        }
        return open != null;
    }

    /** Wakes one taker and all that only watch, if the dispatcher is ready. */
    void signal() {
        wake(false);
    }

    /** Wakes the threads that only watch, ready or not. */
    synchronized void wakeWatchers() {
        while (watchers != null) {
            wake(watchers);
        }
        settle();
    }

    /** Wakes every thread, and the task and the channel if the dispatcher is ready. */
    void wakeAll() {
        wake(true);
    }

    synchronized void closeChannel() {
        ReadyChannel open = channel;
        channel = null;
        if (open != null) {
            open.close();
        }
        settle();
    }

    private void wake(boolean all) {
        Thread due = null;
        synchronized (this) {
            boolean isReady = ready.getAsBoolean();
            if (!isReady && !all) {
                return;
            }
            while (watchers != null) {
                wake(watchers);
            }
            Waiter taker = sleeper != null && sleeper.queued ? sleeper : takers;
            for (; taker != null; taker = all ? takers : null) {
                wake(taker);
            }
            if (isReady) {
                ReadyChannel open = channel;
                if (open != null) {
                    open.raise();
                }
                due = task;
                task = null;
            }
            settle();
        }
        if (due != null) {
            // The producer holds an endpoint's lock, so the application's code runs elsewhere.
            due.start();
        }
    }

    private void wake(Waiter waiter) {
        dequeue(waiter);
        WaitableQueue queue = waiter.sleepsOn;
        if (Thread.currentThread().equals(waiter.thread)) {
            return;
        }
        if (queue != null) {
            queue.wakeSleeper();
        } else {
            LockSupport.unpark(waiter.thread);
        }
    }

    private void dequeue(Waiter waiter) {
        if (waiter.queued) {
            if (waiter.previous != null) {
                waiter.previous.next = waiter.next;
            } else {
                setFirst(waiter.takes, waiter.next);
            }
            if (waiter.next != null) {
                waiter.next.previous = waiter.previous;
            }
            waiter.previous = null;
            waiter.next = null;
            waiter.queued = false;
        }
    }

    private void setFirst(boolean takes, @Nullable Waiter first) {
        if (takes) {
            takers = first;
        } else {
            watchers = first;
        }
    }

    private void settle() {
        ReadyChannel open = channel;
        wanted = takers != null || watchers != null || task != null || (open != null && !open.isRaised());
    }
}
