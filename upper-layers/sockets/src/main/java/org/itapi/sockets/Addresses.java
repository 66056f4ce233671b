package org.itapi.sockets;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;

/** Takes addresses as the JDK's sockets do. */
final class Addresses {
    private Addresses() {}

    static InetSocketAddress resolved(InetSocketAddress address) throws UnknownHostException {
        if (address.isUnresolved()) {
            throw new UnknownHostException(address.getHostString());
        }
        return address;
    }

    /** The wildcard address stands for this host. */
    static InetSocketAddress toConnect(InetSocketAddress address) throws UnknownHostException {
        return resolved(address).getAddress().isAnyLocalAddress()
                ? new InetSocketAddress(InetAddress.getLocalHost(), address.getPort())
                : address;
    }
}
