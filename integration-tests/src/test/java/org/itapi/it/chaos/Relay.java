package org.itapi.it.chaos;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.itapi.testing.Node;

/** Carries one TCP connection to a server, until it resets both of its ends as a firewall would. */
final class Relay implements AutoCloseable {
    private final ServerSocket entrance = new ServerSocket(0, 1, Node.LOOPBACK);
    private final List<Socket> sockets = new CopyOnWriteArrayList<>();

    private final ByteArrayOutputStream toServer = new ByteArrayOutputStream();

    Relay(InetSocketAddress server) throws IOException {
        Thread.startVirtualThread(() -> {
            try (entrance) {
                sockets.add(entrance.accept());
                sockets.add(new Socket(server.getAddress(), server.getPort()));
                for (Socket socket : sockets) {
                    socket.setTcpNoDelay(true);
                    socket.setSoLinger(true, 0);
                }
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
            Thread.startVirtualThread(() -> copy(sockets.getFirst(), sockets.getLast(), toServer));
            copy(sockets.getLast(), sockets.getFirst(), OutputStream.nullOutputStream());
        });
    }

    InetSocketAddress address() {
        return (InetSocketAddress) entrance.getLocalSocketAddress();
    }

    /** Returns all that the client has sent. */
    byte[] toServer() {
        return toServer.toByteArray();
    }

    @Override
    public void close() throws IOException {
        entrance.close();
        for (Socket socket : sockets) {
            socket.close();
        }
    }

    private static void copy(Socket from, Socket to, OutputStream record) {
        var bytes = new byte[16 << 10];
        try {
            for (int count; (count = from.getInputStream().read(bytes)) > 0; ) {
                record.write(bytes, 0, count);
                to.getOutputStream().write(bytes, 0, count);
            }
        } catch (IOException reset) {
            // The test has ended the connection.
        }
    }
}
