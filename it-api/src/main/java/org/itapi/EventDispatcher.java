package org.itapi;

import java.nio.channels.SelectableChannel;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * A queue of one stream of events: IT-API's EVD. Each event goes to one consumer.
 *
 * <p>A dispatcher is <em>ready</em> when it holds events, as far as its threshold and the flags on its completions
 * allow, and stays ready until those are consumed. Blocking calls, callbacks, notifications and the channel wait for
 * that; calls that never block take whatever is there. A blocking call spins briefly and then parks in Java, so it
 * suits virtual threads.
 *
 * <p>Closing a dispatcher closes the endpoints and listeners that use it, and discards its events.
 *
 * <p>Manual: {@code it_evd_create(3)}, {@code it_evd_wait(3)}, {@code itapi-events(7)}.
 */
public interface EventDispatcher<E extends Event> extends Handle {
    /**
     * Waits until the dispatcher is ready, and takes the next event.
     *
     * @throws ItException {@link Status#TIMED_OUT}, {@link Status#INTERRUPTED} or {@link Status#CLOSED}
     */
    E take(Duration timeout);

    /** Takes the next event, if there is one. Never blocks. */
    Optional<E> tryTake();

    /**
     * Hands up to {@code limit} events to a handler, and returns how many. Never blocks. The handler may post and close;
     * one that throws has consumed its event.
     */
    int drain(Consumer<? super E> handler, int limit);

    /**
     * Waits until the dispatcher is ready, and takes nothing. Returns false at the deadline, or after {@link #wakeUp}.
     *
     * @throws ItException {@link Status#INTERRUPTED} or {@link Status#CLOSED}
     */
    boolean await(Duration timeout);

    /**
     * Makes the {@link #await} that is running, or else the next one, return at once, as {@code Selector.wakeup} does. Any
     * thread may call it, even after the close. It does not end a {@link #take}.
     */
    default void wakeUp() {
        throw Unsupported.call(this, "wakeUp");
    }

    /** Returns the size that the dispatcher was made with. */
    int size();

    /** Returns how many events are queued. */
    int pending();

    /** Sets how many events must be queued before the dispatcher is ready. A failed completion does not wait. */
    void setThreshold(int events);

    /** Returns the threshold; 1 unless set. */
    int threshold();

    /**
     * Returns a non-blocking channel to register for {@code OP_READ}. It is readable from when the dispatcher is ready
     * until a poll or drain returns less than its limit. Do not read or close it.
     */
    SelectableChannel channel();

    /**
     * Runs a task once, on an SDK thread, when the dispatcher is ready or closed. The task must not block: let it wake
     * an event loop. It replaces a task that has not run yet.
     */
    void notifyWhenReady(Runnable task);

    /** Hands each event to a callback, in order, on a thread of the dispatcher's own. What it throws is logged. */
    void attachCallback(Consumer<? super E> callback);

    /** Stops the callback, and waits up to a second for a call that is running. Later events stay queued. */
    void detachCallback();
}
