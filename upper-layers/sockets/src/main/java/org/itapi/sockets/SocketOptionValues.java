package org.itapi.sockets;

import static java.net.StandardSocketOptions.IP_TOS;
import static java.net.StandardSocketOptions.SO_KEEPALIVE;
import static java.net.StandardSocketOptions.SO_LINGER;
import static java.net.StandardSocketOptions.SO_RCVBUF;
import static java.net.StandardSocketOptions.SO_REUSEADDR;
import static java.net.StandardSocketOptions.SO_SNDBUF;
import static java.net.StandardSocketOptions.TCP_NODELAY;

import java.net.SocketException;
import java.net.SocketOption;
import java.net.SocketOptions;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** A socket's standard options. Those that mean nothing here are kept all the same, since libraries set them unasked. */
final class SocketOptionValues {
    static final Set<SocketOption<?>> OF_SOCKET =
            Set.of(SO_RCVBUF, SO_SNDBUF, SO_LINGER, SO_KEEPALIVE, SO_REUSEADDR, TCP_NODELAY, IP_TOS);
    static final Set<SocketOption<?>> OF_SERVER = Set.of(SO_RCVBUF, SO_REUSEADDR, IP_TOS);

    private static final Map<SocketOption<?>, Object> DEFAULTS = Map.of(
            SO_SNDBUF,
            512 << 10,
            SO_LINGER,
            -1,
            SO_KEEPALIVE,
            false,
            SO_REUSEADDR,
            false,
            TCP_NODELAY,
            true,
            IP_TOS,
            0);

    final Set<SocketOption<?>> supported;
    private final Map<SocketOption<?>, Object> values = new ConcurrentHashMap<>(1);

    SocketOptionValues(Set<SocketOption<?>> supported, int receiveBuffer) {
        this.supported = supported;
        values.put(SO_RCVBUF, receiveBuffer);
    }

    /** Returns the option that has a number of {@link SocketOptions}. */
    static SocketOption<?> withId(int id) throws SocketException {
        return switch (id) {
            case SocketOptions.SO_RCVBUF -> SO_RCVBUF;
            case SocketOptions.SO_SNDBUF -> SO_SNDBUF;
            case SocketOptions.SO_LINGER -> SO_LINGER;
            case SocketOptions.SO_KEEPALIVE -> SO_KEEPALIVE;
            case SocketOptions.SO_REUSEADDR -> SO_REUSEADDR;
            case SocketOptions.TCP_NODELAY -> TCP_NODELAY;
            case SocketOptions.IP_TOS -> IP_TOS;
            default -> throw new SocketException("Unknown option " + id);
        };
    }

    <T> T get(SocketOption<T> option) {
        requireSupported(option);
        return option.type().cast(Objects.requireNonNull(values.getOrDefault(option, DEFAULTS.get(option))));
    }

    void set(SocketOption<?> option, Object value) {
        requireSupported(option);
        if (!option.type().isInstance(value)
                || (value instanceof Integer number
                        && ((number < 0 && !option.equals(SO_LINGER)) || (number > 255 && option.equals(IP_TOS))))) {
            throw new IllegalArgumentException("Invalid value '" + value + "' for " + option);
        }
        values.put(option, value);
    }

    private void requireSupported(SocketOption<?> option) {
        if (!supported.contains(option)) {
            throw new UnsupportedOperationException("'" + option + "' not supported");
        }
    }
}
