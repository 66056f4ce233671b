package org.itapi.bench.load;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import javax.net.ServerSocketFactory;
import javax.net.SocketFactory;
import org.itapi.InterfaceAdapter;
import org.itapi.sockets.RdmaSockets;

/** Blocking streams on an adapter, or on the JDK's {@code tcp} or {@code unix} sockets. They last as long as the process. */
interface StreamEnds {
    record End(InputStream in, OutputStream out) {}

    interface Listener {
        End accept() throws IOException;
    }

    record Listening(String address, Listener listener) {}

    Listening listen() throws IOException;

    End connect(String address) throws IOException;

    static StreamEnds on(String transport) {
        if (transport.equals("unix")) {
            return new Unix();
        }
        if (transport.equals("tcp")) {
            return new Sockets(SocketFactory.getDefault(), ServerSocketFactory.getDefault());
        }
        RdmaSockets rdma = RdmaSockets.on(InterfaceAdapter.open(transport));
        return new Sockets(rdma.socketFactory(), rdma.serverSocketFactory());
    }

    record Sockets(SocketFactory sockets, ServerSocketFactory servers) implements StreamEnds {
        @Override
        public Listening listen() throws IOException {
            ServerSocket server = servers.createServerSocket(0, 50, InetAddress.getLoopbackAddress());
            return new Listening(String.valueOf(server.getLocalPort()), () -> end(server.accept()));
        }

        @Override
        public End connect(String port) throws IOException {
            return end(sockets.createSocket(InetAddress.getLoopbackAddress(), Integer.parseInt(port)));
        }

        private static End end(Socket socket) throws IOException {
            socket.setTcpNoDelay(true);
            return new End(socket.getInputStream(), socket.getOutputStream());
        }
    }

    /** The JDK has no {@code Socket} for these, so the streams are those of a blocking channel. One peer may connect. */
    record Unix() implements StreamEnds {
        @Override
        public Listening listen() throws IOException {
            var server = ServerSocketChannel.open(StandardProtocolFamily.UNIX).bind(null);
            var path = ((UnixDomainSocketAddress) server.getLocalAddress()).getPath();
            return new Listening(path.toString(), () -> {
                SocketChannel accepted = server.accept();
                Files.delete(path);
                return end(accepted);
            });
        }

        @Override
        public End connect(String path) throws IOException {
            return end(SocketChannel.open(UnixDomainSocketAddress.of(path)));
        }

        private static End end(SocketChannel channel) {
            return new End(Channels.newInputStream(channel), Channels.newOutputStream(channel));
        }
    }
}
