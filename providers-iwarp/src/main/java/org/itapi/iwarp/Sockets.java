package org.itapi.iwarp;

import java.io.Closeable;
import java.io.IOException;
import java.net.BindException;
import java.net.ConnectException;
import java.net.Inet6Address;
import java.net.InetSocketAddress;
import java.net.NoRouteToHostException;
import java.net.ProtocolFamily;
import java.net.StandardProtocolFamily;
import java.net.StandardSocketOptions;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.Locale;
import jdk.net.ExtendedSocketOptions;
import org.itapi.Failure;
import org.itapi.ItException;
import org.itapi.IwarpOptions;
import org.itapi.Status;
import org.itapi.runtime.jvm.GuardedLogger;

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

    /** Describes a failed call on a socket. The JDK gives no errno, so some causes are known only by their text. */
    static Failure failure(String attempt, Exception error) {
        String text = String.valueOf(error.getMessage()).toLowerCase(Locale.ROOT);
        String what = "Cannot %s: %s. ".formatted(attempt, error.getMessage());
        if (text.contains("denied") || text.contains("not permitted")) {
            return Failure.of(Status.PERMISSION_DENIED, what + "Use a port above 1023, and check the firewall.");
        }
        if (text.contains("in use")) {
            return Failure.of(Status.ADDRESS_IN_USE, what + "Stop what uses the port, or pick another.");
        }
        if (error instanceof BindException
                || error instanceof UnsupportedOperationException
                || error instanceof IllegalArgumentException) {
            return Failure.of(Status.ADDRESS_UNAVAILABLE, what + "Use an address of this host, in the peer's family.");
        }
        if (text.contains("timed out")) {
            return Failure.of(Status.TIMED_OUT, what + "Check the address, and that the host is up.");
        }
        if (error instanceof NoRouteToHostException || text.contains("unreachable")) {
            return Failure.of(Status.UNREACHABLE, what + "Check the address and the routes.");
        }
        if (error instanceof ConnectException) {
            return Failure.of(Status.NO_LISTENER, what + "Start a listener there, or check the port.");
        }
        if (text.contains("too many") || text.contains("memory") || text.contains("buffer space")) {
            return Failure.of(Status.NO_RESOURCES, what + "Close some connections, or raise the limit ('ulimit -n').");
        }
        return Failure.of(Status.PEER_LOST, what + "Check that the peer is running.");
    }

    static void close(Closeable closeable) {
        try {
            closeable.close();
        } catch (IOException e) {
            LOG.log(System.Logger.Level.DEBUG, "A close failed", e);
        }
    }
}
