package org.itapi;

import java.util.List;

/**
 * Waits on several dispatchers, and takes events from the ready ones in turn. Members keep their own thresholds and
 * can still be used directly. A member that is closed leaves; closing the aggregate leaves its members open.
 *
 * <p>Manual: {@code it_evd_aggregate(3)}.
 */
public interface AggregateDispatcher extends EventDispatcher<Event> {
    /** Adds a dispatcher of the same adapter that is neither an aggregate nor in one. */
    void add(EventDispatcher<?> member);

    /** Removes a member, with its events still queued. */
    void remove(EventDispatcher<?> member);

    /** Returns the members. */
    List<EventDispatcher<?>> members();
}
