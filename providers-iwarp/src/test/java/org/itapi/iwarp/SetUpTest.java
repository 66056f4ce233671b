package org.itapi.iwarp;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.charset.StandardCharsets;
import java.util.Set;
import org.itapi.ConnectOptions;
import org.itapi.ConnectionEvent.Kind;
import org.itapi.Counter;
import org.itapi.ItException;
import org.itapi.IwarpInfo;
import org.itapi.IwarpOptions;
import org.itapi.IwarpOptions.ReadyToReceive;
import org.itapi.IwarpOptions.Revision;
import org.itapi.ListenOptions;
import org.itapi.Listener;
import org.itapi.Status;
import org.itapi.Terminate;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class SetUpTest {
    private static final IwarpOptions DEFAULTS = IwarpOptions.defaults();

    @ParameterizedTest
    @EnumSource
    void theResponderMaySendFirstAfterEachKindOfReadyMessage(ReadyToReceive kind) {
        try (var client = new End(DEFAULTS.withReadyToReceive(kind));
                var server = new End()) {
            client.connectTo(server);
            assertEquals(Set.of(kind), server.info().iwarp().orElseThrow().readyToReceive());
            assertFalse(server.info().peerSendsFirst());
            server.greet(client);
            client.greet(server);
        }
    }

    @ParameterizedTest
    @CsvSource({"ENHANCED,IETF,IETF", "ENHANCED,RDMAC,RDMAC", "RDMAC,ENHANCED,RDMAC", "IETF,ENHANCED,IETF"})
    void endsMeetAtTheLowerRevision(Revision offered, Revision answered, Revision settled) {
        try (var client = new End(DEFAULTS.withRevision(offered));
                var server = new End(DEFAULTS.withRevision(answered))) {
            client.connectTo(server);
            assertEquals(settled, client.info().iwarp().orElseThrow().revision());
            assertEquals(settled, server.info().iwarp().orElseThrow().revision());
            assertTrue(server.info().peerSendsFirst());
            client.greet(server);
            server.greet(client);
        }
    }

    @Test
    void endsWithNoReadyKindInCommonBothLearnWhy() {
        try (var client = new End(DEFAULTS.withReadyToReceive(ReadyToReceive.SEND));
                var server = new End(DEFAULTS.withReadyToReceive(ReadyToReceive.READ))) {
            client.endpoint.connect(server.listen());
            server.requests.take(End.WAIT).accept(server.endpoint);
            assertEquals(
                    Terminate.sent(2, 0, 7),
                    client.expect(Kind.FAILED)
                            .failure()
                            .orElseThrow()
                            .terminate()
                            .orElseThrow());
            server.expect(Kind.ESTABLISHED);
            assertEquals(
                    Terminate.received(2, 0, 7),
                    server.expect(Kind.BROKEN)
                            .failure()
                            .orElseThrow()
                            .terminate()
                            .orElseThrow());
        }
    }

    @Test
    void connectsOverIpv6() throws IOException {
        var address = new InetSocketAddress(InetAddress.ofLiteral("::1"), 0);
        assumeTrue(NetworkInterface.getByInetAddress(address.getAddress()) != null, "this host has no IPv6 loopback");
        try (var client = new End();
                var server = new End()) {
            client.connectTo(
                    server, server.adapter.listen(address, server.requests).address());
            assertEquals(address.getAddress(), server.info().remoteAddress().getAddress());
            client.greet(server);
        }
    }

    @Test
    void aClosedListenerFreesItsPortAtOnce() {
        try (var end = new End()) {
            Listener listener = end.adapter.listen(End.LOOPBACK, end.requests);
            InetSocketAddress address = listener.address();
            assertEquals(
                    Status.ADDRESS_IN_USE,
                    assertThrows(ItException.class, () -> end.adapter.listen(address, end.requests))
                            .status());
            listener.close();
            end.adapter.listen(address, end.requests).close();
            end.endpoint.connect(address);
            assertEquals(Status.NO_LISTENER, end.expect(Kind.FAILED).status());
        }
    }

    @Test
    void silentClientsAreDroppedOldestFirstAndDelayNobody() throws IOException {
        try (var client = new End();
                var server = new End()) {
            var address = server.adapter
                    .listen(
                            End.LOOPBACK,
                            server.requests,
                            ListenOptions.defaults().withHandshakeLimit(2))
                    .address();
            try (var oldest = SocketChannel.open(address);
                    var slow = SocketChannel.open(address)) {
                slow.write(StandardCharsets.US_ASCII.encode("MPA ID"));
                client.connectTo(server, address);
                assertThrows(IOException.class, () -> oldest.read(ByteBuffer.allocate(1)));
                assertEquals(1, server.adapter.statistics().count(Counter.FAILED_HANDSHAKES));
            }
        }
    }

    @Test
    void aConversionWithoutReadyMessageIsEstablishedByItsFirstMessage() throws IOException {
        try (var client = new End(DEFAULTS.withRevision(Revision.IETF));
                var server = new End()) {
            SocketChannel[] sockets = sockets();
            server.adapter.listen(sockets[1], server.requests, ListenOptions.defaults());
            client.endpoint.convert(sockets[0], ConnectOptions.defaults());
            server.requests.take(End.WAIT).accept(server.endpoint, new byte[] {9});
            assertArrayEquals(new byte[] {9}, client.expect(Kind.ACCEPT_ARRIVED).privateData());
            assertEquals(0, client.connections.pending() + server.connections.pending());
            client.greet(server);
            client.expect(Kind.ESTABLISHED);
            server.expect(Kind.ESTABLISHED);
        }
    }

    @Test
    void rawConversionSwitchesAfterTheLastStreamingMessage() throws IOException {
        try (var active = new End();
                var passive = new End()) {
            SocketChannel[] sockets = sockets();
            active.endpoint.convertRaw(sockets[0], new byte[] {'G'});
            assertEquals(1, sockets[1].read(ByteBuffer.allocate(8)));
            passive.endpoint.acceptRaw(sockets[1]);
            IwarpInfo terms = passive.expect(Kind.ESTABLISHED)
                    .info()
                    .orElseThrow()
                    .iwarp()
                    .orElseThrow();
            assertTrue(terms.revision() == Revision.RDMAC
                    && terms.crc()
                    && terms.sendsMarkers()
                    && terms.receivesMarkers());
            assertEquals(0, active.connections.pending());
            passive.greet(active);
            active.expect(Kind.ESTABLISHED);
            active.greet(passive);
        }
    }

    @Test
    void rawConversionWithoutCrcIsRefusedAndLeavesTheSocketAlone() throws IOException {
        SocketChannel[] sockets = sockets();
        try (var end = new End(DEFAULTS.withCrc(false));
                var mine = sockets[0];
                var _ = sockets[1]) {
            assertEquals(
                    Status.INVALID_ARGUMENT,
                    assertThrows(ItException.class, () -> end.endpoint.acceptRaw(mine))
                            .status());
            assertTrue(mine.isOpen() && mine.isBlocking());
        }
    }

    private static SocketChannel[] sockets() throws IOException {
        try (var listener = ServerSocketChannel.open().bind(End.LOOPBACK)) {
            return new SocketChannel[] {SocketChannel.open(listener.getLocalAddress()), listener.accept()};
        }
    }
}
