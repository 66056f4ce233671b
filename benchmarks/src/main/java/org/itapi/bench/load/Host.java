package org.itapi.bench.load;

import static org.itapi.tools.support.Connections.PATIENCE;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import org.itapi.CompletionDispatcher;
import org.itapi.ConnectOptions;
import org.itapi.ConnectionEvent;
import org.itapi.ConnectionRequest;
import org.itapi.Endpoint;
import org.itapi.EndpointOptions;
import org.itapi.EventDispatcher;
import org.itapi.InterfaceAdapter;
import org.itapi.ProtectionZone;

/** One side of a workload: an adapter that listens on loopback, with a zone and its dispatchers. */
final class Host implements AutoCloseable {
    final InterfaceAdapter adapter;
    final ProtectionZone zone;
    final CompletionDispatcher completions;
    final InetSocketAddress address;
    private final EventDispatcher<ConnectionEvent> connections;
    private final EventDispatcher<ConnectionRequest> requests;

    /** The two ends of a connection within this process. */
    record Pair(Endpoint client, Endpoint server) {}

    Host(String adapterName) {
        this(adapterName, 1024);
    }

    Host(String adapterName, int dispatcherSize) {
        adapter = InterfaceAdapter.open(adapterName);
        zone = adapter.createProtectionZone();
        completions = adapter.createCompletionDispatcher(dispatcherSize);
        connections = adapter.createConnectionDispatcher(4);
        requests = adapter.createRequestDispatcher(4);
        address = adapter.listen(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), requests)
                .address();
    }

    Endpoint endpoint(CompletionDispatcher dispatcher, EndpointOptions options) {
        return zone.createEndpoint(dispatcher, connections, options);
    }

    void connect(Endpoint endpoint, InetSocketAddress peer) {
        endpoint.connect(peer, ConnectOptions.defaults().withTimeout(PATIENCE));
    }

    void accept(Endpoint endpoint) {
        requests.take(PATIENCE).accept(endpoint);
    }

    void awaitEstablished() {
        connections.take(PATIENCE).orThrow();
    }

    Pair connectTo(Host server) {
        return connectTo(server, EndpointOptions.defaults());
    }

    Pair connectTo(Host server, EndpointOptions serverOptions) {
        var pair = new Pair(
                endpoint(completions, EndpointOptions.defaults()), server.endpoint(server.completions, serverOptions));
        connect(pair.client, server.address);
        server.accept(pair.server);
        awaitEstablished();
        server.awaitEstablished();
        return pair;
    }

    @Override
    public void close() {
        adapter.close();
    }
}
