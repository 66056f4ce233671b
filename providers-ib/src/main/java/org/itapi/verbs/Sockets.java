package org.itapi.verbs;

import java.lang.foreign.Arena;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;

/** Converts between Java's socket addresses and C's. */
final class Sockets {
    private Sockets() {}

    static long toNative(Arena arena, InetSocketAddress address) {
        long sockaddr = Mem.allocate(arena, Rdma.SockaddrIn6.SIZE);
        put(sockaddr, address);
        return sockaddr;
    }

    static void put(long sockaddr, InetSocketAddress address) {
        Mem.putShort(sockaddr + Rdma.SockaddrIn.PORT, Mem.network16(address.getPort()));
        if (address.getAddress() instanceof Inet6Address six) {
            Mem.putShort(sockaddr + Rdma.SockaddrIn.FAMILY, C.AF_INET6);
            Mem.putBytes(sockaddr + Rdma.SockaddrIn6.ADDR, six.getAddress());
            Mem.putInt(sockaddr + Rdma.SockaddrIn6.SCOPE, six.getScopeId());
        } else {
            Mem.putShort(sockaddr + Rdma.SockaddrIn.FAMILY, C.AF_INET);
            Mem.putBytes(sockaddr + Rdma.SockaddrIn.ADDR, address.getAddress().getAddress());
        }
    }

    static InetSocketAddress at(long sockaddr) {
        int port = Mem.network16(Mem.getShort(sockaddr + Rdma.SockaddrIn.PORT));
        try {
            if (Mem.getShort(sockaddr + Rdma.SockaddrIn.FAMILY) != C.AF_INET6) {
                return new InetSocketAddress(
                        InetAddress.getByAddress(Mem.getBytes(sockaddr + Rdma.SockaddrIn.ADDR, 4)), port);
            }
            byte[] bytes = Mem.getBytes(sockaddr + Rdma.SockaddrIn6.ADDR, 16);
            int scope = Mem.getInt(sockaddr + Rdma.SockaddrIn6.SCOPE);
            return new InetSocketAddress(
                    scope == 0 ? InetAddress.getByAddress(bytes) : Inet6Address.getByAddress(null, bytes, scope), port);
        } catch (UnknownHostException e) {
            throw new AssertionError("Both lengths are valid", e);
        }
    }

    static String text(InetSocketAddress address) {
        String host = address.getAddress().getHostAddress();
        return address.getPort() == 0 ? host : host + " port " + address.getPort();
    }
}
