package org.itapi.shm;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import org.itapi.Access;
import org.itapi.ConnectOptions;
import org.itapi.ConnectionEvent.Kind;
import org.itapi.Endpoint;
import org.itapi.EndpointOptions;
import org.itapi.LocalMemoryRegion;
import org.itapi.PostFlags;
import org.itapi.Status;
import org.itapi.testing.Child;
import org.itapi.testing.Deadline;
import org.itapi.testing.Node;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Peers that stop, die or only take their time. A {@link BarePeer} that does nothing is as good as stopped. */
@EnabledOnOs(value = OS.LINUX, disabledReason = "shm needs Linux")
class PeerTimeoutTest {
    private static final Duration TIMEOUT = Duration.ofMillis(40);
    private static final EndpointOptions HASTY = Node.patient().withPeerTimeout(TIMEOUT);

    private final Node node = new Node("shm");
    private final LocalMemoryRegion memory = node.zone.allocate(1 << 20);

    /** Connects, and then does nothing. Argument: PORT. */
    static final class Idler {
        public static void main(String[] args) throws IOException {
            try (var node = new Node("shm")) {
                node.endpoint(Node.patient())
                        .connect(
                                new InetSocketAddress(Node.LOOPBACK, Integer.parseInt(args[0])),
                                ConnectOptions.defaults().withTimeout(Node.WAIT));
                node.expect(Kind.ESTABLISHED);
                Child.reply("connected");
                System.in.read();
            }
        }
    }

    @AfterEach
    void close() {
        node.close();
    }

    @ParameterizedTest
    @ValueSource(strings = {"short Send", "long Send", "Read"})
    void aPeerThatOwesSomethingAndDoesNotRunIsLost(String owed) {
        try (var peer = BarePeer.dial(node.listen())) {
            Endpoint endpoint = establish(peer, HASTY);
            switch (owed) {
                case "short Send" -> assertTrue(endpoint.tryPostSend(memory, 0, 8, 1, PostFlags.NONE));
                case "long Send" -> endpoint.postSend(memory.buffer(), 1);
                default ->
                    endpoint.postRead(
                            memory.slice(0, 8),
                            node.zone.allocate(8, Access.REMOTE_READ).remoteBuffer(),
                            1);
            }

            assertEquals(Status.PEER_LOST, node.expect(Kind.BROKEN).status());
        }
    }

    @Test
    void aStoppedProcessIsLostEvenWithNoReadDepth() throws IOException {
        Endpoint endpoint = node.endpoint(HASTY.withInboundReadDepth(0).withOutboundReadDepth(0));
        try (var child = new Child(
                List.of(),
                List.of("-XX:TieredStopAtLevel=1"),
                Idler.class,
                node.listen().getPort())) {
            node.requests.take(Node.WAIT).accept(endpoint);
            node.expect(Kind.ESTABLISHED);
            child.awaitReply();
            child.signal(Child.SIGSTOP);
            endpoint.postSend(memory.slice(0, 8), 1);

            assertEquals(Status.PEER_LOST, node.expect(Kind.BROKEN).status());
        }
    }

    @Test
    void aPeerThatOwesNothingMayStop() {
        try (var peer = BarePeer.dial(node.listen())) {
            establish(peer, HASTY);

            assertFalse(node.connections.await(TIMEOUT.multipliedBy(3)));
        }
    }

    @Test
    void aPeerThatDiesDuringOurDisconnectIsLost() {
        try (var peer = BarePeer.dial(node.listen())) {
            establish(peer, Node.patient()).disconnect();
        }

        assertEquals(Status.PEER_LOST, node.expect(Kind.BROKEN).status());
    }

    @Test
    void aPeerThatWaitsForAReceiveAndOnlyPollsIsAlive() {
        Duration timeout = Duration.ofSeconds(1);
        try (var server = new Node("shm")) {
            Endpoint sender = node.endpoint(Node.patient().withPeerTimeout(timeout));
            Endpoint receiver = server.endpoint(Node.patient());
            node.connect(sender, server, server.listen(), receiver);
            sender.postSend(memory.slice(0, 8), 1);
            long end = System.nanoTime() + timeout.toNanos() * 5 / 4;
            Deadline.await(
                    "the timeout to pass", () -> server.completions.poll(_ -> {}, 1) == 0 && System.nanoTime() > end);
            receiver.postReceive(server.zone.allocate(8).buffer(), 2);

            server.completions.take(Node.WAIT).orThrow();
            assertEquals(0, node.connections.pending());
        }
    }

    private Endpoint establish(BarePeer peer, EndpointOptions options) {
        Endpoint endpoint = node.endpoint(options);
        peer.establish(node, endpoint);
        node.expect(Kind.ESTABLISHED);
        return endpoint;
    }
}
