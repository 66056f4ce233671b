package org.itapi;

/**
 * A running total in {@link Statistics}. Open to new constants.
 *
 * <p>Manual: {@code it_statistics(3)}.
 */
public enum Counter {
    /** Messages that had to wait for a receive. */
    RECEIVER_WAITS,
    /** Operations done straight on the peer's mapped memory. */
    DIRECT_OPERATIONS,
    /** Peers turned away by the peer table, a listener's user rule or an access key. */
    DENIED_PEERS,
    /** Requests rejected because their dispatcher was full or nobody answered in time. */
    REFUSED_REQUESTS,
    /** Peers dropped before their request was whole: malformed, late, or beyond the handshake limit. */
    FAILED_HANDSHAKES,
    /** Datagrams that were malformed or found no room. */
    DROPPED_DATAGRAMS,
    /** Asynchronous and port events that found their dispatcher full. */
    DROPPED_EVENTS,
    /** Packets that placed nothing: malformed, or with a wrong CRC, source, queue pair, partition or sequence number. */
    DROPPED_PACKETS,
    /** Packets that were sent again. */
    RESENT_PACKETS,
    /** Reports from a peer that this side's packets met congestion. */
    CONGESTION_NOTICES
}
