package org.itapi.iwarp;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Arrays;
import java.util.Random;
import org.itapi.Access;
import org.itapi.AdapterOptions;
import org.itapi.Completion;
import org.itapi.CompletionDispatcher;
import org.itapi.ConnectionEvent;
import org.itapi.ConnectionInfo;
import org.itapi.ConnectionRequest;
import org.itapi.Endpoint;
import org.itapi.EndpointOptions;
import org.itapi.EventDispatcher;
import org.itapi.InterfaceAdapter;
import org.itapi.IwarpOptions;
import org.itapi.LocalMemoryRegion;
import org.itapi.PeerAttributes;
import org.itapi.PeerMatch;
import org.itapi.ProtectionZone;

/** One adapter with one endpoint, and memory that grants every right that needs no file. */
final class End implements AutoCloseable {
    static final Duration WAIT = Duration.ofSeconds(30);
    static final InetSocketAddress LOOPBACK = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
    static final int SIZE = 4 << 20;

    final InterfaceAdapter adapter;
    final ProtectionZone zone;
    final EventDispatcher<ConnectionRequest> requests;
    final EventDispatcher<ConnectionEvent> connections;
    final CompletionDispatcher completions;
    final LocalMemoryRegion memory;
    final Endpoint endpoint;

    End() {
        this(IwarpOptions.defaults());
    }

    End(IwarpOptions iwarp) {
        this(iwarp, EndpointOptions.defaults());
    }

    End(IwarpOptions iwarp, EndpointOptions options) {
        adapter = InterfaceAdapter.open("iwarp", AdapterOptions.defaults().withIwarp(iwarp));
        adapter.peers().put(PeerMatch.any(), PeerAttributes.defaults().withPlacement());
        zone = adapter.createProtectionZone();
        requests = adapter.createRequestDispatcher(16);
        connections = adapter.createConnectionDispatcher(16);
        completions = adapter.createCompletionDispatcher(1024);
        memory = zone.allocate(
                SIZE,
                Access.REMOTE_READ,
                Access.REMOTE_WRITE,
                Access.REMOTE_ATOMIC,
                Access.REMOTE_FLUSH,
                Access.REMOTE_ATOMIC_WRITE,
                Access.REMOTE_VERIFY);
        endpoint = zone.createEndpoint(completions, connections, options);
    }

    InetSocketAddress listen() {
        return adapter.listen(LOOPBACK, requests).address();
    }

    void connectTo(End server) {
        connectTo(server, server.listen());
    }

    void connectTo(End server, InetSocketAddress address) {
        endpoint.connect(address);
        server.requests.take(WAIT).accept(server.endpoint);
        expect(ConnectionEvent.Kind.ESTABLISHED);
        server.expect(ConnectionEvent.Kind.ESTABLISHED);
    }

    ConnectionEvent expect(ConnectionEvent.Kind kind) {
        ConnectionEvent event = connections.take(WAIT);
        assertEquals(kind, event.kind(), () -> event.failure().toString());
        return event;
    }

    Completion next() {
        return completions.take(WAIT).orThrow();
    }

    ConnectionInfo info() {
        return endpoint.connection().orElseThrow();
    }

    byte[] fill(long offset, int length, long seed) {
        byte[] bytes = new byte[length];
        new Random(seed).nextBytes(bytes);
        memory.segment().asSlice(offset).copyFrom(MemorySegment.ofArray(bytes));
        return bytes;
    }

    byte[] bytes(long offset, long length) {
        return memory.segment().asSlice(offset, length).toArray(ValueLayout.JAVA_BYTE);
    }

    /** Sends a short message to a peer, and checks that it arrives. */
    void greet(End peer) {
        byte[] sent = fill(0, 600, 1);
        peer.endpoint.postReceive(peer.memory.slice(0, 600), 1);
        endpoint.postSend(memory.slice(0, 600), 2);
        assertEquals(2, next().cookie());
        assertEquals(600, peer.next().length());
        assertEquals(-1, Arrays.mismatch(sent, peer.bytes(0, 600)));
    }

    @Override
    public void close() {
        adapter.close();
    }
}
