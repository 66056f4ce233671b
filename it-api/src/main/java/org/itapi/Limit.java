package org.itapi;

/**
 * A most that an adapter allows; 0 where it lacks the feature. Open to new constants.
 *
 * <p>Manual: {@code it_ia_query(3)}.
 */
public enum Limit {
    /** Bytes in one operation. */
    MESSAGE_SIZE,
    /** Bytes in one region. */
    REGION_SIZE,
    /** Regions at one time. */
    REGIONS,
    /** Windows at one time. */
    WINDOWS,
    /** Endpoints at one time. */
    ENDPOINTS,
    /** Operations in an endpoint's send queue, and in its receive queue. */
    QUEUE_DEPTH,
    /** Receives in a shared receive queue. */
    SHARED_QUEUE_DEPTH,
    /** Completions in a dispatcher. */
    DISPATCHER_SIZE,
    /** Slices in the buffer of a Send, Receive or Write. */
    GATHER,
    /** Slices in the sink of a Read. */
    READ_GATHER,
    /** Reads and atomics that an endpoint serves at once (IRD). */
    INBOUND_READ_DEPTH,
    /** Reads and atomics that an endpoint has in flight (ORD). */
    OUTBOUND_READ_DEPTH,
    /** Bytes of private data on a connect. */
    CONNECT_DATA,
    /** Bytes of private data on an accept. */
    ACCEPT_DATA,
    /** Bytes of private data on a reject. */
    REJECT_DATA,
    /** Bytes that travel inside the work request itself, which the provider does unasked. */
    INLINE_DATA,
    /** Bytes in one datagram. */
    DATAGRAM_SIZE,
    /** Bytes of private data in a service lookup, and in its reply. */
    LOOKUP_DATA
}
