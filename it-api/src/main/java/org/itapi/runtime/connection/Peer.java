package org.itapi.runtime.connection;

import java.net.InetAddress;
import java.util.OptionalInt;

/**
 * Who a peer is, as far as the provider can vouch.
 *
 * @param anyUser whether a user other than this process's is let in without an entry
 */
record Peer(InetAddress address, OptionalInt user, boolean sameUser, boolean anyUser, boolean isOutgoing) {
    static Peer outgoing(InetAddress address) {
        return new Peer(address, OptionalInt.empty(), false, true, true);
    }

    Peer withUser(int id, boolean same) {
        return new Peer(address, OptionalInt.of(id), same, anyUser, isOutgoing);
    }
}
