package org.itapi.it.chaos;

import java.io.IOException;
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
            Thread.startVirtualThread(() -> copy(sockets.getFirst(), sockets.getLast()));
            copy(sockets.getLast(), sockets.getFirst());
        });
    }

    InetSocketAddress address() {
        return (InetSocketAddress) entrance.getLocalSocketAddress();
    }

    @Override
    public void close() throws IOException {
        entrance.close();
        for (Socket socket : sockets) {
            socket.close();
        }
    }

    private static long copy(Socket from, Socket to) {
        try {
            return from.getInputStream().transferTo(to.getOutputStream());
        } catch (IOException reset) {
            return -1;
        }
    }
}
