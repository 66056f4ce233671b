package org.itapi;

import java.net.InetAddress;
import java.util.Optional;
import java.util.OptionalInt;

/**
 * The way to a peer. Providers implement this, immutably.
 *
 * <p>Manual: {@code it_get_pathinfo(3)}.
 */
public interface PathInfo {
    /** Returns the number of the local {@link Port}. */
    int port();

    /** Returns the local address. */
    InetAddress source();

    /** Returns the peer's address. */
    InetAddress destination();

    /** Returns the path's MTU in bytes, or 0 where it is not known. */
    default int mtu() {
        return 0;
    }

    /** Returns the InfiniBand service level. */
    default OptionalInt serviceLevel() {
        return OptionalInt.empty();
    }

    /** Returns the traffic class. */
    default OptionalInt trafficClass() {
        return OptionalInt.empty();
    }

    /** Returns the InfiniBand partition key. */
    default OptionalInt partitionKey() {
        return OptionalInt.empty();
    }

    /** Returns the local InfiniBand GID, in IPv6 notation. */
    default Optional<String> sourceGid() {
        return Optional.empty();
    }

    /** Returns the peer's InfiniBand GID, in IPv6 notation. */
    default Optional<String> destinationGid() {
        return Optional.empty();
    }
}
