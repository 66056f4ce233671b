package org.itapi.runtime.connection;

import java.net.InetAddress;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/**
 * Who a peer is, as far as the provider can vouch.
 *
 * @param anyUser whether a user other than this process's is let in without an entry
 * @param tls null if the peer's traffic is in clear text
 */
record Peer(
        InetAddress address,
        OptionalInt user,
        boolean sameUser,
        boolean anyUser,
        boolean isOutgoing,
        @Nullable Authentication tls) {
    static Peer outgoing(InetAddress address) {
        return new Peer(address, OptionalInt.empty(), false, true, true, null);
    }

    Peer withTls(@Nullable Authentication shown) {
        return new Peer(address, user, sameUser, anyUser, isOutgoing, shown);
    }

    Peer withUser(int id, boolean same) {
        return new Peer(address, OptionalInt.of(id), same, anyUser, isOutgoing, tls);
    }
}
