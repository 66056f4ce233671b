package org.itapi.iwarp;

import java.io.Closeable;
import java.io.IOException;
import java.net.Inet6Address;
import java.net.InetSocketAddress;
import java.net.ProtocolFamily;
import java.net.StandardProtocolFamily;
import java.net.StandardSocketOptions;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import jdk.net.ExtendedSocketOptions;
import org.itapi.Failure;
import org.itapi.ItException;
import org.itapi.IwarpOptions;
import org.itapi.Status;
import org.itapi.runtime.jvm.GuardedLogger;
import org.itapi.runtime.jvm.SocketErrors;

/** Socket options, and what socket errors mean. */
final class Sockets {
    static final System.Logger LOG = new GuardedLogger("org.itapi.iwarp");

    /** The most seconds that Linux takes for a keep-alive setting. */
    private static final int MAX_KEEP_ALIVE = 32767;

    private Sockets() {}

    static ProtocolFamily family(InetSocketAddress address) {
        return address.getAddress() instanceof Inet6Address
                ? StandardProtocolFamily.INET6
                : StandardProtocolFamily.INET;
    }

    /** Applies an endpoint's settings. Keep-alive finds a host that vanishes while nothing is in flight. */
    static void configure(SocketChannel socket, IwarpOptions options, Duration peerTimeout) throws IOException {
        socket.setOption(StandardSocketOptions.TCP_NODELAY, options.noDelay());
        if (options.sendBufferSize() > 0) {
            socket.setOption(StandardSocketOptions.SO_SNDBUF, options.sendBufferSize());
        }
        if (options.receiveBufferSize() > 0) {
            socket.setOption(StandardSocketOptions.SO_RCVBUF, options.receiveBufferSize());
        }
        socket.setOption(StandardSocketOptions.SO_KEEPALIVE, true);
        if (socket.supportedOptions().contains(ExtendedSocketOptions.TCP_KEEPIDLE)) {
            // The kernel's timers may run an eighth late.
            int seconds = Math.clamp(peerTimeout.minus(peerTimeout.dividedBy(8)).toSeconds(), 2, MAX_KEEP_ALIVE);
            int interval = Math.max(1, seconds / 6);
            int probes = Math.min(3, seconds / 2);
            socket.setOption(ExtendedSocketOptions.TCP_KEEPIDLE, seconds - probes * interval);
            socket.setOption(ExtendedSocketOptions.TCP_KEEPINTERVAL, interval);
            socket.setOption(ExtendedSocketOptions.TCP_KEEPCOUNT, probes);
        }
    }

    /** Checks an application's socket before it is taken over, and returns its local address. */
    static InetSocketAddress requireConnected(SocketChannel socket) {
        try {
            if (socket.isConnected() && socket.getLocalAddress() instanceof InetSocketAddress address) {
                return address;
            }
        } catch (IOException e) {
            LOG.log(System.Logger.Level.DEBUG, "The socket to convert has closed", e);
        }
        throw new ItException(
                Status.INVALID_ARGUMENT, "Only an open, connected TCP socket can be converted. Connect it first.");
    }

    /** Describes a failed call on a socket, given the status that the call's failure most likely means. */
    static Failure failure(String attempt, Exception error, Status likely) {
        Status status =
                error instanceof IOException ? SocketErrors.statusOf(error, likely) : Status.ADDRESS_UNAVAILABLE;
        String remedy = switch (status) {
            case PERMISSION_DENIED -> "Use a port above 1023, and check the firewall.";
            case ADDRESS_IN_USE -> "Stop what uses the port, or pick another.";
            case ADDRESS_UNAVAILABLE -> "Use an address of this host, in the peer's family.";
            case TIMED_OUT -> "Check the address, and that the host is up.";
            case UNREACHABLE -> "Check the address, the routes and the firewall.";
            case NO_LISTENER ->
                "Start a listener there, or check the port. If it is on an iWARP card, stop iwpmd on its host.";
            case NO_RESOURCES -> "Close some connections, or raise the limit ('ulimit -n').";
            default -> "Check that the peer is running.";
        };
        return Failure.of(status, "Cannot %s: %s. %s".formatted(attempt, error.getMessage(), remedy));
    }

    static void close(Closeable closeable) {
        try {
            closeable.close();
        } catch (IOException e) {
            LOG.log(System.Logger.Level.DEBUG, "A close failed", e);
        }
    }
}
