package org.itapi.sockets;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Objects;
import javax.net.SocketFactory;
import org.itapi.sockets.core.Hub;
import org.jspecify.annotations.Nullable;

/**
 * Makes {@link RdmaSocket}s. Any thread may use it.
 *
 * <p>Manual: {@code it_sockets(3)}.
 */
public final class RdmaSocketFactory extends SocketFactory {
    private final @Nullable Hub hub;

    /**
     * Makes a factory on the default adapter, for a JDBC URL or another setting that names a class. The first socket opens
     * the adapter that {@code ITAPI_ADAPTER} names, or else the best one, and it stays open.
     */
    public RdmaSocketFactory() {
        hub = null;
    }

    RdmaSocketFactory(Hub hub) {
        this.hub = hub;
    }

    /** Returns a factory on the default adapter, for JNDI and others that call this method of the class that they are given. */
    public static SocketFactory getDefault() {
        return new RdmaSocketFactory();
    }

    @Override
    public RdmaSocket createSocket() throws IOException {
        return new RdmaSocket(new RdmaSocketImpl(hub != null ? hub : RdmaSockets.defaultHub()));
    }

    @Override
    public RdmaSocket createSocket(@Nullable String host, int port) throws IOException {
        return createSocket(InetAddress.getByName(host), port);
    }

    @Override
    public RdmaSocket createSocket(InetAddress host, int port) throws IOException {
        return createSocket(host, port, null, 0);
    }

    @Override
    public RdmaSocket createSocket(@Nullable String host, int port, @Nullable InetAddress localHost, int localPort)
            throws IOException {
        return createSocket(InetAddress.getByName(host), port, localHost, localPort);
    }

    @Override
    public RdmaSocket createSocket(InetAddress host, int port, @Nullable InetAddress localHost, int localPort)
            throws IOException {
        var remote = new InetSocketAddress(Objects.requireNonNull(host), port);
        var local = new InetSocketAddress(localHost, localPort);
        // It holds nothing until it connects, and a connect that fails closes it.
        RdmaSocket socket = createSocket();
        socket.bind(local);
        socket.connect(remote);
        return socket;
    }
}
