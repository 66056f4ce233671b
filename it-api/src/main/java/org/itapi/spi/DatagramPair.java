package org.itapi.spi;

import java.net.InetSocketAddress;
import java.util.concurrent.CompletableFuture;
import org.itapi.DatagramAddress;

/** A datagram queue pair. Receives get the payload alone: the provider hides any header. */
public interface DatagramPair extends WorkQueues {
    /** Returns the address that peers send to. Called without the lock. */
    DatagramAddress address();

    /**
     * Starts to join a multicast group. Called without the lock, and never once close has begun. Closing the result
     * leaves the group, and so does closing the pair. The runtime cancels it at the deadline, and the provider then frees what it holds.
     */
    default CompletableFuture<Destination> join(InetSocketAddress group) {
        throw Unsupported.feature("multicast");
    }
}
