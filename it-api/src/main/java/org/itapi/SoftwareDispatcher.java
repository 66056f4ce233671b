package org.itapi;

/**
 * A dispatcher of the application's own events, for waking a thread that waits on an aggregate.
 *
 * <p>Manual: {@code it_evd_aggregate(3)}.
 */
public interface SoftwareDispatcher extends EventDispatcher<SoftwareEvent> {
    /**
     * Queues an event.
     *
     * @throws ItException {@link Status#QUEUE_FULL}
     */
    void post(Object payload);
}
