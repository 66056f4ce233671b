package org.itapi.sockets;

import java.util.Objects;
import org.itapi.ConnectOptions;
import org.itapi.EndpointOptions;
import org.itapi.ListenOptions;
import org.itapi.sockets.core.Settings;

/**
 * The settings of all sockets and channels of one {@link RdmaSockets}. Immutable.
 *
 * <p>Manual: {@code it_sockets(3)}.
 */
public final class RdmaSocketOptions {
    private static final RdmaSocketOptions DEFAULTS = new RdmaSocketOptions(Settings.DEFAULTS);

    final Settings settings;

    private RdmaSocketOptions(Settings settings) {
        this.settings = settings;
    }

    /** Returns the defaults. */
    public static RdmaSocketOptions defaults() {
        return DEFAULTS;
    }

    /**
     * Sets each endpoint's options, such as timeouts and iWARP's. The queue depths and the gather limit are replaced.
     *
     * @throws IllegalArgumentException if they name a dispatcher, a shared queue or half close
     */
    public RdmaSocketOptions withEndpoint(EndpointOptions options) {
        require(
                options.receiveDispatcher().isEmpty()
                        && options.sharedReceiveQueue().isEmpty()
                        && !options.halfClose(),
                "A socket has its own queues and half close. Leave those out of the endpoint options.");
        return with(options, connect(), listen(), receiveBuffer(), memoryLimit());
    }

    /** Returns each endpoint's options. */
    public EndpointOptions endpoint() {
        return settings.endpoint();
    }

    /**
     * Sets each connect's options. A socket's own timeout and local address win over these.
     *
     * @throws IllegalArgumentException if they have private data or a three-way handshake
     */
    public RdmaSocketOptions withConnect(ConnectOptions options) {
        require(
                options.privateData().length == 0 && !options.threeWay(),
                "A socket has its own private data and handshake. Leave those out of the connect options.");
        return with(endpoint(), options, listen(), receiveBuffer(), memoryLimit());
    }

    /** Returns each connect's options. */
    public ConnectOptions connect() {
        return settings.connect();
    }

    /** Sets each listener's options. */
    public RdmaSocketOptions withListen(ListenOptions options) {
        return with(endpoint(), connect(), Objects.requireNonNull(options), receiveBuffer(), memoryLimit());
    }

    /** Returns each listener's options. */
    public ListenOptions listen() {
        return settings.listen();
    }

    /** Sets how many bytes a connection's receive buffers may grow to, as {@code SO_RCVBUF} does. The default is 4 MiB. */
    public RdmaSocketOptions withReceiveBuffer(int bytes) {
        require(bytes > 0, "The receive buffer is " + bytes + " bytes. Give 1 or more.");
        return with(endpoint(), connect(), listen(), bytes, memoryLimit());
    }

    /** Returns how many bytes a connection's receive buffers may grow to. */
    public int receiveBuffer() {
        return settings.receiveBuffer();
    }

    /**
     * Sets how many bytes the buffers of all connections may grow by. Past that they go on, more slowly, with the few KiB that
     * each has for itself. The default is 1 GiB.
     */
    public RdmaSocketOptions withMemoryLimit(long bytes) {
        require(bytes >= 0, "The memory limit is " + bytes + " bytes. Give 0 or more.");
        return with(endpoint(), connect(), listen(), receiveBuffer(), bytes);
    }

    /** Returns how many bytes the buffers of all connections may grow by. */
    public long memoryLimit() {
        return settings.memoryLimit();
    }

    private static RdmaSocketOptions with(
            EndpointOptions endpoint, ConnectOptions connect, ListenOptions listen, int buffer, long limit) {
        return new RdmaSocketOptions(new Settings(endpoint, connect, listen, buffer, limit));
    }

    private static void require(boolean condition, String otherwise) {
        if (!condition) {
            throw new IllegalArgumentException(otherwise);
        }
    }
}
