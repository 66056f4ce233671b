package org.itapi.runtime.events;

import java.nio.channels.SelectableChannel;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.itapi.Event;
import org.itapi.EventDispatcher;
import org.itapi.ItException;
import org.itapi.Status;
import org.itapi.runtime.events.Waiters.Waiter;
import org.itapi.runtime.handle.AbstractHandle;
import org.itapi.runtime.handle.Errors;
import org.itapi.runtime.jvm.RunClock;
import org.itapi.runtime.ring.Consumers;
import org.itapi.runtime.ring.WaitableQueue;
import org.itapi.spi.EndpointLock;
import org.jspecify.annotations.Nullable;

/** The ways to consume that every dispatcher has: blocking calls, draining, the channel, the task and the callback. */
public abstract class Dispatcher<E extends Event> extends AbstractHandle
        implements EventDispatcher<E>, Consumers, Spinner.Subject {
    private static final long MILLISECOND_NS = 1_000_000;

    public final int size;

    final AbstractHandle adapter;
    final Waiters waiters = new Waiters(() -> !isOpen() || isReady());
    final Spinner spinner = new Spinner();
    volatile int threshold = 1;
    volatile @Nullable Aggregate aggregate;

    private final AtomicReference<@Nullable Callback<E>> callback = new AtomicReference<>();

    /** Whether a wake-up has come that no await has ended on yet. */
    private volatile boolean woken;

    Dispatcher(AbstractHandle adapter, int size) {
        super(Kind.DISPATCHER);
        Errors.requirePositive("The dispatcher's size", size);
        this.adapter = adapter;
        this.size = size;
    }

    /** Checks that an argument is one of an adapter's open dispatchers. */
    public static <T extends Dispatcher<?>> T of(AbstractHandle adapter, Class<T> type, EventDispatcher<?> argument) {
        T dispatcher = Errors.own(type, argument);
        dispatcher.requireOpen();
        if (!dispatcher.adapter.equals(adapter)) {
            throw Errors.of(Status.WRONG_ZONE, "The dispatcher belongs to another adapter. Make one on this adapter.");
        }
        return dispatcher;
    }

    /** Tells whether a waiter should wake. Any thread may ask. */
    abstract boolean isReady();

    /** Takes the next queued event. */
    abstract @Nullable E next();

    /** Drops the queued events, at close. */
    abstract void discard();

    @Override
    public boolean progress() {
        return false;
    }

    /** Hands the provider's work to its own thread. */
    void arm() {}

    /** Arms the provider again after a poll, if somebody waits and it is of a kind that a poll disarms. */
    void armIfPollsDisarmed() {}

    /** Returns what a platform thread can sleep on, in place of parking. */
    @Nullable
    WaitableQueue waitable() {
        return null;
    }

    /** Throws unless the calling thread may consume. */
    void requireConsumer() {}

    @Override
    public final boolean isReadyNow() {
        return isReady() || woken;
    }

    @Override
    public final boolean isWaitedOn() {
        Aggregate above = aggregate;
        return waiters.isWanted() || (above != null && above.waiters.isWanted());
    }

    /** Wakes whoever waits for the events just added. */
    public final void published() {
        if (waiters.isWanted()) {
            waiters.signal();
        }
        Aggregate above = aggregate;
        if (above != null && above.waiters.isWanted()) {
            above.waiters.signal();
        }
    }

    /** Ends a call that did the provider's work. If it returns less than its limit, the channel stops being readable. */
    final void polled(boolean drained) {
        if (drained && waiters.clearChannel()) {
            armAndLook();
        } else {
            armIfPollsDisarmed();
        }
    }

    @Override
    public E take(Duration timeout) {
        requireOpen();
        requireConsumer();
        long timeoutNs = TimeUnit.NANOSECONDS.convert(timeout);
        try {
            E event = isReady() ? next() : null;
            return event != null ? event : takeWithin(timeoutNs, timeout);
        } finally {
            passSignalOn();
        }
    }

    private E takeWithin(long timeoutNs, Duration timeout) {
        long start = RunClock.nanos();
        long left = timeoutNs;
        for (int tries = 0; awaitReady(left, true); tries++) {
            E event = next();
            if (event != null) {
                return event;
            }
            // Another consumer took the event, or is still in its handler.
            EndpointLock.pause(tries);
            requireNotInterrupted();
            left = timeoutNs - RunClock.since(start);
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

    /** Wakes another taker if events are left. Whoever was woken to take must do this, whether it took one or not. */
    final void passSignalOn() {
        if (waiters.isWanted()) {
            waiters.signal();
        }
    }

    @Override
    public final boolean await(Duration timeout) {
        boolean ready = awaitReady(TimeUnit.NANOSECONDS.convert(timeout), false);
        if (woken) {
            woken = false;
        }
        return ready;
    }

    @Override
    public final void wakeUp() {
        woken = true;
        if (waiters.isWanted()) {
            waiters.wakeWatchers();
        }
    }

    @Override
    public final Optional<E> tryTake() {
        requireOpen();
        requireConsumer();
        E event = next();
        if (event == null) {
            event = progress() ? next() : null;
            polled(event == null);
        }
        return Optional.ofNullable(event);
    }

    @Override
    public final int drain(Consumer<? super E> handler, int limit) {
        Objects.requireNonNull(handler);
        Errors.requirePositive("The limit", limit);
        requireOpen();
        requireConsumer();
        progress();
        int count = 0;
        try {
            for (E event; count < limit && isOpen() && (event = next()) != null; count++) {
                handler.accept(event);
            }
        } catch (RuntimeException | Error e) {
            armIfPollsDisarmed();
            throw e;
        }
        polled(count < limit);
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
        requireConsumer();
        SelectableChannel channel = whileOpen(waiters::openChannel);
        armAndLook();
        return channel;
    }

    @Override
    public final void notifyWhenReady(Runnable task) {
        Objects.requireNonNull(task);
        requireOpen();
        requireConsumer();
        waiters.setTask(task);
        armAndLook();
    }

    @Override
    public final void attachCallback(Consumer<? super E> handler) {
        var made = new Callback<>(this, Objects.requireNonNull(handler));
        runWhileOpen(() -> {
            if (hasOwner()) {
                throw callbackAndOwner();
            }
            if (!callback.compareAndSet(null, made)) {
                throw Errors.of(Status.INVALID_STATE, "The dispatcher already has a callback. Detach it first.");
            }
            made.start();
        });
    }

    @Override
    public final void detachCallback() {
        Callback<E> old = callback.getAndSet(null);
        if (old != null) {
            old.stop();
        }
    }

    static ItException callbackAndOwner() {
        return Errors.of(
                Status.INVALID_STATE,
                "A callback runs on a thread of its own, so it cannot serve an exclusive dispatcher. Call setExclusive(false) first.");
    }

    /** Tells whether only one thread may consume. */
    boolean hasOwner() {
        return false;
    }

    final boolean hasCallback() {
        Aggregate above = aggregate;
        return callback.get() != null || (above != null && above.hasCallback());
    }

    @Override
    protected final void release() {
        waiters.wakeAll();
        Aggregate above = aggregate;
        if (above != null) {
            above.forget(this);
        }
        detachCallback();
        waiters.closeChannel();
        discard();
    }

    private void armAndLook() {
        arm();
        waiters.signal();
    }

    private boolean awaitReady(long timeoutNs, boolean takes) {
        requireOpen();
        requireConsumer();
        if (isReady()) {
            return true;
        }
        long start = System.nanoTime();
        boolean ready = spinner.spin(this, start, timeoutNs) && (!woken || isReady());
        boolean over = ready || timeoutNs <= 0 || (woken && !takes);
        // A spin that lasted longer than any should was paused.
        long left = over ? 0 : timeoutNs - Math.min(System.nanoTime() - start, spinner.longestNs());
        if (left > 0) {
            return sleep(left, takes, null);
        }
        polled(false);
        return ready || isReady();
    }

    /** Sleeps until the dispatcher is ready, the time is up, or the callback whose thread this is has been stopped. */
    final boolean sleep(long timeoutNs, boolean takes, @Nullable Callback<E> caller) {
        long start = RunClock.nanos();
        Waiter me = waiters.begin(takes);
        WaitableQueue queue = null;
        boolean worthSleeping = true;
        try {
            queue = timeoutNs >= MILLISECOND_NS ? beginSleeping(me) : null;
            while (caller == null || !caller.isStopped()) {
                requireOpen();
                requireConsumer();
                if (queue != null) {
                    queue.armForSleeper();
                } else {
                    arm();
                }
                if (isReady()) {
                    return true;
                }
                requireNotInterrupted();
                long left = timeoutNs - RunClock.since(start);
                if (left <= 0 || (woken && !takes)) {
                    return false;
                }
                // The provider sleeps by whole milliseconds, so the rest is parked.
                if (queue != null && (left < MILLISECOND_NS || !worthSleeping)) {
                    waiters.stopSleeping(me);
                    queue.endSleeping();
                    queue = null;
                    continue;
                }
                worthSleeping = block(me, queue, left);
                if (isOpen() && isReady()) {
                    return true;
                }
                // A signal may have come for an event that another consumer then took.
                waiters.enqueue(me);
            }
            return false;
        } finally {
            waiters.end(me);
            if (queue != null) {
                queue.endSleeping();
                if (isWaitedOn()) {
                    arm();
                }
            }
        }
    }

    private @Nullable WaitableQueue beginSleeping(Waiter me) {
        WaitableQueue queue = Thread.currentThread().isVirtual() ? null : waitable();
        if (queue == null || !waiters.sleepOn(me, queue)) {
            return null;
        }
        if (!queue.beginSleeping()) {
            waiters.stopSleeping(me);
            return null;
        }
        return queue;
    }

    /** Blocks unless a signal has come, and tells whether the provider's queue is still the place to do that. */
    private boolean block(Waiter me, @Nullable WaitableQueue queue, long nanos) {
        if (me.isQueued()) {
            if (queue != null) {
                return queue.sleep((int) Math.min(Integer.MAX_VALUE, nanos / MILLISECOND_NS));
            }
            LockSupport.parkNanos(this, nanos);
        }
        return true;
    }

    private static void requireNotInterrupted() {
        if (Thread.currentThread().isInterrupted()) {
            throw Errors.of(Status.INTERRUPTED, "The wait was interrupted. Clear the thread's flag to wait again.");
        }
    }
}
