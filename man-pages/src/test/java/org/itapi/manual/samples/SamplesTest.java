package org.itapi.manual.samples;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.lang.foreign.Arena;
import java.lang.foreign.ValueLayout;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.itapi.Access;
import org.itapi.EndpointState;
import org.itapi.InterfaceAdapter;
import org.itapi.PeerAttributes;
import org.itapi.PeerMatch;
import org.itapi.RemoteBuffer;
import org.itapi.util.CompletionRouter;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Runs the samples that move data, over iwarp on loopback, and checks that they do what their pages say. */
@Timeout(120)
class SamplesTest {
    private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();

    private final Samples server = side();
    private Samples client = side();

    private static Samples side() {
        var adapter = InterfaceAdapter.open("iwarp");
        adapter.peers().put(PeerMatch.any(), PeerAttributes.defaults().withPlacement());
        var zone = adapter.createProtectionZone();
        var connections = adapter.createConnectionDispatcher(16);
        var completions = adapter.createCompletionDispatcher(256);
        var memory = zone.allocate(
                4096,
                Access.REMOTE_READ,
                Access.REMOTE_WRITE,
                Access.REMOTE_ATOMIC,
                Access.REMOTE_FLUSH,
                Access.REMOTE_VERIFY,
                Access.REMOTE_ATOMIC_WRITE);
        var endpoint = zone.createEndpoint(completions, connections);
        return new Samples(
                adapter, zone, connections, completions, endpoint, memory, RemoteBuffer.EMPTY, Duration.ofSeconds(60));
    }

    @BeforeEach
    void connect() {
        var requests = server.adapter().createRequestDispatcher(1);
        var address = new InetSocketAddress(LOOPBACK, server.listen(LOOPBACK, requests));
        var accepted = CompletableFuture.runAsync(() -> server.accept(requests));
        RemoteBuffer remote = client.connect(address);
        accepted.join();
        client = new Samples(
                client.adapter(),
                client.zone(),
                client.connections(),
                client.completions(),
                client.endpoint(),
                client.memory(),
                remote,
                client.timeout());
    }

    @AfterEach
    void close() {
        client.adapter().close();
        server.adapter().close();
    }

    @Test
    void sendReachesReceive() {
        client.send();
        assertEquals("hello", server.receive().getString(0));
    }

    @Test
    void writeIsInPlaceWhenItsSendArrives() {
        client.write();
        assertEquals(0, server.receive().byteSize());
        assertEquals("hello", server.memory().segment().getString(0));
    }

    @Test
    void readFetchesThePeersText() {
        server.memory().segment().setString(0, "far");
        assertEquals("far", client.read());
    }

    @Test
    void allocatorLeasesTheSinkOfAFuture() {
        server.memory().segment().setString(0, "leased");
        try (var router = CompletionRouter.attach(client.completions(), _ -> {})) {
            assertEquals("leased", client.allocator(router));
        }
    }

    @Test
    void routerWaitsForItsRead() {
        server.memory().segment().setString(0, "far");
        client.router();
        assertEquals("far", client.memory().segment().getString(0));
    }

    @Test
    void fencedSendCarriesWhatWasRead() {
        server.memory().segment().setString(0, "round trip");
        client.fence();
        assertEquals("round trip", server.receive().getString(0));
    }

    @Test
    void atomicHandsOutTickets() {
        assertEquals(List.of(0L, 1L), List.of(client.atomic(), client.atomic()));
    }

    @Test
    void verifyCommits() {
        client.verify();
        assertEquals(64, server.memory().segment().get(JAVA_LONG, 0));
    }

    @Test
    void batchWritesEverySlice() {
        client.memory().segment().fill((byte) 7);
        client.batch();
        server.receive();
        assertEquals(1024, client.memory().segment().mismatch(server.memory().segment()));
    }

    @Test
    void listWritesBothSlicesBeforeItsSend() {
        client.memory().segment().fill((byte) 7);
        client.list();
        assertEquals(0, server.receive().byteSize());
        assertEquals(116, client.memory().segment().mismatch(server.memory().segment()));
    }

    @Test
    void runOfReceivesFitsItsRegion() {
        assertTrue(server.receives());
    }

    @Test
    void storedSliceIsReadBack() {
        assertEquals(client.remote().slice(512, 100), client.inPlace());
    }

    @Test
    void ownerReadsAndGivesTheDispatcherUp() {
        server.memory().segment().setString(0, "far");
        client.exclusive();
        assertEquals("far", client.memory().segment().getString(0));
        assertFalse(client.completions().isExclusive());
    }

    @Test
    void linkedRegionIsWritten() {
        client.linkRegion(Arena.ofAuto().allocateFrom("linked"));
        assertEquals("linked", client.read());
    }

    @Test
    void windowIsSentAndRevoked() {
        assertFalse(client.window().isLinked());
        assertEquals(
                512,
                RemoteBuffer.fromBytes(server.receive().toArray(ValueLayout.JAVA_BYTE))
                        .length());
    }

    @Test
    void poolGetsItsBufferBack() {
        assertEquals(64, client.pool().available());
    }

    @Test
    void attachmentComesBack() {
        assertEquals("client 17", client.attach());
    }

    @Test
    void sharedQueueIsFilled() {
        assertEquals(16, server.shared().available());
    }

    @Test
    void disconnectLeavesAReusableEndpoint() {
        client.disconnect();
        assertEquals(EndpointState.UNCONNECTED, client.endpoint().state());
    }
}
