package org.itapi;

/**
 * A destination for datagrams: one endpoint, or a multicast group. Keep it open until its sends have completed.
 *
 * <p>Manual: {@code it_address_handle_create(3)}.
 */
public interface AddressHandle extends Handle {
    /** Returns the destination. */
    DatagramAddress address();
}
