package org.itapi.kit.datagram;

import java.net.InetSocketAddress;
import org.itapi.DatagramAddress;
import org.itapi.runtime.jvm.UserRules;
import org.jspecify.annotations.Nullable;

/** The addresses of recent senders, so that a datagram from one of them allocates nothing. Fixed in size. */
final class Senders {
    private static final int SLOTS = 64;

    /** A sender that the rules deny has no address. */
    private record Known(
            UdpAddress sender, UserRules rules, @Nullable DatagramAddress address) {}

    private final UdpTransport transport;
    private final @Nullable Known[] known = new Known[SLOTS];

    Senders(UdpTransport transport) {
        this.transport = transport;
    }

    /** Returns the sender's address, or null if it is out of the transport's reach or its user is denied. */
    @SuppressWarnings("ReferenceEquality")
    @Nullable
    DatagramAddress of(InetSocketAddress socket, int tag) {
        int slot = tag & (SLOTS - 1);
        Known last = known[slot];
        UserRules rules = transport.users.rules();
        if (last == null
                || last.rules() != rules
                || last.sender().tag() != tag
                || !last.sender().socket().equals(socket)) {
            if (!transport.hears(socket)) {
                return null;
            }
            var sender = new UdpAddress(socket, tag);
            last = new Known(
                    sender, rules, transport.users.admits(socket, rules) ? sender.encode(transport.reach) : null);
            known[slot] = last;
        }
        return last.address();
    }
}
