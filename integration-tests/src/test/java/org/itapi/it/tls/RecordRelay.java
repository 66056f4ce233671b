package org.itapi.it.tls;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.itapi.testing.Node;

/** Carries one TLS connection, keeps its records, and can change those that the client sends. */
final class RecordRelay implements AutoCloseable {
    /** Returns what goes on in place of a record, or throws to end that direction. */
    interface Edit {
        List<byte[]> apply(byte[] record) throws IOException;
    }

    final List<byte[]> fromClient = new CopyOnWriteArrayList<>();
    final List<byte[]> fromServer = new CopyOnWriteArrayList<>();
    volatile Edit edit = List::of;

    private final ServerSocket listener = new ServerSocket(0, 1, Node.LOOPBACK);
    private final List<Socket> sockets = new CopyOnWriteArrayList<>();

    RecordRelay(InetSocketAddress target) throws IOException {
        Thread.ofPlatform().daemon().start(() -> {
            try {
                Socket client = own(listener.accept());
                Socket server = own(new Socket(target.getAddress(), target.getPort()));
                Thread.ofPlatform().daemon().start(() -> carry(server, client, fromServer, List::of));
                carry(client, server, fromClient, record -> edit.apply(record));
            } catch (IOException e) {
                // The test sees a connect that fails.
            }
        });
    }

    InetSocketAddress address() {
        return (InetSocketAddress) listener.getLocalSocketAddress();
    }

    /** Returns each direction's bytes. */
    byte[] wire() {
        var all = new ByteArrayOutputStream();
        fromClient.forEach(all::writeBytes);
        fromServer.forEach(all::writeBytes);
        return all.toByteArray();
    }

    private Socket own(Socket socket) throws IOException {
        sockets.add(socket);
        socket.setTcpNoDelay(true);
        return socket;
    }

    private static void carry(Socket from, Socket to, List<byte[]> seen, Edit edit) {
        try (var _ = (AutoCloseable) to::shutdownOutput) {
            InputStream in = from.getInputStream();
            for (byte[] header = in.readNBytes(5); header.length == 5; header = in.readNBytes(5)) {
                byte[] body = in.readNBytes(ByteBuffer.wrap(header).getChar(3));
                byte[] record = ByteBuffer.allocate(5 + body.length)
                        .put(header)
                        .put(body)
                        .array();
                seen.add(record);
                for (byte[] bytes : edit.apply(record.clone())) {
                    to.getOutputStream().write(bytes);
                }
            }
        } catch (Exception e) {
            // One side has gone, or the edit has cut the stream.
        }
    }

    @Override
    public void close() throws IOException {
        listener.close();
        for (Socket socket : sockets) {
            socket.close();
        }
    }
}
