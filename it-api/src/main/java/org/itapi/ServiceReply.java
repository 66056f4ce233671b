package org.itapi;

/**
 * The answer to a service lookup. Providers implement this, immutably.
 *
 * <p>Manual: {@code it_ud_service_request(3)}.
 */
public interface ServiceReply {
    /** Returns the datagram endpoint to use. */
    DatagramAddress address();

    /** Returns a copy of the service's private data, which InfiniBand pads with zeros. */
    byte[] privateData();
}
