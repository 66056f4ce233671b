package org.itapi.netty;

import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketAddress;
import org.itapi.sockets.RdmaSockets;

/** Joins one RDMA connection to a TCP server on loopback, for those of Netty's tests that bring their own peer. */
final class TcpRelay {
    private TcpRelay() {}

    /** Returns the address at which an RDMA client reaches the server. */
    static SocketAddress to(InetSocketAddress server, RdmaSockets sockets) throws IOException {
        InetAddress loopback = InetAddress.getLoopbackAddress();
        InetAddress host = server.getAddress().isAnyLocalAddress() ? loopback : server.getAddress();
        assertTrue(host.isLoopbackAddress(), server::toString);
        ServerSocket listener = sockets.serverSocketFactory().createServerSocket(0, 1, loopback);
        Thread.ofVirtual().start(() -> {
            try (listener;
                    Socket rdma = listener.accept();
                    var tcp = new Socket(host, server.getPort())) {
                Thread back = Thread.ofVirtual().start(() -> pump(tcp, rdma));
                pump(rdma, tcp);
                back.join();
            } catch (IOException | InterruptedException e) {
                // The channel under test sees its connection end.
            }
        });
        return listener.getLocalSocketAddress();
    }

    private static void pump(Socket from, Socket to) {
        try {
            from.getInputStream().transferTo(to.getOutputStream());
            to.shutdownOutput();
        } catch (IOException e) {
            // One end has gone, which the other direction finds out too.
        }
    }
}
