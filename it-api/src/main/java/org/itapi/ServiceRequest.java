package org.itapi;

import java.net.InetSocketAddress;

/**
 * A peer asks which datagram endpoint serves an address. Answer once.
 *
 * <p>Manual: {@code it_ud_service_request(3)}.
 */
public interface ServiceRequest extends Event {
    /** Returns the listener that the lookup came to. */
    Listener listener();

    /** Returns the peer's address. */
    InetSocketAddress remoteAddress();

    /** Returns a copy of the peer's private data, which InfiniBand pads with zeros. */
    byte[] privateData();

    /** Names the endpoint to use, with private data up to {@link Limit#LOOKUP_DATA}. */
    void reply(DatagramEndpoint endpoint, byte[] privateData);

    /** Turns the peer away. */
    void reject();
}
