package org.itapi.examples;

import java.net.InetSocketAddress;
import java.time.Duration;
import org.itapi.Access;
import org.itapi.InterfaceAdapter;
import org.itapi.LocalBuffer;

/** Lets one {@link HelloClient} write into its memory, and prints what it wrote. Arguments: ADAPTER HOST PORT. */
public final class HelloServer {
    private HelloServer() {}

    public static void main(String[] args) {
        if (args.length != 3) {
            System.err.println("Usage: HelloServer ADAPTER HOST PORT, such as: shm 127.0.0.1 7471");
            System.exit(2);
        }
        String name = args[0];
        var address = new InetSocketAddress(args[1], Integer.parseInt(args[2]));
        var timeout = Duration.ofMinutes(1);

        // tag::server[]
        try (var adapter = InterfaceAdapter.open(name)) {
            var zone = adapter.createProtectionZone();
            var requests = adapter.createRequestDispatcher(16);
            var connections = adapter.createConnectionDispatcher(16);
            var completions = adapter.createCompletionDispatcher(256);
            var memory = zone.allocate(1 << 20, Access.REMOTE_WRITE, Access.REMOTE_READ);
            adapter.listen(address, requests);

            var endpoint = zone.createEndpoint(completions, connections);
            endpoint.postReceive(LocalBuffer.EMPTY, 1); // 1 is the cookie
            requests.take(timeout).accept(endpoint, memory.remoteBuffer().toBytes());
            completions.take(timeout).orThrow();
            System.out.println(memory.segment().getString(0));
        }
        // end::server[]
    }
}
