package org.itapi;

/**
 * A peer wants to connect. Answer once: accept, reject or hand it off.
 *
 * <p>Manual: {@code it_ep_accept(3)}.
 */
public interface ConnectionRequest extends Event {
    /** Returns the listener that the request came to. */
    Listener listener();

    /** Returns the addresses, and the read depths that the peer named. */
    ConnectionInfo info();

    /** Returns a copy of the peer's private data, which InfiniBand pads with zeros. */
    byte[] privateData();

    /** Connects an unconnected endpoint to the peer. It takes posts as soon as this returns. */
    default void accept(Endpoint endpoint) {
        accept(endpoint, new byte[0]);
    }

    /** Accepts, with private data up to {@link Limit#ACCEPT_DATA}. If the peer has gone, a terminal event says so. */
    void accept(Endpoint endpoint, byte[] privateData);

    /** Turns the peer away. */
    default void reject() {
        reject(new byte[0]);
    }

    /** Rejects, with private data up to {@link Limit#REJECT_DATA}. */
    void reject(byte[] privateData);

    /**
     * Passes the request to another of this adapter's request dispatchers, where it arrives as a new event.
     *
     * @throws ItException {@link Status#QUEUE_FULL} if that one has no room; the request then stays unanswered
     */
    void handOff(EventDispatcher<ConnectionRequest> requests);
}
