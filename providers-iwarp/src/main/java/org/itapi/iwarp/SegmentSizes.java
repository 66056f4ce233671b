package org.itapi.iwarp;

import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;

/**
 * Works out a connection's TCP segment size from its interface's MTU, since Java cannot read {@code TCP_MAXSEG}. RFC 5044,
 * section 4.5, has each FPDU fit one segment, and cards rely on it. Any thread may call it.
 */
final class SegmentSizes {
    private static final int ETHERNET_MTU = 1500;
    private static final int IPV4_HEADER = 20;
    private static final int IPV6_HEADER = 40;
    private static final int TCP_HEADER_WITH_TIMESTAMPS = 32;
    /** Finding an interface lists them all, which takes longer than a connect. */
    private static final long KEEP_NS = TimeUnit.SECONDS.toNanos(1);

    private record Known(int mtu, long sinceNs) {}

    private final Map<InetAddress, Known> mtus = new ConcurrentHashMap<>();

    int between(InetAddress local, InetAddress remote) {
        InetAddress link = local.isLoopbackAddress() || local.equals(remote) ? InetAddress.getLoopbackAddress() : local;
        long now = System.nanoTime();
        mtus.values().removeIf(known -> now - known.sinceNs > KEEP_NS);
        int mtu = mtus.computeIfAbsent(link, _ -> new Known(mtuOf(link), now)).mtu;
        return mtu - (local instanceof Inet6Address ? IPV6_HEADER : IPV4_HEADER) - TCP_HEADER_WITH_TIMESTAMPS;
    }

    private static int mtuOf(InetAddress address) {
        try {
            NetworkInterface link = NetworkInterface.getByInetAddress(address);
            int mtu = link == null ? 0 : link.getMTU();
            // Windows gives its loopback interface no MTU.
            return mtu > 0 ? mtu : address.isLoopbackAddress() ? 1 << 16 : ETHERNET_MTU;
        } catch (SocketException e) {
            Sockets.LOG.log(System.Logger.Level.DEBUG, "Cannot read the MTU of " + address, e);
            return ETHERNET_MTU;
        }
    }
}
