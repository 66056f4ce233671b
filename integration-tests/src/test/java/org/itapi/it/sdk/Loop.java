package org.itapi.it.sdk;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import org.itapi.Access;
import org.itapi.CompletionDispatcher;
import org.itapi.ConnectionEvent;
import org.itapi.Endpoint;
import org.itapi.EventDispatcher;
import org.itapi.InterfaceAdapter;
import org.itapi.LocalMemoryRegion;
import org.itapi.ProtectionZone;

/** Two connected endpoints of one zone, each with its own dispatcher. */
final class Loop implements AutoCloseable {
    static final Duration WAIT = Duration.ofSeconds(30);

    final InterfaceAdapter adapter = InterfaceAdapter.open("iwarp");
    final ProtectionZone zone = adapter.createProtectionZone();
    final LocalMemoryRegion memory = zone.allocate(4096, Access.REMOTE_READ, Access.REMOTE_ATOMIC);
    final CompletionDispatcher completions = adapter.createCompletionDispatcher(4);
    final CompletionDispatcher serverCompletions = adapter.createCompletionDispatcher(4);
    final EventDispatcher<ConnectionEvent> connections = adapter.createConnectionDispatcher(4);
    final Endpoint client = zone.createEndpoint(completions, connections);
    final Endpoint server = zone.createEndpoint(serverCompletions, connections);

    Loop() {
        var requests = adapter.createRequestDispatcher(1);
        client.connect(adapter.listen(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), requests)
                .address());
        requests.take(WAIT).accept(server);
        connections.take(WAIT).orThrow();
        connections.take(WAIT).orThrow();
    }

    @Override
    public void close() {
        adapter.close();
    }
}
