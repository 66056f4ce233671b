package org.itapi.runtime.events;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.itapi.AggregateDispatcher;
import org.itapi.Event;
import org.itapi.EventDispatcher;
import org.itapi.Status;
import org.itapi.runtime.handle.AbstractHandle;
import org.itapi.runtime.handle.Errors;
import org.jspecify.annotations.Nullable;

/** A dispatcher that holds no events of its own, and serves its members in turn. */
public final class Aggregate extends Dispatcher<Event> implements AggregateDispatcher {
    private final List<Dispatcher<?>> members = new CopyOnWriteArrayList<>();
    private final AtomicInteger turn = new AtomicInteger();
    private final Threshold readiness = new Threshold();

    public Aggregate(AbstractHandle adapter) {
        super(adapter, Integer.MAX_VALUE);
    }

    @Override
    public void add(EventDispatcher<?> argument) {
        Dispatcher<?> member = Dispatcher.of(adapter, Dispatcher.class, argument);
        if (member instanceof Aggregate) {
            throw Errors.of(Status.INVALID_ARGUMENT, "Aggregates do not nest. Add its members instead.");
        }
        if (member.hasOwner() && hasCallback()) {
            throw callbackAndOwner();
        }
        runWhileOpen(() -> member.runWhileOpen(() -> {
            synchronized (member) {
                if (member.aggregate != null) {
                    throw Errors.of(
                            Status.INVALID_STATE,
                            "The dispatcher is already in an aggregate. Remove it from there first.");
                }
                member.aggregate = this;
                members.add(member);
            }
        }));
        member.arm();
        published();
    }

    @Override
    public void remove(EventDispatcher<?> member) {
        requireOpen();
        forget(Errors.own(Dispatcher.class, member));
    }

    void forget(Dispatcher<?> member) {
        synchronized (member) {
            if (members.remove(member)) {
                member.aggregate = null;
            }
        }
    }

    @Override
    public List<EventDispatcher<?>> members() {
        return List.copyOf(members);
    }

    @Override
    public int pending() {
        return members.stream().mapToInt(Dispatcher::pending).sum();
    }

    @Override
    boolean isReady() {
        return readiness.test(this::readyEvents, threshold);
    }

    private int readyEvents() {
        int count = 0;
        for (Dispatcher<?> member : members) {
            count += member.isReady() ? member.pending() : 0;
        }
        return count;
    }

    @Override
    @Nullable
    Event next() {
        isReady();
        Dispatcher<?>[] all = members.toArray(Dispatcher<?>[]::new);
        int first = turn.get();
        // Ready members first; a call that never blocks then takes whatever is there.
        for (int i = 0; i < 2 * all.length; i++) {
            int index = (first + i) % all.length;
            Event event = i >= all.length || all[index].isReady() ? all[index].next() : null;
            if (event != null) {
                turn.set(index + 1);
                isReady();
                return event;
            }
        }
        return null;
    }

    @Override
    public boolean progress() {
        boolean any = false;
        for (Dispatcher<?> member : members) {
            any |= member.progress();
        }
        return any;
    }

    @Override
    void arm() {
        members.forEach(Dispatcher::arm);
    }

    @Override
    void discard() {
        members.forEach(this::forget);
    }

    @Override
    void requireConsumer() {
        members.forEach(Dispatcher::requireConsumer);
    }

    @Override
    void armIfPollsDisarmed() {
        members.forEach(Dispatcher::armIfPollsDisarmed);
    }

    @Override
    boolean hasOwner() {
        return members.stream().anyMatch(Dispatcher::hasOwner);
    }

    @Override
    protected String details() {
        return "aggregate of " + members.stream().map(AbstractHandle::id).toList();
    }
}
