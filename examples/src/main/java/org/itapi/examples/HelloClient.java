package org.itapi.examples;

import java.net.InetSocketAddress;
import java.time.Duration;
import org.itapi.InterfaceAdapter;
import org.itapi.LocalBuffer;
import org.itapi.RemoteBuffer;

/** Writes a word into the memory of a {@link HelloServer}, and tells it so. Arguments: ADAPTER HOST PORT. */
public final class HelloClient {
    private HelloClient() {}

    public static void main(String[] args) {
        if (args.length != 3) {
            System.err.println("Usage: HelloClient ADAPTER HOST PORT, such as: shm 127.0.0.1 7471");
            System.exit(2);
        }
        String name = args[0];
        var address = new InetSocketAddress(args[1], Integer.parseInt(args[2]));
        var timeout = Duration.ofMinutes(1);

        // tag::client[]
        try (var adapter = InterfaceAdapter.open(name)) {
            var zone = adapter.createProtectionZone();
            var connections = adapter.createConnectionDispatcher(16);
            var completions = adapter.createCompletionDispatcher(256);
            var memory = zone.allocate(4096);
            var endpoint = zone.createEndpoint(completions, connections);
            endpoint.connect(address);
            var target =
                    RemoteBuffer.fromBytes(connections.take(timeout).orThrow().privateData());

            memory.segment().setString(0, "hello");
            endpoint.postWrite(memory.slice(0, 6), target.slice(0, 6), 1);
            endpoint.postSend(LocalBuffer.EMPTY, 2); // arrives after the write is in place
            completions.take(timeout).orThrow();
            completions.take(timeout).orThrow();
            endpoint.disconnect();
            connections.take(timeout);
        }
        // end::client[]
    }
}
