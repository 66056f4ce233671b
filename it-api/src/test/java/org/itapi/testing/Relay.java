package org.itapi.testing;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** Carries one TCP connection to a server on this host, and lets a test watch or change each direction. */
public final class Relay implements AutoCloseable {
    /** Moves one direction's bytes. When it returns or throws, the receiver sees the end of the stream. */
    public interface Carrier {
        void carry(InputStream in, OutputStream out) throws IOException;
    }

    public static final Carrier UNCHANGED = InputStream::transferTo;

    private final ServerSocket entrance;
    private final List<Socket> sockets = new CopyOnWriteArrayList<>();
    private volatile boolean closed;

    public Relay(InetSocketAddress server, Carrier toServer, Carrier toClient) throws IOException {
        entrance = new ServerSocket(0, 1, server.getAddress());
        entrance.setSoTimeout((int) Node.WAIT.toMillis());
        Thread.startVirtualThread(() -> serve(server, toServer, toClient));
    }

    public InetSocketAddress address() {
        return (InetSocketAddress) entrance.getLocalSocketAddress();
    }

    private void serve(InetSocketAddress address, Carrier toServer, Carrier toClient) {
        try (entrance;
                Socket client = own(entrance.accept());
                Socket server = own(new Socket(address.getAddress(), address.getPort()))) {
            Thread back = Thread.startVirtualThread(() -> carry(server, client, toClient));
            carry(client, server, toServer);
            back.join();
        } catch (IOException | InterruptedException e) {
            // The test sees a connect that fails.
        }
    }

    private Socket own(Socket socket) throws IOException {
        sockets.add(socket);
        socket.setTcpNoDelay(true);
        return socket;
    }

    private void carry(Socket from, Socket to, Carrier carrier) {
        try {
            try {
                carrier.carry(from.getInputStream(), to.getOutputStream());
            } finally {
                if (!closed) {
                    to.shutdownOutput();
                }
            }
        } catch (IOException e) {
            // One side has gone, or the carrier has cut the stream.
        }
    }

    /** Resets both ends, as a firewall would. */
    public void reset() throws IOException {
        for (Socket socket : sockets) {
            socket.setSoLinger(true, 0);
        }
        close();
    }

    @Override
    public void close() throws IOException {
        closed = true;
        entrance.close();
        for (Socket socket : sockets) {
            socket.close();
        }
    }
}
