package org.itapi.roce;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.net.BindException;
import java.net.DatagramSocket;
import java.net.InetSocketAddress;
import java.util.List;
import org.itapi.AdapterOptions;
import org.itapi.AsyncEvent;
import org.itapi.ConnectOptions;
import org.itapi.ConnectionEvent;
import org.itapi.ConnectionRequest;
import org.itapi.Counter;
import org.itapi.Endpoint;
import org.itapi.EndpointOptions;
import org.itapi.EventDispatcher;
import org.itapi.ItException;
import org.itapi.ListenOptions;
import org.itapi.Listener;
import org.itapi.LocalBuffer;
import org.itapi.PeerAttributes;
import org.itapi.PeerMatch;
import org.itapi.Status;
import org.itapi.roce.mad.Message;
import org.itapi.roce.mad.Message.Rejection;
import org.itapi.roce.wire.Opcode;
import org.itapi.roce.wire.Packet;
import org.itapi.testing.Deadline;
import org.itapi.testing.Node;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** The connection manager against a peer that loses, repeats and withdraws its messages. */
@EnabledOnOs(value = OS.LINUX, disabledReason = "It needs all of 127.0.0.0/8")
class ManagerTest {
    private static final byte[] NOTHING = {};

    @AutoClose
    final BarePeer peer = new BarePeer();

    @AutoClose
    final Node node = new Node("roce");

    ManagerTest() throws IOException {}

    private Endpoint dial(EndpointOptions options, ConnectOptions connect) {
        Endpoint endpoint = node.endpoint(options);
        endpoint.connect(new InetSocketAddress(peer.address, 7), connect.withTimeout(Node.WAIT));
        return endpoint;
    }

    private void hangUp() throws IOException {
        peer.send(new Message.Disconnect(peer.id, peer.farId, peer.farEnd.queuePair(), NOTHING));
        peer.await(Message.Disconnected.class);
    }

    @Test
    void aRepeatedRequestIsShownOnceAndGetsAReceiptAndThenItsRejectionAgain() throws IOException {
        Message.Request request = peer.request(node.listen(), BarePeer.MTU);
        peer.send(request);
        ConnectionRequest shown = node.requests.take(Node.WAIT);
        peer.send(request);
        peer.await(Message.Receipt.class);
        shown.reject(new byte[] {5});
        assertEquals(5, peer.await(Rejection.class).privateData()[0]);
        peer.send(request);
        assertEquals(5, peer.await(Rejection.class).privateData()[0]);
        assertEquals(0, node.requests.pending());
    }

    @Test
    void theReplyIsRepeatedAndAFirstPacketStandsForALostConfirmation() throws IOException {
        Message.Request request = peer.request(node.listen(), BarePeer.MTU);
        peer.send(request);
        ConnectionRequest shown = node.requests.take(Node.WAIT);
        shown.accept(node.endpoint(Node.patient()));
        peer.takeReply();
        peer.takeReply();
        peer.send(peer.start(Opcode.WRITE_ONLY, peer.psn).withRange(0, 0, 0));
        node.expect(ConnectionEvent.Kind.ESTABLISHED);
        peer.send(request);
        hangUp();
        node.expect(ConnectionEvent.Kind.DISCONNECTED);
        hangUp();
        assertEquals(0, node.requests.pending());
    }

    @Test
    void unfinishedRequestsAreBoundedAndAWithdrawnOneFreesItsPlace() throws IOException {
        InetSocketAddress address = node.adapter
                .listen(
                        new InetSocketAddress(Node.LOOPBACK, 0),
                        node.requests,
                        ListenOptions.defaults().withHandshakeLimit(2))
                .address();
        for (int i = 0; i < 20; i++) {
            peer.send(peer.request(address, BarePeer.MTU));
        }
        for (int i = 0; i < 18; i++) {
            assertEquals(Rejection.NO_RESOURCES, peer.await(Rejection.class).reason());
        }
        assertEquals(
                List.of(2, 18L),
                List.of(node.requests.pending(), node.adapter.statistics().count(Counter.FAILED_HANDSHAKES)));
        peer.send(new Rejection(2, 0, false, Rejection.TIMEOUT, BarePeer.GUID, NOTHING));
        peer.send(peer.request(address, BarePeer.MTU));
        Deadline.await("a third request", () -> node.requests.pending() == 3);
        node.requests.take(Node.WAIT).accept(node.endpoint(Node.patient()));
        assertEquals(Status.PEER_LOST, node.expect(ConnectionEvent.Kind.FAILED).status());
    }

    @Test
    void requestsThatCannotWorkAreRejectedWithTheirReasons() throws IOException {
        InetSocketAddress address = new InetSocketAddress(BarePeer.freeAddress(), 7);
        node.adapter.listen(address, node.requests);
        peer.send(peer.request(new InetSocketAddress(address.getAddress(), 8), BarePeer.MTU));
        assertEquals(Rejection.NO_LISTENER, peer.await(Rejection.class).reason());
        peer.send(peer.request(address, 8192));
        assertEquals(Rejection.MTU, peer.await(Rejection.class).reason());
        try (var translated = new BarePeer()) {
            translated.far = peer.far;
            translated.send(peer.request(address, BarePeer.MTU));
            assertEquals(Rejection.GID, translated.await(Rejection.class).reason());
        }
        assertEquals(0, node.requests.pending());
    }

    @Test
    void aConnectLowersItsMtuUntilThePeerTakesItAndConfirmsEachReply() throws IOException {
        Endpoint endpoint = dial(Node.patient(), ConnectOptions.defaults());
        for (int mtu : List.of(4096, 2048)) {
            assertEquals(mtu, peer.takeRequest().mtu());
            peer.send(new Rejection(0, peer.farId, false, Rejection.MTU, 0, NOTHING));
            peer.send(new Rejection(0, peer.farId, false, Rejection.MTU, 0, NOTHING));
        }
        assertEquals(1024, peer.takeRequest().mtu());
        for (int i = 0; i < 2; i++) {
            peer.send(new Message.Reply(peer.id, peer.farId, peer.end(), true, NOTHING));
            peer.await(Message.Ready.class);
        }
        node.expect(ConnectionEvent.Kind.ESTABLISHED);
        assertEquals(
                1024, endpoint.connection().orElseThrow().path().orElseThrow().mtu());
        // A repeat of the request may reach a listener that has closed since it accepted.
        peer.send(new Rejection(0, peer.farId, false, Rejection.NO_LISTENER, 0, NOTHING));
        hangUp();
        node.expect(ConnectionEvent.Kind.DISCONNECTED);
    }

    @Test
    void accessKeysAndClassesGoIntoTheRequestAndThePartitionIntoEachPacket() throws IOException {
        node.adapter.peers().put(PeerMatch.any(), PeerAttributes.defaults().withAccessKey(0x1234));
        EventDispatcher<AsyncEvent> notices = node.adapter.createAsyncDispatcher(4);
        Endpoint endpoint = dial(
                Node.patient().withTrafficClass(104).withServiceLevel(3),
                ConnectOptions.defaults().withAlternatePath(node.adapter.path(BarePeer.freeAddress())));
        Message.Request request = peer.takeRequest();
        assertEquals(
                List.of(0x9234, 104, 3),
                List.of(
                        request.partition(),
                        request.primary().trafficClass(),
                        request.primary().serviceLevel()));
        peer.send(new Message.Reply(peer.id, peer.farId, peer.end(), true, NOTHING));
        node.expect(ConnectionEvent.Kind.ESTABLISHED);
        assertTrue(notices.take(Node.WAIT).failure().orElseThrow().message().contains("no alternate path"));
        endpoint.postSend(LocalBuffer.EMPTY, 0);
        assertEquals(0x9234, peer.await(Opcode.SEND_ONLY).partition());
        peer.send(new Message.LoadPath(peer.id, peer.farId));
        peer.await(Message.PathRefused.class);
        hangUp();
    }

    @Test
    void anotherStackPresentsItsPartitionAsTheAccessKey() throws IOException {
        node.adapter.peers().put(PeerMatch.any(), PeerAttributes.defaults().withAccessKey(5));
        InetSocketAddress address = node.listen();
        peer.send(peer.request(address, BarePeer.MTU));
        peer.await(Rejection.class);
        peer.partition = 0x8005;
        peer.connect(node, address, node.endpoint(Node.patient()));
        node.expect(ConnectionEvent.Kind.ESTABLISHED);
        hangUp();
    }

    @Test
    void theMtuSettingOfEitherSideLimitsThePath() {
        try (var small = new Node("roce", AdapterOptions.defaults().withSetting("mtu", "512"))) {
            for (List<Node> ends : List.of(List.of(node, small), List.of(small, node))) {
                Endpoint endpoint = ends.getFirst().endpoint(Node.patient());
                Node server = ends.getLast();
                ends.getFirst().connect(endpoint, server, server.listen(), server.endpoint(Node.patient()));
                assertEquals(
                        512,
                        endpoint.connection().orElseThrow().path().orElseThrow().mtu());
            }
        }
        AdapterOptions odd = AdapterOptions.defaults().withSetting("mtu", "1500");
        assertEquals(
                Status.INVALID_ARGUMENT,
                assertThrows(ItException.class, () -> new Node("roce", odd)).status());
    }

    @Test
    void aPortThatAnotherProgramHoldsIsNamed() {
        ItException refusal = assertThrows(
                ItException.class, () -> node.adapter.listen(new InetSocketAddress(peer.address, 0), node.requests));
        assertEquals(Status.ADDRESS_IN_USE, refusal.status());
        assertTrue(
                refusal.getMessage().matches(".*4791 on " + peer.address.getHostAddress() + ".*another process.*rxe.*"),
                refusal::getMessage);
    }

    @Test
    void thePortIsBoundOnFirstNeedSharedAndFreedWithItsLastUser() throws IOException {
        var address = new InetSocketAddress(BarePeer.freeAddress(), 0);
        var port = new InetSocketAddress(address.getAddress(), Packet.UDP_PORT);
        Listener first = node.adapter.listen(address, node.requests);
        try (var other = new Node("roce")) {
            InetSocketAddress second =
                    other.adapter.listen(address, other.requests).address();
            first.close();
            assertThrows(BindException.class, () -> new DatagramSocket(port).close());
            node.connect(node.endpoint(Node.patient()), other, second, other.endpoint(Node.patient()));
        }
        new DatagramSocket(port).close();
    }

    @Test
    void thousandsOfEndpointsLeaveTheSocketItsBuffers() {
        for (int i = 0; i < 8200; i++) {
            node.zone.createDatagramEndpoint(Node.LOOPBACK, node.completions);
        }
        node.connect(node.endpoint(Node.patient()), node, node.listen(), node.endpoint(Node.patient()));
        assertEquals(0, node.adapter.statistics().count(Counter.DROPPED_PACKETS));
    }

    @Test
    void aConnectToAnAddressWithoutThePortFindsNoListener() {
        node.endpoint(Node.patient())
                .connect(
                        new InetSocketAddress(BarePeer.freeAddress(), 7),
                        ConnectOptions.defaults().withTimeout(Node.WAIT));
        assertEquals(
                Status.NO_LISTENER, node.expect(ConnectionEvent.Kind.FAILED).status());
    }
}
