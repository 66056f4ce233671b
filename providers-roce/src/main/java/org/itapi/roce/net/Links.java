package org.itapi.roce.net;

import java.io.Closeable;
import java.io.IOException;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.net.StandardProtocolFamily;
import java.nio.channels.DatagramChannel;
import jdk.net.ExtendedSocketOptions;
import org.itapi.ItException;
import org.itapi.Status;
import org.itapi.roce.wire.Packet;
import org.jspecify.annotations.Nullable;

/** What the host's interfaces and routes say. Each call asks the system. */
public final class Links {
    private static final int ETHERNET_MTU = 1500;

    /** The system gave no socket, so no address is to blame. */
    static final class NoSocketException extends IOException {
        private static final long serialVersionUID = 1;

        NoSocketException(IOException cause) {
            super(cause.getMessage(), cause);
        }

        ItException explain() {
            return new ItException(
                    Status.NO_RESOURCES,
                    "Cannot open a UDP socket (%s). Close some listeners or files, or raise the limit ('ulimit -n')."
                            .formatted(getMessage()),
                    getCause());
        }
    }

    private Links() {}

    /** Returns the address that the host would send from, or throws {@link Status#UNREACHABLE}. */
    public static InetAddress sourceFor(InetAddress destination) {
        // Connecting a datagram socket asks the routing table, and sends nothing.
        try (DatagramChannel socket = open(destination)) {
            socket.connect(new InetSocketAddress(destination, Packet.UDP_PORT));
            return ((InetSocketAddress) socket.getLocalAddress()).getAddress();
        } catch (NoSocketException e) {
            throw e.explain();
        } catch (IOException | UnsupportedOperationException | IllegalArgumentException e) {
            throw new ItException(
                    Status.UNREACHABLE,
                    "This host has no route to %s (%s). Check the address and the routes."
                            .formatted(destination.getHostAddress(), e.getMessage()),
                    e);
        }
    }

    /** Returns the largest payload of a packet from a local address, or 0 if its link is too small for any. */
    public static int pathMtu(InetAddress local) {
        try {
            NetworkInterface link = of(local);
            return Packet.mtuFor(link == null || link.getMTU() <= 0 ? ETHERNET_MTU : link.getMTU());
        } catch (SocketException e) {
            return Packet.mtuFor(ETHERNET_MTU);
        }
    }

    static @Nullable NetworkInterface of(InetAddress local) throws SocketException {
        return NetworkInterface.getByInetAddress(Loopback.isIpv4(local) ? Loopback.ADDRESS : local);
    }

    static DatagramChannel open(InetAddress family) throws IOException {
        DatagramChannel socket;
        try {
            socket = DatagramChannel.open(
                    family instanceof Inet6Address ? StandardProtocolFamily.INET6 : StandardProtocolFamily.INET);
        } catch (IOException e) {
            throw new NoSocketException(e);
        }
        try {
            // First, because an interrupt closes a blocking channel.
            socket.configureBlocking(false);
            // On a socket that is not connected, this makes Linux send identification 0, which the ICRC counts on.
            return socket.setOption(ExtendedSocketOptions.IP_DONTFRAGMENT, true);
        } catch (IOException | RuntimeException e) {
            close(socket);
            throw e;
        }
    }

    static void close(@Nullable Closeable resource) {
        try {
            if (resource != null) {
                resource.close();
            }
        } catch (IOException e) {
            Station.LOG.log(System.Logger.Level.DEBUG, "A close failed", e);
        }
    }
}
