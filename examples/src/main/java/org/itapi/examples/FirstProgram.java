package org.itapi.examples;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import org.itapi.Access;
import org.itapi.InterfaceAdapter;
import org.itapi.LocalBuffer;
import org.itapi.PostFlags;
import org.itapi.RemoteBuffer;

/** The tutorial's program: both ends of a connection, in one thread. Argument: ADAPTER, by default iwarp. */
public final class FirstProgram {
    private FirstProgram() {}

    public static void main(String[] args) {
        var timeout = Duration.ofSeconds(30);
        try (var adapter = InterfaceAdapter.open(args.length > 0 ? args[0] : "iwarp")) {
            var requests = adapter.createRequestDispatcher(1);
            var listener = adapter.listen(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), requests);

            // Each side has a zone, memory, dispatchers and an endpoint.
            var serverZone = adapter.createProtectionZone();
            var serverMemory = serverZone.allocate(4096, Access.REMOTE_WRITE, Access.REMOTE_READ);
            var serverCompletions = adapter.createCompletionDispatcher(16);
            var server = serverZone.createEndpoint(serverCompletions, adapter.createConnectionDispatcher(1));

            var zone = adapter.createProtectionZone();
            // An iWARP card fills the sink of a Read as it would that of a Write.
            var memory = zone.allocate(4096, Access.REMOTE_WRITE);
            var completions = adapter.createCompletionDispatcher(16);
            var connections = adapter.createConnectionDispatcher(1);
            var client = zone.createEndpoint(completions, connections);

            // Connect. The server hands out the key to its memory as private data.
            server.postReceive(LocalBuffer.EMPTY, 1);
            client.connect(listener.address());
            requests.take(timeout).accept(server, serverMemory.remoteBuffer().toBytes());
            var target =
                    RemoteBuffer.fromBytes(connections.take(timeout).orThrow().privateData());

            // Write, and then say so: a Send arrives after earlier Writes are in place.
            memory.segment().setString(0, "hello");
            client.postWrite(memory.slice(0, 6), target, 2, PostFlags.UNSIGNALLED);
            client.postSend(LocalBuffer.EMPTY, 3);
            completions.take(timeout).orThrow();
            serverCompletions.take(timeout).orThrow();
            System.out.println("The server got: " + serverMemory.segment().getString(0));

            // Read. The server's code takes no part.
            serverMemory.segment().setString(64, "world");
            client.postRead(memory.slice(64, 6), target.slice(64, 6), 4);
            completions.take(timeout).orThrow();
            System.out.println("The client read: " + memory.segment().getString(64));
        }
    }
}
