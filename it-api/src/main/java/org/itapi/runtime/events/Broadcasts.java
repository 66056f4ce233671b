package org.itapi.runtime.events;

import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.itapi.AsyncEvent;
import org.itapi.Counter;
import org.itapi.Event;
import org.itapi.Failure;
import org.itapi.Handle;
import org.itapi.PortEvent;
import org.itapi.runtime.handle.Totals;
import org.jspecify.annotations.Nullable;

/** An adapter's asynchronous and port events, each of which goes to every dispatcher of its kind. */
public final class Broadcasts {
    public final Set<QueueDispatcher<AsyncEvent>> asyncDispatchers = ConcurrentHashMap.newKeySet();
    public final Set<QueueDispatcher<PortEvent>> portDispatchers = ConcurrentHashMap.newKeySet();
    private final Totals totals;

    private record Async(AsyncEvent.Kind kind, Handle handle, Optional<Failure> failure) implements AsyncEvent {
        @Override
        public String toString() {
            return "AsyncEvent[" + kind + ", " + handle
                    + failure.map(cause -> ", " + cause).orElse("") + "]";
        }
    }

    private record PortChange(int port, boolean isUp) implements PortEvent {
        @Override
        public String toString() {
            return "PortEvent[port " + port + (isUp ? " is up]" : " is down]");
        }
    }

    public Broadcasts(Totals totals) {
        this.totals = totals;
    }

    public void raise(AsyncEvent.Kind kind, Handle handle, @Nullable Failure failure) {
        // The application arms each watermark once, so those are bounded without the dispatcher's size.
        boolean armed = kind == AsyncEvent.Kind.LOW_WATERMARK || kind == AsyncEvent.Kind.HIGH_WATERMARK;
        broadcast(asyncDispatchers, new Async(kind, handle, Optional.ofNullable(failure)), armed);
    }

    public void portChanged(int port, boolean up) {
        broadcast(portDispatchers, new PortChange(port, up), false);
    }

    private <E extends Event> void broadcast(Set<QueueDispatcher<E>> dispatchers, E event, boolean always) {
        for (QueueDispatcher<E> dispatcher : dispatchers) {
            if (always) {
                dispatcher.add(event);
            } else if (!dispatcher.offer(event)) {
                totals.count(Counter.DROPPED_EVENTS);
            }
        }
    }
}
