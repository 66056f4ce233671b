package org.itapi.spi;

import java.net.InetAddress;
import org.itapi.Failure;

/**
 * Takes an {@link Acceptor}'s reports. The runtime implements it. Call it without an endpoint's lock. It may reject a
 * request before it returns: for a denied peer, a full dispatcher or a closed listener.
 */
public interface AcceptorOwner {
    /**
     * Tells whether a peer at this address could be admitted under any name, and counts it if not. Ask before a TLS
     * handshake, which is costly.
     */
    default boolean mayAuthenticate(InetAddress address) {
        return true;
    }

    /** Reports a whole connection request. */
    void requested(IncomingConnection request);

    /** Reports a service lookup. */
    void lookedUp(IncomingLookup lookup);

    /** Reports, and counts, a peer that was dropped before its request was whole. */
    void handshakeFailed(Failure failure);
}
