package org.itapi.sockets;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketException;
import javax.net.ServerSocketFactory;
import org.itapi.InterfaceAdapter;
import org.itapi.ItException;
import org.itapi.sockets.core.Hub;
import org.itapi.sockets.core.Hubs;
import org.jspecify.annotations.Nullable;

/**
 * Makes sockets and channels on one adapter. Any thread may use it.
 *
 * {@snippet :
 * try (var adapter = InterfaceAdapter.open("shm"); var rdma = RdmaSockets.on(adapter)) {
 *     ServerSocket server = rdma.serverSocketFactory().createServerSocket(0, 50, loopback);
 *     Socket socket = rdma.socketFactory().createSocket(loopback, server.getLocalPort());
 * }
 * }
 *
 * <p>Manual: {@code it_sockets(3)}.
 */
public final class RdmaSockets implements AutoCloseable {
    private static @Nullable Hub defaultHub;

    final Hub hub;

    private RdmaSockets(Hub hub) {
        this.hub = hub;
        Hubs.enter(this, hub);
    }

    /** Returns sockets on an adapter, which stays the caller's to close, after this. */
    public static RdmaSockets on(InterfaceAdapter adapter) {
        return on(adapter, RdmaSocketOptions.defaults());
    }

    /** Returns sockets on an adapter, with options. */
    public static RdmaSockets on(InterfaceAdapter adapter, RdmaSocketOptions options) {
        return new RdmaSockets(new Hub(adapter, options.settings));
    }

    /** Returns the factory of sockets. Each that it makes is an {@link RdmaSocket}. */
    public RdmaSocketFactory socketFactory() {
        return new RdmaSocketFactory(hub);
    }

    /** Returns the factory of server sockets. Each socket that they accept is an {@link RdmaSocket}. */
    public ServerSocketFactory serverSocketFactory() {
        return new RdmaServerSocket.Factory(hub);
    }

    /** Starts to connect a non-blocking channel; see {@link RdmaChannel#finishConnect()}. */
    public RdmaChannel connect(InetSocketAddress address) throws IOException {
        return new RdmaChannel(
                hub.connect(Addresses.toConnect(address), hub.settings().connect(), null));
    }

    /**
     * Listens for non-blocking channels. Port 0 picks a free port.
     *
     * @param backlog how many peers may be connected and not yet accepted; 50 if it is less than 1
     */
    public RdmaServerChannel listen(InetSocketAddress address, int backlog) throws IOException {
        return new RdmaServerChannel(hub.listen(Addresses.resolved(address), backlog < 1 ? 50 : backlog));
    }

    /** Closes all that was made from this, and waits up to 10 seconds for the last bytes written to leave. */
    @Override
    public void close() {
        hub.close();
    }

    /** Returns the sockets on the default adapter, which is opened at the first use and stays open. */
    static synchronized Hub defaultHub() throws SocketException {
        if (defaultHub == null) {
            try {
                defaultHub = on(InterfaceAdapter.open()).hub;
            } catch (ItException e) {
                throw new SocketException(e.getMessage(), e);
            }
        }
        return defaultHub;
    }
}
