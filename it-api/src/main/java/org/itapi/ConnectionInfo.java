package org.itapi;

import java.net.InetSocketAddress;
import java.util.Optional;
import java.util.OptionalInt;

/**
 * What is known about a connection or a request for one. Providers implement this, immutably.
 *
 * <p>Manual: {@code it_ep_query(3)}.
 */
public interface ConnectionInfo {
    /** Returns this side's address. */
    InetSocketAddress localAddress();

    /** Returns the peer's address. */
    InetSocketAddress remoteAddress();

    /** Returns how many of the peer's Reads and atomics this side serves at once; 0 in a request. */
    int inboundReadDepth();

    /** Returns how many Reads and atomics this side has in flight at most; 0 in a request. */
    int outboundReadDepth();

    /** Returns the inbound read depth that the peer named, if it named one. */
    default OptionalInt peerInboundReadDepth() {
        return OptionalInt.empty();
    }

    /** Returns the outbound read depth that the peer named, if it named one. */
    default OptionalInt peerOutboundReadDepth() {
        return OptionalInt.empty();
    }

    /** Returns the peer's numeric user ID, where the system vouches for it. */
    default OptionalInt peerUser() {
        return OptionalInt.empty();
    }

    /** Returns who the peer has proved to be, on a TLS connection. */
    default Optional<PeerIdentity> peerIdentity() {
        return Optional.empty();
    }

    /** Tells whether this side's output is held until the peer's first message, as on iWARP without ready-to-receive. */
    default boolean peerSendsFirst() {
        return false;
    }

    /** Returns what an iWARP start-up settled on. */
    default Optional<IwarpInfo> iwarp() {
        return Optional.empty();
    }

    /** Returns the path in use. */
    default Optional<PathInfo> path() {
        return Optional.empty();
    }
}
