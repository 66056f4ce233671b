package org.itapi.it.chaos;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import org.itapi.Access;
import org.itapi.CompletionDispatcher;
import org.itapi.ConnectOptions;
import org.itapi.ConnectionEvent.Kind;
import org.itapi.Counter;
import org.itapi.Endpoint;
import org.itapi.EndpointState;
import org.itapi.Failure;
import org.itapi.ListenOptions;
import org.itapi.LocalBuffer;
import org.itapi.LocalMemoryRegion;
import org.itapi.PostFlags;
import org.itapi.RemoteBuffer;
import org.itapi.Status;
import org.itapi.Terminate;
import org.itapi.shm.BarePeer;
import org.itapi.testing.Choices;
import org.itapi.testing.Deadline;
import org.itapi.testing.Node;
import org.itapi.testing.Victim;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

/** What a peer can make a listener or a connection hold. After each refusal, an established connection must go on. */
@ParameterizedClass
@ValueSource(strings = {"shm", "iwarp"})
class LimitsTest {
    private static final Duration SHORT = Duration.ofMillis(50);

    @Parameter
    String adapter;

    private final List<AutoCloseable> strangers = new ArrayList<>();
    private Node server;
    private Node client;
    private Endpoint near;
    private Endpoint far;

    @BeforeEach
    void establish() {
        server = new Node(adapter);
        client = new Node(adapter);
        near = client.endpoint(Node.patient());
        far = server.endpoint(Node.patient());
        client.connect(near, server, server.listen(), far);
    }

    @AfterEach
    void theEstablishedConnectionGoesOn() throws Exception {
        try (var _ = server;
                var _ = client) {
            far.postReceive(LocalBuffer.EMPTY, 7);
            near.postSend(LocalBuffer.EMPTY, 0);
            assertEquals(7, server.completions.take(Node.WAIT).orThrow().cookie());
        } finally {
            for (AutoCloseable stranger : strangers) {
                stranger.close();
            }
        }
    }

    @Test
    void silentPeersBeyondTheHandshakeLimitPushOutTheOldest() throws IOException {
        InetSocketAddress address =
                listen(8, ListenOptions.defaults().withHandshakeLimit(4).withHandshakeTimeout(Duration.ofHours(1)));
        var dropped = new ArrayList<BooleanSupplier>();
        for (int i = 0; i < 20; i++) {
            dropped.add(silentPeer(address));
        }

        dropped.subList(0, 16).forEach(peer -> Deadline.await("an old peer to be dropped", peer));
        awaitCount(Counter.FAILED_HANDSHAKES, 16);
        assertTrue(dropped.subList(16, 20).stream().noneMatch(BooleanSupplier::getAsBoolean));
    }

    @Test
    void aSilentPeerIsDroppedAtTheHandshakeTimeout() throws IOException {
        Deadline.await(
                "the peer to be dropped",
                silentPeer(listen(8, ListenOptions.defaults().withHandshakeTimeout(SHORT))));

        awaitCount(Counter.FAILED_HANDSHAKES, 1);
    }

    @Test
    void requestsBeyondTheDispatchersSizeAreRefusedAtOnce() {
        connect(10, listen(3, ListenOptions.defaults().withAnswerTimeout(Duration.ofHours(1))));

        expectBusy(7);
        assertEquals(3, client.adapter.statistics().endpoints(EndpointState.ACTIVE_PENDING1));
    }

    @Test
    void unansweredRequestsAreRefusedAtTheAnswerTimeout() {
        connect(3, listen(3, ListenOptions.defaults().withAnswerTimeout(SHORT)));

        expectBusy(3);
        Deadline.await(
                "the requests to be dropped", () -> server.adapter.statistics().pendingEvents() == 0);
    }

    @Test
    void aPeerThatTakesNothingFillsOnlyTheSendersQueue() {
        CompletionDispatcher own = client.adapter.createCompletionDispatcher(16);
        Endpoint sender = client.zone.createEndpoint(
                own, client.connections, Node.patient().withSendDepth(4).withDisconnectTimeout(SHORT));
        client.connect(sender, server, server.listen(), server.endpoint(Node.patient()));
        LocalMemoryRegion megabyte = client.zone.allocate(1 << 20);

        // No more can complete than the transport's buffers hold; the bound is far above any kernel's.
        int posted = 0;
        int completed = 0;
        do {
            completed += own.poll(_ -> {}, 16);
            for (; sender.tryPostSend(megabyte, 0, 1 << 20, 0, PostFlags.NONE); posted++) {
                assertTrue(posted < 128, "the peer's side buffers without limit");
            }
        } while (own.await(SHORT));
        awaitCount(Counter.RECEIVER_WAITS, 1);
        sender.disconnect();

        assertEquals(Status.TIMED_OUT, client.expect(Kind.BROKEN).status());
        assertEquals(posted, completed + own.poll(_ -> {}, 16));
    }

    @Test
    void aPeerThatAsksForMoreReadsThanAreServedIsCutOff() throws IOException {
        Endpoint served = server.endpoint(Node.patient());
        RemoteBuffer large = server.zone.allocate(8 << 20, Access.REMOTE_READ).remoteBuffer();
        if (adapter.equals("shm")) {
            BarePeer peer = BarePeer.dial(server.listen());
            strangers.add(peer);
            peer.askForReads(server, served, large, 300);
        } else {
            var peer = new TcpPeer(server.listen());
            strangers.add(peer);
            peer.write(TcpPeer.startupFrame("Req", 0, 1, new byte[0]));
            server.requests.take(Node.WAIT).accept(served);
            peer.read(20);
            var script = new FpduScript(new Choices(new byte[0]), false);
            for (int i = 0; i < 300; i++) {
                script.read(new Victim.Aim(large.key(), large.address(), (int) large.length()));
            }
            peer.write(script.take());
        }

        server.expect(Kind.ESTABLISHED);
        Failure cause = server.expect(Kind.BROKEN).failure().orElseThrow();
        assertTrue(
                cause.terminate().equals(Optional.of(Terminate.sent(1, 2, 2)))
                        || cause.message().contains("without taking their answers"),
                cause::toString);
        assertEquals(1, server.adapter.statistics().failedConnections(Status.PROTOCOL_ERROR));
    }

    private InetSocketAddress listen(int requests, ListenOptions options) {
        return server.adapter
                .listen(
                        new InetSocketAddress(Node.LOOPBACK, 0),
                        server.adapter.createRequestDispatcher(requests),
                        options)
                .address();
    }

    /** Connects without a word, and returns a test of whether the listener has hung up. */
    private BooleanSupplier silentPeer(InetSocketAddress address) throws IOException {
        if (adapter.equals("shm")) {
            BarePeer peer = BarePeer.dial(address);
            strangers.add(peer);
            return peer::isDropped;
        }
        SocketChannel socket = SocketChannel.open(address);
        strangers.add(socket);
        socket.configureBlocking(false);
        return () -> {
            try {
                return socket.read(ByteBuffer.allocate(64)) < 0;
            } catch (IOException reset) {
                return true;
            }
        };
    }

    private void connect(int count, InetSocketAddress address) {
        for (int i = 0; i < count; i++) {
            client.endpoint(Node.patient())
                    .connect(address, ConnectOptions.defaults().withTimeout(Duration.ofHours(1)));
        }
    }

    private void expectBusy(int count) {
        for (int i = 0; i < count; i++) {
            assertEquals(Status.LISTENER_BUSY, client.expect(Kind.REJECTED).status());
        }
        awaitCount(Counter.REFUSED_REQUESTS, count);
    }

    private void awaitCount(Counter counter, int count) {
        Deadline.await(count + " " + counter, () -> server.adapter.statistics().count(counter) == count);
    }
}
