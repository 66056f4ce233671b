package org.itapi.spi;

import org.itapi.Failure;

/**
 * Takes an {@link Acceptor}'s reports. The runtime implements it. Call it without an endpoint's lock. It may reject a
 * request before it returns: for a denied peer, a full dispatcher or a closed listener.
 */
public interface AcceptorOwner {
    /** Reports a whole connection request. */
    void requested(IncomingConnection request);

    /** Reports a service lookup. */
    void lookedUp(IncomingLookup lookup);

    /** Reports, and counts, a peer that was dropped before its request was whole. */
    void handshakeFailed(Failure failure);
}
