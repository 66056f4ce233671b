package org.itapi;

/**
 * A snapshot of an endpoint's or an adapter's counters. Immutable. Taking it does not slow the data path.
 *
 * <p>Manual: {@code it_statistics(3)}.
 */
public interface Statistics {
    /** Returns how many operations of a kind have succeeded. */
    long operations(Operation operation);

    /** Returns the bytes that they moved. */
    long bytes(Operation operation);

    /** Returns how many operations have failed with a status. */
    long failedOperations(Status status);

    /** Returns how many connections and attempts have failed with a status. */
    long failedConnections(Status status);

    /** Returns one of the other totals. */
    long count(Counter counter);

    /** Returns how many open endpoints are in a state. */
    long endpoints(EndpointState state);

    /** Returns how many operations other than receives are unfinished. */
    long outstandingSends();

    /** Returns how many receives are posted, on shared queues too for an adapter. */
    long outstandingReceives();

    /** Returns how many events wait in an adapter's dispatchers. */
    long pendingEvents();

    /** Returns the bytes in an adapter's open regions. */
    long registeredBytes();
}
