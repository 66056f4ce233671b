package org.itapi;

import java.net.InetSocketAddress;
import java.time.Duration;

/**
 * Sends and receives single messages without a connection. A datagram may be lost or overtaken; one that finds no
 * receive is dropped. One that is too long for its receive fails it. Posts and completions are as on an {@link Endpoint}.
 *
 * <p>Manual: {@code it_ep_ud_create(3)}.
 */
public interface DatagramEndpoint extends Handle {
    /** Returns the zone that made this endpoint. */
    ProtectionZone zone();

    /** Returns the address that peers send to. */
    DatagramAddress address();

    /** Returns this endpoint's totals. */
    Statistics statistics();

    /** Posts a buffer for the next datagram's payload. The completion names the sender. */
    void postReceive(LocalBuffer sink, long cookie);

    /** Sends a datagram of up to {@link Limit#DATAGRAM_SIZE} bytes. The completion says only that the buffer is free. */
    default void postSend(LocalBuffer source, AddressHandle destination, long cookie) {
        postSend(source, destination, cookie, PostFlags.NONE);
    }

    /** Sends a datagram, with flags. */
    void postSend(LocalBuffer source, AddressHandle destination, long cookie, PostFlags flags);

    /** Posts a receive without allocating, or returns false if there is no room. */
    boolean tryPostReceive(LocalMemoryRegion region, long offset, long length, long cookie);

    /** Posts a datagram without allocating, or returns false if there is no room. */
    boolean tryPostSend(
            LocalMemoryRegion region,
            long offset,
            long length,
            AddressHandle destination,
            long cookie,
            PostFlags flags);

    /**
     * Joins a multicast group, and waits until that is done. The result is the destination for sending to the group;
     * closing it leaves the group. Members must name the same address and port. Needs {@link Capability#MULTICAST}.
     */
    AddressHandle join(InetSocketAddress group, Duration timeout);
}
