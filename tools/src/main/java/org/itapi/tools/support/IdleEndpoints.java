package org.itapi.tools.support;

import static org.itapi.tools.support.Connections.PATIENCE;

import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.itapi.Capability;
import org.itapi.CompletionDispatcher;
import org.itapi.ConnectOptions;
import org.itapi.ConnectionEvent;
import org.itapi.ConnectionRequest;
import org.itapi.Endpoint;
import org.itapi.EndpointOptions;
import org.itapi.EventDispatcher;
import org.itapi.ProtectionZone;
import org.itapi.SharedReceiveQueue;
import org.jspecify.annotations.Nullable;

/** Many small endpoints on one completion dispatcher, and on one shared receive queue where the adapter has those. */
public final class IdleEndpoints implements AutoCloseable {
    /** The depth of the shared queue, for which the dispatcher needs room. */
    public static final int RECEIVES = 16;

    /** How many connects are under way at once, for which the peer's request dispatcher needs room. */
    public static final int CONNECTING = 32;

    private final ProtectionZone zone;
    private final CompletionDispatcher completions;
    private final EventDispatcher<ConnectionEvent> connections;
    private final List<Endpoint> endpoints = new ArrayList<>();
    private @Nullable SharedReceiveQueue queue;

    public IdleEndpoints(ProtectionZone zone, CompletionDispatcher completions) {
        this.zone = zone;
        this.completions = completions;
        this.connections = zone.adapter().createConnectionDispatcher(CONNECTING);
    }

    /** Makes so many more connections to a peer that calls {@link #accept}. */
    public void connect(InetSocketAddress address, int count) {
        int started = 0;
        for (int established = 0; established < count; established++) {
            for (; started < Math.min(count, established + CONNECTING); started++) {
                create().connect(address, ConnectOptions.defaults().withTimeout(PATIENCE));
            }
            connections.take(PATIENCE.multipliedBy(2)).orThrow();
        }
    }

    /** Accepts so many more connections. */
    public void accept(EventDispatcher<ConnectionRequest> requests, int count) {
        for (int i = 0; i < count; i++) {
            requests.take(PATIENCE).accept(create());
        }
        for (int i = 0; i < count; i++) {
            connections.take(PATIENCE).orThrow();
        }
    }

    public List<Endpoint> endpoints() {
        return Collections.unmodifiableList(endpoints);
    }

    private Endpoint create() {
        if (endpoints.isEmpty() && zone.adapter().info().has(Capability.SHARED_RECEIVE_QUEUES)) {
            queue = zone.createSharedReceiveQueue(RECEIVES);
        }
        EndpointOptions options = EndpointOptions.defaults();
        Endpoint endpoint = zone.createEndpoint(
                completions, connections, queue == null ? options : options.withSharedReceiveQueue(queue));
        endpoints.add(endpoint);
        return endpoint;
    }

    /** Closes the endpoints, with their connection dispatcher. */
    @Override
    public void close() {
        connections.close();
    }
}
