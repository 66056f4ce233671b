package org.itapi.runtime.events;

import java.util.HashSet;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntSupplier;
import org.itapi.Event;
import org.itapi.EventDispatcher;
import org.itapi.Status;
import org.itapi.runtime.handle.AbstractHandle;
import org.itapi.runtime.handle.Errors;
import org.jspecify.annotations.Nullable;

/** A dispatcher of events that are off the data path, and so can be objects in a linked queue. */
public class QueueDispatcher<E extends Event> extends Dispatcher<E> {
    private final Class<E> type;
    private final Queue<E> events = new ConcurrentLinkedQueue<>();
    private final AtomicInteger queued = new AtomicInteger();
    private final IntSupplier counter = queued::get;
    private final Threshold readiness = new Threshold();
    /** Requests hold their room until they are answered, rather than until they are taken. */
    private final Set<Unanswered> unanswered = new HashSet<>();

    private @Nullable Set<QueueDispatcher<E>> subscribers;

    public QueueDispatcher(AbstractHandle adapter, Class<E> type, int size) {
        super(adapter, size);
        this.type = type;
    }

    public final QueueDispatcher<E> subscribe(Set<QueueDispatcher<E>> to) {
        subscribers = to;
        to.add(this);
        return this;
    }

    /** Checks that an argument is one of an adapter's open dispatchers, for one kind of event. */
    public static <T extends Event> QueueDispatcher<T> of(
            AbstractHandle adapter, EventDispatcher<T> argument, Class<T> events) {
        QueueDispatcher<?> dispatcher = Dispatcher.of(adapter, QueueDispatcher.class, argument);
        return dispatcher.carrying(events);
    }

    @SuppressWarnings("unchecked") // Checked through the class.
    private <T extends Event> QueueDispatcher<T> carrying(Class<T> wanted) {
        if (!wanted.equals(type)) {
            throw Errors.of(
                    Status.INVALID_ARGUMENT,
                    "The dispatcher carries %s events. Give one for %s.",
                    type.getSimpleName(),
                    wanted.getSimpleName());
        }
        return (QueueDispatcher<T>) this;
    }

    /** Adds an event that brought its own room. */
    public final void add(E event) {
        events.add(event);
        queued.incrementAndGet();
        published();
    }

    final synchronized boolean offer(E event) {
        if (pending() >= size) {
            return false;
        }
        add(event);
        return true;
    }

    public final synchronized boolean admit(Unanswered request) {
        if (!isOpen() || unanswered.size() >= size) {
            return false;
        }
        unanswered.add(request);
        add(type.cast(request));
        return true;
    }

    public final synchronized void answered(Unanswered request, boolean maybeQueued) {
        unanswered.remove(request);
        if (maybeQueued && events.remove(type.cast(request))) {
            queued.decrementAndGet();
        }
    }

    @Override
    public final int pending() {
        return Math.max(0, queued.get());
    }

    @Override
    final boolean isReady() {
        return readiness.test(counter, threshold);
    }

    @Override
    final @Nullable E next() {
        // Tested before, to note a threshold that is reached now, and after, to note an empty queue.
        isReady();
        E event = events.poll();
        if (event != null) {
            queued.decrementAndGet();
            isReady();
        }
        return event;
    }

    @Override
    final void modeChanged() {
        readiness.reset();
        super.modeChanged();
    }

    @Override
    final void discard() {
        if (subscribers != null) {
            subscribers.remove(this);
        }
        List<Unanswered> left;
        synchronized (this) {
            left = List.copyOf(unanswered);
        }
        left.forEach(Unanswered::abandon);
        events.clear();
        queued.set(0);
    }

    /** Names the kind of event. */
    public final String carries() {
        return type.getSimpleName();
    }

    @Override
    protected final String details() {
        return carries() + ", " + pending() + " pending, size " + size;
    }
}
