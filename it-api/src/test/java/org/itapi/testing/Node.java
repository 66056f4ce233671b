package org.itapi.testing;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import org.itapi.AdapterOptions;
import org.itapi.CompletionDispatcher;
import org.itapi.ConnectOptions;
import org.itapi.ConnectionEvent;
import org.itapi.ConnectionRequest;
import org.itapi.Endpoint;
import org.itapi.EndpointOptions;
import org.itapi.EventDispatcher;
import org.itapi.InterfaceAdapter;
import org.itapi.ListenOptions;
import org.itapi.ProtectionZone;

/** An adapter with a zone and one dispatcher of each kind, on the loopback address unless told otherwise. */
public class Node implements AutoCloseable {
    /** How long something that must happen may take on a loaded machine. Past it, the test reports a hang. */
    public static final Duration WAIT = Duration.ofSeconds(Long.getLong("chaos.wait", 60));

    public static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();

    public final InterfaceAdapter adapter;
    public final ProtectionZone zone;
    public final CompletionDispatcher completions;
    public final EventDispatcher<ConnectionEvent> connections;
    public final EventDispatcher<ConnectionRequest> requests;

    public Node(String name) {
        this(name, AdapterOptions.defaults());
    }

    public Node(String name, AdapterOptions options) {
        adapter = InterfaceAdapter.open(name, options);
        zone = adapter.createProtectionZone();
        completions = adapter.createCompletionDispatcher(2048);
        connections = adapter.createConnectionDispatcher(16);
        requests = adapter.createRequestDispatcher(64);
    }

    /** Returns options under which a slow machine breaks no connection. */
    public static EndpointOptions patient() {
        return EndpointOptions.defaults()
                .withReceiverTimeout(WAIT)
                .withDisconnectTimeout(WAIT)
                .withPeerTimeout(WAIT.multipliedBy(4));
    }

    public final InetSocketAddress listen() {
        return adapter.listen(
                        new InetSocketAddress(LOOPBACK, 0),
                        requests,
                        ListenOptions.defaults().withHandshakeTimeout(WAIT))
                .address();
    }

    public final Endpoint endpoint(EndpointOptions options) {
        return zone.createEndpoint(completions, connections, options);
    }

    public final ConnectionEvent expect(ConnectionEvent.Kind kind) {
        ConnectionEvent event = connections.take(WAIT);
        assertEquals(kind, event.kind(), event::toString);
        return event;
    }

    /** Connects one of this node's endpoints to one of a node that listens on the address. */
    public final void connect(Endpoint own, Node server, InetSocketAddress address, Endpoint theirs) {
        own.connect(address, ConnectOptions.defaults().withTimeout(WAIT));
        server.requests.take(WAIT).accept(theirs);
        expect(ConnectionEvent.Kind.ESTABLISHED);
        server.expect(ConnectionEvent.Kind.ESTABLISHED);
    }

    @Override
    public void close() {
        adapter.close();
    }
}
