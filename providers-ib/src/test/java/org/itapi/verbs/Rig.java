package org.itapi.verbs;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.itapi.AsyncEvent;
import org.itapi.CompletionDispatcher;
import org.itapi.ConnectionEvent;
import org.itapi.ConnectionRequest;
import org.itapi.Endpoint;
import org.itapi.EndpointOptions;
import org.itapi.EventDispatcher;
import org.itapi.Failure;
import org.itapi.InterfaceAdapter;
import org.itapi.ItException;
import org.itapi.LocalMemoryRegion;
import org.itapi.ProtectionZone;
import org.itapi.RemoteBuffer;
import org.itapi.Status;
import org.junit.jupiter.api.function.Executable;

/** An adapter on a {@link FakeVerbs}, with what a test needs. Closing it shows that nothing was misused or leaked. */
final class Rig implements AutoCloseable {
    static final Duration PATIENCE = Duration.ofSeconds(20);
    static final InetSocketAddress ADDRESS = new InetSocketAddress(InetAddress.getLoopbackAddress(), 7000);
    static final RemoteBuffer REMOTE = RemoteBuffer.of(1, 4096, 4096);

    final FakeVerbs verbs;
    final InterfaceAdapter adapter;
    final ProtectionZone zone;
    final CompletionDispatcher completions;
    final EventDispatcher<ConnectionEvent> connections;
    final EventDispatcher<ConnectionRequest> requests;
    final EventDispatcher<AsyncEvent> errors;
    final LocalMemoryRegion region;
    private long listenerId;

    Rig() {
        this(new FakeVerbs());
    }

    Rig(Personality personality) {
        this(new FakeVerbs(personality));
    }

    Rig(FakeVerbs verbs) {
        this(verbs, Map.of());
    }

    Rig(FakeVerbs verbs, Map<String, String> settings) {
        this.verbs = verbs;
        adapter = FakeProvider.open(verbs, settings);
        zone = adapter.createProtectionZone();
        completions = adapter.createCompletionDispatcher(1024);
        connections = adapter.createConnectionDispatcher(16);
        requests = adapter.createRequestDispatcher(64);
        errors = adapter.createAsyncDispatcher(256);
        region = zone.allocate(4096);
    }

    Endpoint endpoint(EndpointOptions options) {
        return zone.createEndpoint(completions, connections, options);
    }

    Endpoint connect(EndpointOptions options) {
        Endpoint endpoint = endpoint(options);
        endpoint.connect(ADDRESS);
        connections.take(PATIENCE).orThrow();
        return endpoint;
    }

    /** Has a peer ask for a connection. */
    ConnectionRequest request() {
        if (listenerId == 0) {
            adapter.listen(ADDRESS, requests);
            listenerId = verbs.newest(Call.RDMA_CREATE_ID);
        }
        verbs.raiseCm(listenerId, C.RDMA_CM_EVENT_CONNECT_REQUEST, 0);
        return requests.take(PATIENCE);
    }

    /** Returns the native pair that was made last. */
    long qp() {
        return verbs.newest(Call.IBV_CREATE_QP);
    }

    /** Checks that a call throws a status, with a message that has each of some words. */
    static void assertRefused(Status status, Executable call, Object... mentions) {
        assertIs(status, assertThrows(ItException.class, call).failure(), mentions);
    }

    /** Checks the cause of the next connection event. */
    void assertEnds(Status status, Object... mentions) {
        assertIs(status, connections.take(PATIENCE).failure().orElseThrow(), mentions);
    }

    private static void assertIs(Status status, Failure failure, Object... mentions) {
        assertEquals(status, failure.status(), failure::message);
        for (Object mention : mentions) {
            assertTrue(failure.message().contains(mention.toString()), () -> mention + " is not in: " + failure);
        }
    }

    List<Status> takeStatuses(int count) {
        return Stream.generate(() -> completions.take(PATIENCE).status())
                .limit(count)
                .toList();
    }

    static void await(BooleanSupplier condition) {
        for (long start = System.nanoTime(); !condition.getAsBoolean(); LockSupport.parkNanos(200_000)) {
            if (System.nanoTime() - start > PATIENCE.toNanos()) {
                throw new AssertionError("the condition never came true");
            }
        }
    }

    @Override
    public void close() {
        adapter.close();
        if (!verbs.misuses.isEmpty() || !verbs.leaks().isEmpty()) {
            throw new AssertionError("misuses: " + verbs.misuses + "; leaks: " + verbs.leaks());
        }
    }
}
