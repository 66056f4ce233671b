package org.itapi.it.lab;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import org.itapi.Access;
import org.itapi.CompletionDispatcher;
import org.itapi.ConnectOptions;
import org.itapi.ConnectionEvent;
import org.itapi.ConnectionRequest;
import org.itapi.Endpoint;
import org.itapi.EndpointOptions;
import org.itapi.EventDispatcher;
import org.itapi.InterfaceAdapter;
import org.itapi.Listener;
import org.itapi.LocalMemoryRegion;
import org.itapi.ProtectionZone;

/** Two endpoints of one adapter, connected to each other. */
final class Loop implements AutoCloseable {
    static final Duration PATIENCE = Duration.ofSeconds(60);

    final InterfaceAdapter adapter;
    final ProtectionZone zone;
    final CompletionDispatcher completions;
    final EventDispatcher<ConnectionEvent> connections;
    final LocalMemoryRegion memory;
    final Endpoint active;
    final Endpoint passive;

    Loop(String name, InetAddress address, EndpointOptions options) {
        this(InterfaceAdapter.open(name), address, options);
    }

    Loop(InterfaceAdapter adapter, InetAddress address, EndpointOptions options) {
        this.adapter = adapter;
        zone = adapter.createProtectionZone();
        completions = adapter.createCompletionDispatcher(512);
        connections = adapter.createConnectionDispatcher(4);
        memory = zone.allocate(8192, Access.REMOTE_READ, Access.REMOTE_WRITE);
        active = zone.createEndpoint(completions, connections, options);
        passive = zone.createEndpoint(completions, connections, options);
        EventDispatcher<ConnectionRequest> requests = adapter.createRequestDispatcher(1);
        try (Listener listener = adapter.listen(new InetSocketAddress(address, 0), requests)) {
            active.connect(listener.address(), ConnectOptions.defaults().withTimeout(PATIENCE));
            requests.take(PATIENCE).accept(passive);
        }
        connections.take(PATIENCE).orThrow();
        connections.take(PATIENCE).orThrow();
    }

    @Override
    public void close() {
        adapter.close();
    }
}
