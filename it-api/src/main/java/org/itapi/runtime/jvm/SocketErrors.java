package org.itapi.runtime.jvm;

import java.io.IOException;
import java.net.BindException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardProtocolFamily;
import java.nio.channels.DatagramChannel;
import java.nio.channels.SocketChannel;
import org.itapi.Status;
import org.jspecify.annotations.Nullable;

/**
 * Finds the cause of a failed bind, connect or send. The JDK hides errno, folds several values into one exception class,
 * and leaves the C library's text, which is in the user's language. So each such error is provoked once, on sockets of
 * our own, to learn its text. Any thread may call it.
 */
public final class SocketErrors {
    private static final Sample IN_USE = new Sample(BindException.class, () -> {
        try (var first = udp().bind(null);
                var second = udp()) {
            second.bind(first.getLocalAddress());
        }
    });

    /** A connect to a broadcast address needs an option. It sends nothing. */
    private static final Sample DENIED = new Sample(BindException.class, () -> {
        try (var socket = udp()) {
            socket.connect(new InetSocketAddress(InetAddress.ofLiteral("127.255.255.255"), 9));
        }
    });

    private static final Sample REFUSED = new Sample(ConnectException.class, () -> {
        try (var deaf = SocketChannel.open(StandardProtocolFamily.INET);
                var caller = SocketChannel.open(StandardProtocolFamily.INET)) {
            caller.configureBlocking(false);
            caller.connect(deaf.bind(new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 0))
                    .getLocalAddress());
            caller.finishConnect();
        }
    });

    private SocketErrors() {}

    /** Returns the status for an error, or {@code otherwise} if its class says nothing. */
    public static Status statusOf(Exception error, Status otherwise) {
        return switch (error) {
            case BindException _ when IN_USE.matches(error) -> Status.ADDRESS_IN_USE;
            case BindException _ when DENIED.matches(error) -> Status.PERMISSION_DENIED;
            case BindException _ -> Status.ADDRESS_UNAVAILABLE;
            case ConnectException _ ->
                REFUSED.text() == null || REFUSED.matches(error) ? Status.NO_LISTENER : Status.TIMED_OUT;
            default -> otherwise;
        };
    }

    private static DatagramChannel udp() throws IOException {
        DatagramChannel socket = DatagramChannel.open(StandardProtocolFamily.INET);
        // An interrupt closes a blocking channel.
        socket.configureBlocking(false);
        return socket;
    }

    private interface Provocation {
        void run() throws IOException;
    }

    private static final class Sample {
        private final Class<? extends IOException> type;
        private final Provocation provocation;
        private volatile @Nullable String text;

        Sample(Class<? extends IOException> type, Provocation provocation) {
            this.type = type;
            this.provocation = provocation;
        }

        boolean matches(Exception error) {
            return textOf(error).equals(text());
        }

        /** Returns null if the error cannot be provoked now. */
        @Nullable
        String text() {
            if (text == null) {
                try {
                    provocation.run();
                } catch (IOException | UnsupportedOperationException e) {
                    text = type.isInstance(e) ? textOf(e) : null;
                }
            }
            return text;
        }

        /** Leaves out the call or the address that the JDK may add. */
        private static String textOf(Exception error) {
            return String.valueOf(error.getMessage()).split(": ", 2)[0];
        }
    }
}
