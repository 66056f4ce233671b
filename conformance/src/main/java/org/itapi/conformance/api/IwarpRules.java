package org.itapi.conformance.api;

import static org.itapi.Access.REMOTE_ATOMIC;
import static org.itapi.Access.REMOTE_READ;
import static org.itapi.Access.REMOTE_WRITE;
import static org.itapi.LocalBuffer.EMPTY;
import static org.itapi.Operation.READ;
import static org.itapi.PostFlags.NONE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import org.itapi.AsyncEvent;
import org.itapi.Capability;
import org.itapi.ConnectOptions;
import org.itapi.ConnectionEvent.Kind;
import org.itapi.ConnectionInfo;
import org.itapi.ConnectionRequest;
import org.itapi.Counter;
import org.itapi.EndpointState;
import org.itapi.EventDispatcher;
import org.itapi.Failure;
import org.itapi.IwarpInfo;
import org.itapi.IwarpOptions;
import org.itapi.IwarpOptions.ReadyToReceive;
import org.itapi.IwarpOptions.Revision;
import org.itapi.LatencyDomain;
import org.itapi.ListenOptions;
import org.itapi.LocalMemoryRegion;
import org.itapi.PeerAttributes;
import org.itapi.PeerMatch;
import org.itapi.RemoteBuffer;
import org.itapi.Status;
import org.itapi.Terminate;
import org.itapi.conformance.Rule;
import org.itapi.conformance.harness.Bytes;
import org.itapi.conformance.harness.Side;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** iWARP's options and socket conversion, as the API shows them. The wire suite checks the bytes. */
final class IwarpRules extends ApiRules {
    private static final IwarpOptions IWARP = IwarpOptions.defaults();

    @ParameterizedTest(name = "{0}")
    @ValueSource(ints = {0, 1, 2, 4, 8, 15})
    @Rule(
            id = "IWARP-1",
            source = "IwarpOptions",
            text = "CRC is used if either side asks, markers go to the side that asks, and both report it.",
            needs = Capability.IWARP_OPTIONS)
    void crcAndMarkers(int bits) {
        IwarpOptions active = IWARP.withCrc((bits & 1) != 0).withMarkers((bits & 2) != 0);
        IwarpOptions passive = IWARP.withCrc((bits & 4) != 0).withMarkers((bits & 8) != 0);
        connectWith(active, passive);
        assertEquals(active.crc() || passive.crc(), settled(a).crc(), "CRC");
        assertEquals(settled(a).crc(), settled(b).crc(), "CRC at the passive side");
        assertEquals(
                List.of(active.markers(), passive.markers()),
                List.of(settled(a).receivesMarkers(), settled(a).sendsMarkers()));
        assertEquals(
                List.of(active.markers(), passive.markers()),
                List.of(settled(b).sendsMarkers(), settled(b).receivesMarkers()));
        assertCarriesData();
    }

    @ParameterizedTest(name = "{0}")
    @EnumSource
    @Rule(
            id = "IWARP-2",
            source = "IwarpOptions.withRevision",
            text = "Two sides settle on the lower of their revisions, whichever side has it.",
            needs = Capability.IWARP_OPTIONS)
    void revisions(Revision revision) {
        for (boolean activeIsLower : new boolean[] {true, false}) {
            IwarpOptions lower = IWARP.withRevision(revision);
            connectWith(activeIsLower ? lower : IWARP.withPermissive(true), activeIsLower ? IWARP : lower);
            assertEquals(
                    List.of(revision, revision),
                    List.of(settled(a).revision(), settled(b).revision()));
            assertEquals(
                    revision != Revision.ENHANCED,
                    b.endpoint().connection().orElseThrow().peerSendsFirst(),
                    "peerSendsFirst()");
            assertCarriesData();
        }
    }

    @ParameterizedTest(name = "{0}")
    @EnumSource
    @Rule(
            id = "IWARP-3",
            source = "IwarpOptions.withReadyToReceive",
            text = "Each ready-to-receive message lets the passive side send first, and neither application sees it.",
            needs = Capability.IWARP_OPTIONS)
    void readyToReceive(ReadyToReceive kind) {
        connectWith(IWARP.withReadyToReceive(kind), IWARP);
        assertEquals(Set.of(kind), settled(a).readyToReceive());
        pair.reversed().sync();
        pair.sync();
        b.staysQuiet();
    }

    @Test
    @Rule(
            id = "IWARP-4",
            source = "IwarpOptions",
            text =
                    "Small segments, small socket buffers and a delayed first message change nothing that the application sees.",
            needs = Capability.IWARP_OPTIONS)
    void socketSettings() {
        IwarpOptions small = IWARP.withSegmentSize(536)
                .withSendBufferSize(32_768)
                .withReceiveBufferSize(131_072)
                .withNoDelay(false)
                .withFirstMessageDelay(Duration.ofMillis(5));
        connectWith(small, small);
        assertCarriesData();
    }

    @Test
    @Rule(
            id = "IWARP-5",
            source = CAPABILITIES,
            text = "With RFC 7306 turned off, the endpoint's capabilities say so and those posts are refused.",
            needs = Capability.IWARP_OPTIONS)
    void extensionsOff() {
        connectWith(IWARP.withExtensions(false), IWARP);
        assertFalse(
                a.endpoint().capabilities().contains(Capability.ATOMICS)
                        || a.endpoint().capabilities().contains(Capability.IMMEDIATE_DATA),
                "The endpoint has " + a.endpoint().capabilities());
        RemoteBuffer target = b.memory(8, REMOTE_WRITE).remoteBuffer();
        refused(Status.UNSUPPORTED, () -> a.endpoint().postFetchAdd(a.sink(8).buffer(), target, 1, 1));
        refused(Status.UNSUPPORTED, () -> a.endpoint().postWriteWithImmediate(EMPTY, target, 1, 1, NONE));
        pair.sync();
    }

    @Test
    @Rule(
            id = "IWARP-6",
            source = "Failure.terminate",
            text =
                    "An atomic to a peer that has RFC 7306 turned off changes nothing, and both sides learn of the same Terminate.",
            needs = {Capability.IWARP_OPTIONS, Capability.ATOMICS, Capability.BREAK_CAUSES})
    void terminateIsReported() {
        connectWith(IWARP, IWARP.withExtensions(false));
        LocalMemoryRegion target = b.memory(8, REMOTE_ATOMIC);
        a.endpoint().postFetchAdd(a.sink(8).buffer(), target.remoteBuffer(), 1, 1);
        Terminate sent = breaks(b, "passive", Status.UNSUPPORTED, Status.PROTOCOL_ERROR)
                .failure()
                .flatMap(Failure::terminate)
                .orElseThrow();
        // The wire has one code for an operation that is unknown, turned off or not allowed.
        Terminate got = breaks(a, "active", Status.UNSUPPORTED, Status.OPERATION_NOT_ALLOWED, Status.PROTOCOL_ERROR)
                .failure()
                .flatMap(Failure::terminate)
                .orElseThrow();
        assertTrue(sent.isSent(), "The target raised the Terminate");
        assertEquals(Terminate.received(sent.layer(), sent.type(), sent.code()), got);
        Bytes.assertZero(target.segment(), "The target");
    }

    @ParameterizedTest(name = "{0}")
    @EnumSource
    @Rule(
            id = "CONVERT-1",
            source = "Endpoint.convert",
            text = "A socket that has carried ordinary bytes becomes an endpoint, which the first message establishes.",
            needs = Capability.SOCKET_CONVERSION)
    void convert(Revision revision) throws IOException {
        List<SocketChannel> sockets = sockets();
        ListenOptions listen = ListenOptions.defaults();
        if (has(Capability.IWARP_OPTIONS)) {
            // A converted socket cannot be dialled again with a lower revision, so both sides name the same.
            listen = listen.withIwarp(IWARP.withRevision(revision));
            a.use(DEFAULTS.withIwarp(IWARP.withRevision(revision)));
        }
        sockets.get(0).write(ByteBuffer.wrap(Bytes.pattern(5, 1)));
        Bytes.assertSame(Bytes.pattern(5, 1), read(sockets.get(1), 5), "The stream data");
        b.adapter().listen(sockets.get(1), b.requests(), listen);
        a.endpoint().convert(sockets.get(0), ConnectOptions.defaults().withPrivateData(Bytes.pattern(9, 2)));
        ConnectionRequest request = b.take(b.requests(), "the request");
        assertPrivateData(Bytes.pattern(9, 2), request.privateData());
        request.accept(b.endpoint(), Bytes.pattern(7, 3));
        assertPrivateData(Bytes.pattern(7, 3), a.event(Kind.ACCEPT_ARRIVED).privateData());
        // Where there is a ready-to-receive message, it is the first message.
        if (settled(a).readyToReceive().isEmpty()) {
            b.staysQuiet();
            assertEquals(EndpointState.ACTIVE_PENDING2, a.endpoint().state());
            assertEquals(EndpointState.PASSIVE_PENDING, b.endpoint().state());
        }
        pair.sync();
        a.event(Kind.ESTABLISHED);
        b.event(Kind.ESTABLISHED);
        assertCarriesData();
    }

    @Test
    @Rule(
            id = "CONVERT-2",
            source = "Endpoint.convertRaw",
            text =
                    "In raw mode the passive side is established at once, and the active side by its peer's first message.",
            needs = Capability.SOCKET_CONVERSION)
    void convertRaw() throws IOException {
        List<SocketChannel> sockets = rawSockets();
        byte[] last = Bytes.pattern(6, 1);
        refused(Status.INVALID_ARGUMENT, () -> a.endpoint().convertRaw(sockets.get(0), new byte[0]), "acceptRaw");
        a.endpoint().convertRaw(sockets.get(0), last);
        Bytes.assertSame(last, read(sockets.get(1), 6), "The last streaming message");
        b.endpoint().acceptRaw(sockets.get(1));
        b.event(Kind.ESTABLISHED);
        a.staysQuiet();
        assertEquals(EndpointState.PASSIVE_WAITING, a.endpoint().state());
        pair.reversed().sync();
        a.event(Kind.ESTABLISHED);
        assertEquals(Revision.RDMAC, settled(a).revision());
        assertCarriesData();
    }

    @Test
    @Rule(
            id = "CONVERT-3",
            source = "Endpoint.convertRaw",
            text = "A raw conversion whose peer hangs up ends with one event.",
            needs = Capability.SOCKET_CONVERSION)
    void rawPeerHangsUp() throws IOException {
        List<SocketChannel> sockets = rawSockets();
        a.endpoint().convertRaw(sockets.get(0), new byte[1]);
        sockets.get(1).close();
        a.event(Kind.FAILED);
        a.staysQuiet();
    }

    @Test
    @Rule(
            id = "CONVERT-4",
            source = "InterfaceAdapter.listen",
            text = "A socket that brings no Request in time is closed, counted and reported.",
            needs = Capability.SOCKET_CONVERSION)
    void silentSocket() throws IOException {
        List<SocketChannel> sockets = sockets();
        EventDispatcher<AsyncEvent> errors = b.adapter().createAsyncDispatcher(4);
        b.adapter()
                .listen(
                        sockets.get(1),
                        b.requests(),
                        ListenOptions.defaults().withHandshakeTimeout(SHORT).withHandshakeLimit(1));
        assertEquals(
                AsyncEvent.Kind.HANDSHAKE_FAILED,
                b.take(errors, "the failed handshake").kind());
        assertEquals(1, b.adapter().statistics().count(Counter.FAILED_HANDSHAKES));
        eventually(() -> !sockets.get(1).isOpen(), "the socket is closed");
        assertEquals(0, b.requests().pending());
    }

    @Test
    @Rule(
            id = "CONVERT-5",
            source = "Status.PROTOCOL_ERROR",
            text = "A conversion whose peer answers with something other than an MPA Reply fails with that cause.",
            needs = Capability.SOCKET_CONVERSION)
    void peerSpeaksAnotherProtocol() throws IOException {
        List<SocketChannel> sockets = sockets();
        a.endpoint().convert(sockets.get(0), ConnectOptions.defaults());
        sockets.get(1).write(ByteBuffer.wrap(Bytes.pattern(64, 1)));
        assertEquals(Status.PROTOCOL_ERROR, a.event(Kind.FAILED).status());
    }

    @Test
    @Rule(
            id = "CONVERT-6",
            source = CONNECTIONS,
            text = "A raw conversion whose peer never sends fails at the deadline of its latency domain.",
            needs = Capability.SOCKET_CONVERSION)
    void rawDeadline() throws IOException {
        List<SocketChannel> sockets = rawSockets();
        a.adapter().peers().put(PeerMatch.any(), PeerAttributes.defaults().withLatencyDomain(LatencyDomain.NEAR));
        a.endpoint().convertRaw(sockets.get(0), new byte[1]);
        a.connections().await(LatencyDomain.NEAR.connectTimeout());
        assertEquals(Status.TIMED_OUT, a.event(Kind.FAILED).status());
    }

    @Test
    @Rule(
            id = "CONVERT-7",
            source = CONNECTIONS,
            text = "A disconnect while a raw conversion waits takes effect once the connection is up.",
            needs = Capability.SOCKET_CONVERSION)
    void disconnectWhileWaiting() throws IOException {
        List<SocketChannel> sockets = rawSockets();
        a.endpoint().convertRaw(sockets.get(0), new byte[1]);
        a.endpoint().disconnect();
        read(sockets.get(1), 1);
        b.endpoint().acceptRaw(sockets.get(1));
        b.event(Kind.ESTABLISHED);
        b.endpoint().postWrite(EMPTY, RemoteBuffer.EMPTY, 1);
        a.event(Kind.ESTABLISHED);
        a.event(Kind.DISCONNECTED);
        b.event(Kind.DISCONNECTED);
    }

    private void connectWith(IwarpOptions active, IwarpOptions passive) {
        open();
        a.use(DEFAULTS.withIwarp(active));
        b.listen(ListenOptions.defaults().withIwarp(passive));
        pair.connect();
    }

    private static IwarpInfo settled(Side side) {
        return side.endpoint().connection().flatMap(ConnectionInfo::iwarp).orElseThrow();
    }

    private void assertCarriesData() {
        LocalMemoryRegion source = a.filled(70_001, 1);
        LocalMemoryRegion sink = a.sink(70_001);
        RemoteBuffer remote = b.memory(70_001, REMOTE_READ, REMOTE_WRITE).remoteBuffer();
        write(pair, source.buffer(), remote);
        a.endpoint().postRead(sink.buffer(), remote, 1);
        a.succeeded(READ, 1);
        Bytes.assertSame(source.segment(), sink.segment(), "What was written and read back");
    }

    /** Opens the two sides, and returns a connected socket for each. */
    private List<SocketChannel> sockets() throws IOException {
        open();
        try (ServerSocketChannel server =
                ServerSocketChannel.open().bind(fixture().anyPort())) {
            return List.of(
                    fixture().own(SocketChannel.open(server.getLocalAddress())),
                    fixture().own(server.accept()));
        }
    }

    /** Raw mode is refused on an endpoint whose options turn CRC or markers off, as the target's may. */
    private List<SocketChannel> rawSockets() throws IOException {
        List<SocketChannel> sockets = sockets();
        if (has(Capability.IWARP_OPTIONS)) {
            a.use(DEFAULTS.withIwarp(IWARP));
            b.use(DEFAULTS.withIwarp(IWARP));
        }
        return sockets;
    }

    private static byte[] read(SocketChannel socket, int length) throws IOException {
        ByteBuffer bytes = ByteBuffer.allocate(length);
        while (bytes.hasRemaining()) {
            assertTrue(socket.read(bytes) >= 0, "The stream ended early");
        }
        return bytes.array();
    }
}
