package org.itapi.kit.datagram;

import java.net.InetSocketAddress;
import org.itapi.DatagramAddress;
import org.jspecify.annotations.Nullable;

/** The addresses of recent senders, so that a datagram from one of them allocates nothing. Fixed in size. */
final class Senders {
    private static final int SLOTS = 64;

    private record Known(UdpAddress sender, DatagramAddress address) {}

    private final UdpTransport transport;
    private final @Nullable Known[] known = new Known[SLOTS];

    Senders(UdpTransport transport) {
        this.transport = transport;
    }

    /** Returns the sender's address, or null if it is out of the transport's reach. */
    @Nullable
    DatagramAddress of(InetSocketAddress socket, int tag) {
        int slot = tag & (SLOTS - 1);
        Known last = known[slot];
        if (last == null
                || last.sender().tag() != tag
                || !last.sender().socket().equals(socket)) {
            if (!transport.hears(socket)) {
                return null;
            }
            var sender = new UdpAddress(socket, tag);
            last = new Known(sender, sender.encode(transport.reach));
            known[slot] = last;
        }
        return last.address();
    }
}
