package org.itapi.runtime;

import java.nio.channels.SelectableChannel;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.itapi.Event;
import org.itapi.EventDispatcher;
import org.itapi.Status;
import org.itapi.spi.EndpointLock;
import org.jspecify.annotations.Nullable;

/**
 * How every dispatcher waits and wakes: blocking calls, the channel, the one-shot task and the callback.
 *
 * <p>A consumer sets {@code wanted} and then checks for readiness. A producer adds its event with an atomic instruction
 * and then reads {@code wanted}. So at least one of them sees the other.
 */
abstract class Dispatcher<E extends Event> extends AbstractHandle implements EventDispatcher<E> {
    private static final long SPIN_NS = 50_000;
    private static final long VIRTUAL_SPIN_NS = 15_000;

    final Adapter adapter;
    final int size;
    volatile int threshold = 1;
    volatile @Nullable Aggregate aggregate;

    private final Object monitor = new Object();
    private final ArrayList<Thread> waiters = new ArrayList<>();
    private volatile boolean wanted;
    private volatile @Nullable ReadyChannel channel;
    private @Nullable Runnable task;
    private @Nullable Callback<E> callback;

    Dispatcher(Adapter adapter, int size) {
        super(Kind.DISPATCHER);
        Errors.requirePositive("The dispatcher's size", size);
        this.adapter = adapter;
        this.size = size;
    }

    /** Tells whether a waiter should wake. Any thread may ask. */
    abstract boolean isReady();

    /** Takes the next queued event. */
    abstract @Nullable E next();

    /** Drops the queued events, at close. */
    abstract void discard();

    /** Does the provider's work on this thread, and tells whether this kind of dispatcher has any. */
    boolean progress() {
        return false;
    }

    /** Hands the provider's work to its own thread. */
    void arm() {}

    /** Wakes whoever waits for the events just added. */
    final void published() {
        if (wanted) {
            signal();
        }
        Aggregate above = aggregate;
        if (above != null) {
            above.published();
        }
    }

    /** Notes that a poll returned less than its limit, so the channel stops being readable. */
    final void drained() {
        ReadyChannel selectable = channel;
        if (selectable != null) {
            synchronized (monitor) {
                selectable.clear();
            }
            want();
        }
    }

    @Override
    public E take(Duration timeout) {
        long timeoutNs = TimeUnit.NANOSECONDS.convert(timeout);
        long start = System.nanoTime();
        long left = timeoutNs;
        for (int tries = 0; awaitReady(left); tries++) {
            E event = next();
            if (event != null) {
                return event;
            }
            // Another consumer took the event, or is still in its handler.
            EndpointLock.pause(tries);
            requireNotInterrupted();
            left = timeoutNs - (System.nanoTime() - start);
            if (left < 0 && tries > 200) {
                break;
            }
        }
        throw Errors.of(
                Status.TIMED_OUT,
                "No event came in %s%s. Check that the peer runs and has posted, or wait longer.",
                timeout,
                pending() == 0 ? "" : " that made the dispatcher ready, though " + pending() + " are queued");
    }

    @Override
    public final boolean await(Duration timeout) {
        return awaitReady(TimeUnit.NANOSECONDS.convert(timeout));
    }

    @Override
    public final Optional<E> tryTake() {
        requireOpen();
        E event = next();
        if (event == null && progress()) {
            event = next();
        }
        if (event == null) {
            drained();
        }
        return Optional.ofNullable(event);
    }

    @Override
    public final int drain(Consumer<? super E> handler, int limit) {
        Objects.requireNonNull(handler);
        Errors.requirePositive("The limit", limit);
        requireOpen();
        progress();
        int count = 0;
        for (E event; count < limit && isOpen() && (event = next()) != null; count++) {
            handler.accept(event);
        }
        if (count < limit) {
            drained();
        }
        return count;
    }

    @Override
    public final int size() {
        return size;
    }

    @Override
    public final void setThreshold(int events) {
        requireOpen();
        if (events < 1 || events > size) {
            throw Errors.of(
                    Status.INVALID_ARGUMENT,
                    "The threshold is %d. Give a value from 1 to the dispatcher's size, %d.",
                    events,
                    size);
        }
        threshold = events;
        modeChanged();
    }

    void modeChanged() {
        published();
    }

    @Override
    public final int threshold() {
        return threshold;
    }

    @Override
    public final SelectableChannel channel() {
        ReadyChannel selectable;
        synchronized (monitor) {
            requireOpen();
            selectable = channel != null ? channel : new ReadyChannel();
            channel = selectable;
        }
        want();
        return selectable.source();
    }

    @Override
    public final void notifyWhenReady(Runnable task) {
        synchronized (monitor) {
            requireOpen();
            this.task = Objects.requireNonNull(task);
        }
        want();
    }

    @Override
    public final void attachCallback(Consumer<? super E> handler) {
        synchronized (monitor) {
            requireOpen();
            if (callback != null) {
                throw Errors.of(Status.INVALID_STATE, "The dispatcher already has a callback. Detach it first.");
            }
            callback = new Callback<>(this, Objects.requireNonNull(handler));
        }
    }

    @Override
    public final void detachCallback() {
        Callback<E> old;
        synchronized (monitor) {
            old = callback;
            callback = null;
        }
        if (old != null) {
            old.stop();
        }
    }

    @Override
    final void release() {
        signal();
        Aggregate above = aggregate;
        if (above != null) {
            above.forget(this);
        }
        detachCallback();
        synchronized (monitor) {
            ReadyChannel selectable = channel;
            channel = null;
            if (selectable != null) {
                selectable.close();
            }
        }
        discard();
    }

    private boolean awaitReady(long timeoutNs) {
        requireOpen();
        if (isReady()) {
            return true;
        }
        long start = System.nanoTime();
        long spinNs = Math.min(timeoutNs, Thread.currentThread().isVirtual() ? VIRTUAL_SPIN_NS : SPIN_NS);
        for (int spins = 0; progress(); spins++) {
            if (isReady()) {
                return true;
            }
            // Reading the clock costs several polls.
            if ((spins & 7) == 0 && System.nanoTime() - start >= spinNs) {
                break;
            }
        }
        long left = timeoutNs - (System.nanoTime() - start);
        return (timeoutNs > 0 && left > 0) ? sleep(left, null) : isReady();
    }

    /** Parks until the dispatcher is ready, the time is up, or the callback whose thread this is has been stopped. */
    final boolean sleep(long timeoutNs, @Nullable Callback<E> caller) {
        long start = System.nanoTime();
        Thread me = Thread.currentThread();
        synchronized (monitor) {
            waiters.add(me);
        }
        try {
            while (caller == null || !caller.isStopped()) {
                wanted = true;
                requireOpen();
                arm();
                if (isReady()) {
                    return true;
                }
                requireNotInterrupted();
                long left = timeoutNs - (System.nanoTime() - start);
                if (left <= 0) {
                    return false;
                }
                // A signal may have cleared the flag for an event that another consumer then took.
                if (wanted) {
                    LockSupport.parkNanos(this, left);
                }
                if (isOpen() && isReady()) {
                    return true;
                }
            }
            return false;
        } finally {
            synchronized (monitor) {
                waiters.remove(me);
            }
        }
    }

    private void want() {
        wanted = true;
        arm();
        signal();
    }

    private void signal() {
        Runnable due;
        synchronized (monitor) {
            if (isOpen() && !isReady()) {
                return;
            }
            wanted = false;
            for (int i = 0; i < waiters.size(); i++) {
                LockSupport.unpark(waiters.get(i));
            }
            ReadyChannel selectable = channel;
            if (selectable != null) {
                selectable.raise();
            }
            due = task;
            task = null;
        }
        if (due != null) {
            // The producer holds an endpoint's lock, so the application's code runs elsewhere.
            Thread.ofVirtual().name("itapi-notify").start(due);
        }
    }

    private static void requireNotInterrupted() {
        if (Thread.currentThread().isInterrupted()) {
            throw Errors.of(Status.INTERRUPTED, "The wait was interrupted. Clear the thread's flag to wait again.");
        }
    }
}
