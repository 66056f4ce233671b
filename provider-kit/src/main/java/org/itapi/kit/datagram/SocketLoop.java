package org.itapi.kit.datagram;

import java.io.IOException;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardProtocolFamily;
import java.nio.channels.DatagramChannel;
import java.nio.channels.SelectableChannel;
import java.nio.channels.SelectionKey;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import org.itapi.ItException;
import org.itapi.Status;
import org.itapi.kit.ProgressThread;
import org.itapi.kit.nio.SelectorReactor;
import org.itapi.runtime.jvm.Daemons;
import org.itapi.runtime.jvm.GuardedLogger;
import org.itapi.runtime.jvm.SocketErrors;

/** The thread that sleeps on an adapter's UDP sockets, and the making and closing of those. */
final class SocketLoop {
    static final System.Logger LOG = new GuardedLogger("org.itapi.kit.datagram");
    /** Packets taken from one socket at a time, so that a flood on it starves no other. */
    static final int BATCH = 32;

    /** Sets options on a new socket, and binds or connects it. */
    interface SetUp {
        void apply(DatagramChannel socket) throws IOException;
    }

    final ProgressThread thread;
    private final SelectorReactor reactor = new SelectorReactor();

    SocketLoop(String name) {
        thread = new ProgressThread(name, reactor, () -> {});
    }

    /** Opens a non-blocking socket in an address's family. It wakes nobody until {@link #want}. */
    SelectionKey open(InetAddress family, String attempt, Status otherwise, SetUp setUp) {
        DatagramChannel socket = null;
        try {
            socket = DatagramChannel.open(
                    family instanceof Inet6Address ? StandardProtocolFamily.INET6 : StandardProtocolFamily.INET);
            // First, because an interrupt closes a blocking channel.
            socket.configureBlocking(false);
            setUp.apply(socket);
            return reactor.register(socket, () -> {});
        } catch (IOException | IllegalArgumentException | UnsupportedOperationException e) {
            if (socket != null) {
                close(socket);
            }
            throw error(attempt, e, socket == null && e instanceof IOException ? Status.NO_RESOURCES : otherwise);
        }
    }

    static DatagramChannel socket(SelectionKey key) {
        return (DatagramChannel) key.channel();
    }

    static InetSocketAddress localAddress(SelectionKey key) {
        return (InetSocketAddress) socket(key).socket().getLocalSocketAddress();
    }

    /** Says what the thread runs the key's attachment for. A repeat costs nothing. */
    void want(SelectionKey key, int operations) {
        reactor.want(key, operations);
    }

    /** Closes a socket. The system frees its port only once the selector has let go of it, a moment later. */
    void close(SelectableChannel socket) {
        try {
            socket.close();
        } catch (IOException e) {
            LOG.log(System.Logger.Level.DEBUG, "A close failed", e);
        }
        reactor.wakeUp();
    }

    /** Waits a bounded time until the ports of closed sockets are free. */
    void awaitClosed() {
        var done = new CountDownLatch(1);
        thread.execute(() -> {
            reactor.await(0);
            done.countDown();
        });
        var _ = Daemons.awaitEnd(done, Duration.ofSeconds(5));
    }

    static ItException error(String attempt, Exception cause, Status otherwise) {
        Status status = SocketErrors.statusOf(cause, otherwise);
        String remedy = switch (status) {
            case ADDRESS_IN_USE -> "Stop what uses the UDP port, or pick another.";
            case PERMISSION_DENIED -> "Use a port above 1023 and no broadcast address, and check the firewall.";
            case NO_RESOURCES -> "Close some endpoints or groups, or raise the limit ('ulimit -n').";
            default -> "Check the address, its family and the routes.";
        };
        return new ItException(status, "Cannot %s (%s). %s".formatted(attempt, cause, remedy), cause);
    }
}
