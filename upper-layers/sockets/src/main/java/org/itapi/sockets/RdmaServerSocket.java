package org.itapi.sockets;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketException;
import javax.net.ServerSocketFactory;
import org.itapi.sockets.core.Hub;
import org.jspecify.annotations.Nullable;

/** A server socket that accepts {@link RdmaSocket}s. */
final class RdmaServerSocket extends ServerSocket {
    static final class Factory extends ServerSocketFactory {
        private final Hub hub;

        Factory(Hub hub) {
            this.hub = hub;
        }

        @Override
        public ServerSocket createServerSocket() {
            return new RdmaServerSocket(hub);
        }

        @Override
        public ServerSocket createServerSocket(int port) throws IOException {
            return createServerSocket(port, 0);
        }

        @Override
        public ServerSocket createServerSocket(int port, int backlog) throws IOException {
            return createServerSocket(port, backlog, null);
        }

        @Override
        public ServerSocket createServerSocket(int port, int backlog, @Nullable InetAddress address)
                throws IOException {
            ServerSocket socket = createServerSocket();
            socket.bind(new InetSocketAddress(address, port), backlog);
            return socket;
        }
    }

    private final Hub hub;

    private RdmaServerSocket(Hub hub) {
        super(new RdmaSocketImpl(hub, SocketOptionValues.OF_SERVER));
        this.hub = hub;
    }

    @Override
    public Socket accept() throws IOException {
        if (isClosed()) {
            throw new SocketException("Socket is closed");
        }
        if (!isBound()) {
            throw new SocketException("Socket is not bound yet");
        }
        var socket = new RdmaSocket(new RdmaSocketImpl(hub));
        implAccept(socket);
        return socket;
    }
}
