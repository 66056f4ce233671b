package org.itapi.testing;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import org.itapi.Access;
import org.itapi.CompletionDispatcher;
import org.itapi.ConnectOptions;
import org.itapi.ConnectionEvent;
import org.itapi.Endpoint;
import org.itapi.EventDispatcher;
import org.itapi.InterfaceAdapter;
import org.itapi.Listener;
import org.itapi.LocalMemoryRegion;
import org.itapi.ProtectionZone;

/** Two endpoints of one zone that are connected to each other, and a region that both can reach. */
public final class Loop implements AutoCloseable {
    public final InterfaceAdapter adapter;
    public final ProtectionZone zone;
    public final LocalMemoryRegion memory;
    public final CompletionDispatcher completions;
    public final CompletionDispatcher serverCompletions;
    public final EventDispatcher<ConnectionEvent> connections;
    public final Endpoint client;
    public final Endpoint server;

    private Loop(InterfaceAdapter adapter, InetAddress address, boolean shared) {
        this.adapter = adapter;
        zone = adapter.createProtectionZone();
        memory = shared
                ? zone.allocate(8192, Access.REMOTE_READ, Access.REMOTE_WRITE)
                : zone.allocate(4096, Access.REMOTE_READ, Access.REMOTE_ATOMIC);
        completions = adapter.createCompletionDispatcher(shared ? 512 : 4);
        serverCompletions = shared ? completions : adapter.createCompletionDispatcher(4);
        connections = adapter.createConnectionDispatcher(4);
        client = zone.createEndpoint(completions, connections);
        server = zone.createEndpoint(serverCompletions, connections);
        var requests = adapter.createRequestDispatcher(1);
        try (Listener listener = adapter.listen(new InetSocketAddress(address, 0), requests)) {
            client.connect(listener.address(), ConnectOptions.defaults().withTimeout(Node.WAIT));
            requests.take(Node.WAIT).accept(server);
        }
        connections.take(Node.WAIT).orThrow();
        connections.take(Node.WAIT).orThrow();
    }

    /** On {@code iwarp}: each end has a dispatcher of 4 places, and the region has 4 KiB for Reads and atomics. */
    public static Loop small() {
        return new Loop(InterfaceAdapter.open("iwarp"), Node.LOOPBACK, false);
    }

    /** Both ends share a roomy dispatcher, and the region has 8 KiB for Reads and Writes. */
    public static Loop on(InterfaceAdapter adapter, InetAddress address) {
        return new Loop(adapter, address, true);
    }

    @Override
    public void close() {
        adapter.close();
    }
}
