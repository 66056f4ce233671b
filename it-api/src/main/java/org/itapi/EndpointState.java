package org.itapi;

/**
 * Where an endpoint is in its life. Open to new constants.
 *
 * <p>Manual: {@code it_ep_query(3)}, {@code itapi-states(7)}.
 */
public enum EndpointState {
    /** New or reset. Only receives may be posted. */
    UNCONNECTED,
    /** A connect awaits the peer's answer. Only receives may be posted. */
    ACTIVE_PENDING1,
    /** The peer has accepted, and awaits this side's confirmation or first message. */
    ACTIVE_PENDING2,
    /** This side has accepted, and awaits the peer. */
    PASSIVE_PENDING,
    /** A raw socket conversion awaits the switch to RDMA. */
    PASSIVE_WAITING,
    /** Established. */
    CONNECTED,
    /** A disconnect is delivering earlier work. New work other than receives is flushed. */
    DISCONNECTING,
    /** The connection or the attempt has ended. Whatever is posted is flushed. */
    NON_OPERATIONAL
}
