package org.itapi.runtime.handle;

import java.net.InetSocketAddress;
import java.nio.channels.SocketChannel;
import java.util.Objects;
import org.itapi.ItException;
import org.itapi.Status;

/** Builds exceptions away from the hot paths that throw them. */
public final class Errors {
    private Errors() {}

    @SuppressWarnings("AnnotateFormatMethod") // The annotation would be a dependency of every user.
    public static ItException of(Status status, String format, Object... arguments) {
        return new ItException(status, format.formatted(arguments));
    }

    /** Casts an argument to the runtime's own class, which a mock or a wrapper is not. */
    public static <T> T own(Class<T> type, Object argument) {
        if (!type.isInstance(Objects.requireNonNull(argument))) {
            throw of(
                    Status.INVALID_ARGUMENT,
                    "A %s is not the kind of handle that this call takes. Pass one that the adapter made for the purpose.",
                    argument.getClass().getName());
        }
        return type.cast(argument);
    }

    public static void requirePositive(String what, long value) {
        if (value <= 0) {
            throw of(Status.INVALID_ARGUMENT, "%s is %d. Give 1 or more.", what, value);
        }
    }

    public static void requireNotNegative(String what, long value) {
        if (value < 0) {
            throw of(Status.INVALID_ARGUMENT, "%s is %d. Give 0 or more.", what, value);
        }
    }

    public static void requireResolved(InetSocketAddress address) {
        if (address.isUnresolved()) {
            throw of(
                    Status.INVALID_ARGUMENT,
                    "The address of '%s' is unresolved, and this call looks up no names. Pass new InetSocketAddress(host, port) in place of createUnresolved. If you did, that look-up failed: give an IP address, or a name that this host knows.",
                    address.getHostString());
        }
    }

    public static void requireConnected(SocketChannel socket) {
        if (!socket.isOpen() || !socket.isConnected()) {
            throw of(
                    Status.INVALID_ARGUMENT, "The socket is closed or not connected. Connect it before converting it.");
        }
    }
}
