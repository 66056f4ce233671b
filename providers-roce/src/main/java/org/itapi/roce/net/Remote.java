package org.itapi.roce.net;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import org.itapi.roce.wire.Gid;
import org.itapi.roce.wire.Packet;

/** Port 4791 of a peer, in the forms that the socket and the ICRC need. */
public record Remote(InetSocketAddress socket, Gid gid) {
    public static Remote of(InetAddress address) {
        return new Remote(new InetSocketAddress(address, Packet.UDP_PORT), Gid.of(address));
    }

    public InetAddress address() {
        return socket.getAddress();
    }

    @Override
    public String toString() {
        return address().getHostAddress();
    }
}
