package org.itapi.examples;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.itapi.Access;
import org.itapi.Capability;
import org.itapi.ConnectOptions;
import org.itapi.InterfaceAdapter;
import org.itapi.ListenOptions;
import org.itapi.LocalBuffer;
import org.itapi.RemoteBuffer;

/**
 * Speaks a line of text over TCP, then turns the same socket into an RDMA endpoint, as iSER does after its login. Both
 * ends run in this program. The one argument names an adapter with {@link Capability#SOCKET_CONVERSION}; the default is
 * {@code iwarp}.
 */
public final class SocketConversion {
    private static final Duration TIMEOUT = Duration.ofSeconds(30);

    private SocketConversion() {}

    /** Runs the server and the client. */
    public static void main(String[] args) throws Exception {
        String name = args.length > 0 ? args[0] : "iwarp";
        try (var threads = Executors.newVirtualThreadPerTaskExecutor();
                var listener =
                        ServerSocketChannel.open().bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
                var socket = SocketChannel.open(listener.getLocalAddress())) {
            Future<String> server = threads.submit(() -> serve(name, listener.accept()));
            write(name, socket);
            System.out.println("Written by RDMA: " + server.get());
        }
    }

    private static String serve(String name, SocketChannel socket) throws IOException {
        try (socket;
                var adapter = InterfaceAdapter.open(name)) {
            System.out.println("The client said: " + readLine(socket));
            // This line is the agreement that no more text follows, either way.
            writeLine(socket, "OK");

            var zone = adapter.createProtectionZone();
            var requests = adapter.createRequestDispatcher(1);
            var connections = adapter.createConnectionDispatcher(4);
            var completions = adapter.createCompletionDispatcher(4);
            var memory = zone.allocate(4096, Access.REMOTE_WRITE);
            var endpoint = zone.createEndpoint(completions, connections);
            endpoint.postReceive(LocalBuffer.EMPTY, 1);

            adapter.listen(socket, requests, ListenOptions.defaults());
            requests.take(TIMEOUT).accept(endpoint, memory.remoteBuffer().toBytes());
            completions.take(TIMEOUT).orThrow();
            return memory.segment().getString(0);
        }
    }

    private static void write(String name, SocketChannel socket) throws IOException {
        try (var adapter = InterfaceAdapter.open(name)) {
            writeLine(socket, "UPGRADE");
            System.out.println("The server said: " + readLine(socket));

            var zone = adapter.createProtectionZone();
            var connections = adapter.createConnectionDispatcher(4);
            var completions = adapter.createCompletionDispatcher(4);
            var memory = zone.allocate(4096);
            var endpoint = zone.createEndpoint(completions, connections);

            endpoint.convert(socket, ConnectOptions.defaults());
            // ACCEPT_ARRIVED: posting may begin, and the first message out establishes the connection.
            var target =
                    RemoteBuffer.fromBytes(connections.take(TIMEOUT).orThrow().privateData());
            memory.segment().setString(0, "hello");
            endpoint.postWrite(memory.slice(0, 6), target, 1);
            endpoint.postSend(LocalBuffer.EMPTY, 2);
            completions.take(TIMEOUT).orThrow();
            completions.take(TIMEOUT).orThrow();
        }
    }

    private static void writeLine(SocketChannel socket, String line) throws IOException {
        socket.write(StandardCharsets.US_ASCII.encode(line + "\n"));
    }

    /** Reads a byte at a time: a buffered reader could swallow the start of the peer's MPA frame. */
    private static String readLine(SocketChannel socket) throws IOException {
        var line = new StringBuilder();
        var next = ByteBuffer.allocate(1);
        while (line.length() < 80 && socket.read(next.clear()) > 0 && next.get(0) != '\n') {
            line.append((char) next.get(0));
        }
        return line.toString();
    }
}
