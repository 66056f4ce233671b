package org.itapi.conformance.api;

import static org.itapi.LocalBuffer.EMPTY;
import static org.itapi.Operation.RECEIVE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.stream.Stream;
import org.itapi.Capability;
import org.itapi.ConnectOptions;
import org.itapi.ConnectionEvent;
import org.itapi.ConnectionEvent.Kind;
import org.itapi.ConnectionInfo;
import org.itapi.ConnectionRequest;
import org.itapi.Counter;
import org.itapi.EndpointState;
import org.itapi.EventDispatcher;
import org.itapi.Limit;
import org.itapi.ListenOptions;
import org.itapi.LocalMemoryRegion;
import org.itapi.PeerAttributes;
import org.itapi.PeerMatch;
import org.itapi.PostFlags;
import org.itapi.RemoteBuffer;
import org.itapi.Status;
import org.itapi.conformance.Rule;
import org.itapi.conformance.harness.Bytes;
import org.itapi.conformance.harness.Pair;
import org.itapi.conformance.harness.Side;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Listening, connecting, accepting and rejecting. */
final class ConnectRules extends ApiRules {
    private static final ConnectOptions PLAIN = ConnectOptions.defaults();

    @Test
    @Rule(
            id = "CONNECT-1",
            source = CONNECTIONS,
            text =
                    "A connect and its accept take both endpoints to CONNECTED, with one event each that names the endpoint.")
    void connectAndAccept() {
        open();
        assertEquals(EndpointState.UNCONNECTED, a.endpoint().state());
        assertEquals(Optional.empty(), a.endpoint().connection());
        ConnectionRequest request = pair.request();
        assertSame(b.listener(), request.listener());
        assertEquals(EndpointState.ACTIVE_PENDING1, a.endpoint().state());
        request.accept(b.endpoint());
        assertTrue(
                Set.of(EndpointState.PASSIVE_PENDING, EndpointState.CONNECTED)
                        .contains(b.endpoint().state()),
                "The state after accept");
        for (Side side : List.of(a, b)) {
            ConnectionEvent event = side.event(Kind.ESTABLISHED).orThrow();
            assertSame(side.endpoint(), event.endpoint());
            assertEquals(Status.SUCCESS, event.status());
            assertFalse(event.isTerminal());
            assertTrue(event.info().isPresent(), "The event has the connection's description");
            assertEquals(EndpointState.CONNECTED, side.endpoint().state());
        }
        a.staysQuiet();
    }

    @Test
    @Rule(
            id = "CONNECT-2",
            source = "ConnectionInfo",
            text = "Port 0 picks a port, and both sides and the request agree on the addresses.")
    void addresses() {
        open();
        ConnectionRequest request = pair.request(PLAIN.withLocalAddress(target().address()));
        request.accept(b.endpoint());
        pair.established();
        ConnectionInfo active = a.endpoint().connection().orElseThrow();
        ConnectionInfo passive = b.endpoint().connection().orElseThrow();
        assertNotEquals(0, b.address().getPort());
        assertEquals(b.address(), active.remoteAddress());
        assertEquals(b.address(), passive.localAddress());
        assertEquals(target().address(), active.localAddress().getAddress());
        assertEquals(active.localAddress(), passive.remoteAddress());
        assertEquals(active.localAddress(), request.info().remoteAddress());
        assertEquals(has(Capability.PEER_USERS), passive.peerUser().isPresent(), "The peer's user is known");
        active.path().ifPresent(path -> assertEquals(target().address(), path.destination()));
    }

    @Test
    @Rule(
            id = "CONNECT-3",
            source = "InterfaceAdapter.listen",
            text = "An adapter that has the IPv6 loopback address connects over it.")
    void ipv6() {
        open();
        InetAddress loopback = InetAddress.ofLiteral("::1");
        assumeTrue(
                fixture().info().ports().stream()
                        .anyMatch(port -> port.addresses().contains(loopback)),
                "The adapter has no port with the address ::1.");
        InetSocketAddress address = b.adapter()
                .listen(new InetSocketAddress(loopback, 0), b.requests())
                .address();
        if (target().options().tls().filter(tls -> tls.peerName().isEmpty()).isPresent()) {
            // The certificate is for the target's address.
            a.adapter()
                    .peers()
                    .put(
                            PeerMatch.any(),
                            PeerAttributes.defaults()
                                    .withAuthentication(target().address().getHostAddress()));
        }
        a.endpoint().connect(address);
        b.take(b.requests(), "a request").accept(b.endpoint());
        pair.established().sync();
        assertEquals(address, a.endpoint().connection().orElseThrow().remoteAddress());
    }

    @ParameterizedTest(name = "{0}")
    @ValueSource(ints = {0, 1, 56, Integer.MAX_VALUE})
    @Rule(
            id = "CONNECT-4",
            source = "Limit.CONNECT_DATA",
            text = "Private data of any length up to the limit arrives on connect, accept and reject.")
    void privateData(int wanted) {
        open();
        byte[] hello = Bytes.pattern(Math.min(wanted, fixture().limit(Limit.CONNECT_DATA)), 1);
        byte[] no = Bytes.pattern(Math.min(wanted, fixture().limit(Limit.REJECT_DATA)), 2);
        byte[] yes = Bytes.pattern(Math.min(wanted, fixture().limit(Limit.ACCEPT_DATA)), 3);
        a.endpoint().connect(b.address(), hello);
        ConnectionRequest request = b.take(b.requests(), "a request");
        assertPrivateData(hello, request.privateData());
        request.reject(no);
        assertPrivateData(no, a.event(Kind.REJECTED).privateData());
        a.use(DEFAULTS);
        pair.request().accept(b.endpoint(), yes);
        assertPrivateData(yes, a.event(Kind.ESTABLISHED).privateData());
    }

    @Test
    @Rule(
            id = "CONNECT-5",
            source = "Limit.CONNECT_DATA",
            text = "One byte more than the limit is refused with both numbers, and the call can be made again.")
    void tooMuchPrivateData() {
        open();
        int connect = fixture().limit(Limit.CONNECT_DATA);
        int accept = fixture().limit(Limit.ACCEPT_DATA);
        int reject = fixture().limit(Limit.REJECT_DATA);
        refused(
                Status.LIMIT_EXCEEDED,
                () -> a.endpoint().connect(b.address(), new byte[connect + 1]),
                connect + 1,
                connect);
        ConnectionRequest request = pair.request();
        refused(Status.LIMIT_EXCEEDED, () -> request.accept(b.endpoint(), new byte[accept + 1]), accept + 1, accept);
        refused(Status.LIMIT_EXCEEDED, () -> request.reject(new byte[reject + 1]), reject + 1, reject);
        request.accept(b.endpoint());
        pair.established().sync();
    }

    @Test
    @Rule(
            id = "CONNECT-6",
            source = CONNECTIONS,
            text = "A rejected connect ends in one REJECTED event, after its receives are flushed.")
    void reject() {
        open();
        a.endpoint().postReceive(EMPTY, 1);
        pair.request().reject();
        ConnectionEvent event = a.event(Kind.REJECTED);
        assertEquals(Status.REJECTED, event.status());
        refused(Status.REJECTED, event::orThrow);
        assertEquals(EndpointState.NON_OPERATIONAL, a.endpoint().state());
        assertEquals(1, a.completions().pending(), "Completions before the terminal event");
        a.completed(RECEIVE, 1, Status.FLUSHED);
        a.staysQuiet();
    }

    @Test
    @Rule(
            id = "CONNECT-7",
            source = "Status.NO_LISTENER",
            text = "A connect to a closed listener's address fails, and is told apart from a rejection.")
    void noListener() {
        open();
        InetSocketAddress address = b.address();
        b.listener().close();
        a.endpoint().connect(address);
        assertEquals(Status.NO_LISTENER, a.event(Kind.FAILED).status());
        a.staysQuiet();
    }

    @Test
    @Rule(
            id = "CONNECT-8",
            source = CONNECTIONS,
            text =
                    "A connect that nobody answers times out once; a late accept ends cleanly, and the listener goes on.")
    void timeoutAndLateAccept() {
        open();
        ConnectionRequest request = null;
        // On a slow machine a short deadline can pass before the request is even delivered.
        for (Duration timeout = SHORT; request == null; timeout = timeout.multipliedBy(3)) {
            b = b.sibling(); // A request that comes late must not be taken for a later attempt's.
            long start = System.nanoTime();
            a.use(DEFAULTS).connect(b.address(), PLAIN.withTimeout(timeout));
            assertEquals(Status.TIMED_OUT, a.event(Kind.FAILED).status());
            assertTrue(System.nanoTime() - start >= timeout.toNanos(), "The connect gave up before its deadline");
            request = b.requests().tryTake().orElse(null);
        }
        request.accept(b.endpoint());
        ConnectionEvent event = b.take(b.connections(), "the outcome of the late accept");
        if (event.kind() == Kind.ESTABLISHED) {
            event = b.terminal();
        }
        assertTrue(event.isTerminal(), Side.describe(event));
        a.staysQuiet();
        b.use(DEFAULTS);
        new Pair(a.sibling(), b).connect().sync();
    }

    @Test
    @Rule(
            id = "CONNECT-9",
            source = "ListenOptions.withAnswerTimeout",
            text = "A request that the application leaves unanswered is rejected at the answer timeout, and counted.")
    void answerTimeout() {
        open();
        assertEquals(
                SHORT,
                b.listen(ListenOptions.defaults().withAnswerTimeout(SHORT))
                        .options()
                        .answerTimeout());
        a.endpoint().connect(b.address());
        assertEquals(Status.LISTENER_BUSY, a.terminal().status());
        assertEquals(1, b.adapter().statistics().count(Counter.REFUSED_REQUESTS));
    }

    @Test
    @Rule(id = "CONNECT-10", source = "Endpoint.disconnect", text = "A disconnect gives up a pending connect.")
    void abortConnect() {
        open();
        pair.request();
        a.endpoint().disconnect();
        assertEquals(Status.ABORTED, a.event(Kind.FAILED).status());
        a.staysQuiet();
    }

    @Test
    @Rule(
            id = "CONNECT-11",
            source = CONNECTIONS,
            text =
                    "Receives are accepted before a connection, other posts as soon as accept returns, and ESTABLISHED precedes their completions.")
    void postsAroundAccept() {
        open();
        LocalMemoryRegion sink = a.memory(8);
        LocalMemoryRegion source = b.filled(8, 1);
        a.endpoint().postReceive(sink.buffer(), 1);
        b.endpoint().postReceive(EMPTY, 2);
        pair.request().accept(b.endpoint());
        b.endpoint().postSend(source.buffer(), 3, PostFlags.UNSIGNALLED);
        a.event(Kind.ESTABLISHED);
        a.endpoint().postSend(EMPTY, 4, PostFlags.UNSIGNALLED);
        b.succeeded(RECEIVE, 2);
        assertEquals(Optional.of(Kind.ESTABLISHED), b.connections().tryTake().map(ConnectionEvent::kind));
        a.succeeded(RECEIVE, 1);
        Bytes.assertSame(source.segment(), sink.segment(), "The passive side's first message");
    }

    @Test
    @Rule(
            id = "CONNECT-12",
            source = "ConnectionInfo.peerSendsFirst",
            text =
                    "The passive side can send first, unless it reports that its output is held until the peer's first message.")
    void passiveSendsFirst() {
        open();
        a.endpoint().postReceive(EMPTY, 1);
        pair.request().accept(b.endpoint());
        a.event(Kind.ESTABLISHED);
        b.event(Kind.ESTABLISHED);
        b.endpoint().postSend(EMPTY, 2);
        if (b.endpoint().connection().orElseThrow().peerSendsFirst()) {
            a.staysQuiet();
            a.endpoint().postWrite(EMPTY, RemoteBuffer.EMPTY, 3, PostFlags.UNSIGNALLED);
        }
        a.succeeded(RECEIVE, 1);
    }

    @Test
    @Rule(
            id = "CONNECT-13",
            source = "ConnectionRequest",
            text = "A request is answered once, and an endpoint that cannot take it leaves it open.")
    void answerOnce() {
        connect();
        Pair next = pair.sibling();
        ConnectionRequest request = next.request();
        refused(Status.INVALID_STATE, () -> request.accept(b.endpoint()));
        refused(Status.WRONG_ZONE, () -> request.accept(a.sibling().endpoint()));
        request.accept(next.passive().endpoint());
        refused(Status.INVALID_STATE, request::reject);
        refused(Status.INVALID_STATE, () -> request.accept(b.sibling().endpoint()));
        refused(Status.INVALID_STATE, () -> request.handOff(b.requests()));
        next.established().sync();
        pair.sync();
    }

    @Test
    @Rule(
            id = "CONNECT-14",
            source = "ConnectionRequest.handOff",
            text =
                    "A request that is handed off arrives whole at the other dispatcher; a full one refuses it and leaves it open.")
    void handOff() {
        open();
        EventDispatcher<ConnectionRequest> worker = b.adapter().createRequestDispatcher(1);
        byte[] data = Bytes.pattern(20, 1);
        ConnectionRequest first = pair.request(PLAIN.withPrivateData(data));
        first.handOff(worker);
        refused(Status.INVALID_STATE, first::reject);
        Side late = a.sibling();
        ConnectionRequest second = new Pair(late, b).request();
        refused(Status.QUEUE_FULL, () -> second.handOff(worker));
        second.reject();
        late.event(Kind.REJECTED);
        ConnectionRequest moved = b.take(worker, "the request");
        assertPrivateData(data, moved.privateData());
        moved.accept(b.endpoint());
        pair.established().sync();
    }

    @Test
    @Rule(
            id = "CONNECT-15",
            source = "Listener",
            text = "Closing a listener rejects unanswered requests, and leaves accepted connections alone.")
    void closeListener() {
        connect();
        Side late = a.sibling();
        new Pair(late, b).request();
        b.listener().close();
        assertOneOf(
                late.terminal().status(),
                "The unanswered connect",
                Status.REJECTED,
                Status.LISTENER_BUSY,
                Status.NO_LISTENER);
        pair.sync();
    }

    @Test
    @Rule(
            id = "CONNECT-16",
            source = "Status.ADDRESS_IN_USE",
            text = "A second listener on an address is refused until the first is closed.")
    void addressInUse() {
        open();
        InetSocketAddress address = b.address();
        refused(Status.ADDRESS_IN_USE, () -> a.adapter().listen(address, a.requests()), address.getPort());
        b.listener().close();
        assertEquals(address, a.adapter().listen(address, a.requests()).address());
    }

    @Test
    @Rule(
            id = "CONNECT-17",
            source = "Status.ADDRESS_UNAVAILABLE",
            text = "Listening on an address that is not the adapter's is refused by name.")
    void foreignAddress() {
        open();
        // RFC 5737 keeps this address for documentation, and listening sends nothing.
        var address = new InetSocketAddress(InetAddress.ofLiteral("203.0.113.77"), 0);
        refused(Status.ADDRESS_UNAVAILABLE, () -> b.adapter().listen(address, b.requests()), "203.0.113.77");
    }

    @Test
    @Rule(
            id = "CONNECT-18",
            source = "ConnectOptions.withReadDepthNegotiation",
            text = "Where the sides exchange read depths, each outbound depth is lowered to the peer's inbound depth.")
    void readDepthsAreNegotiated() {
        open();
        a.use(DEFAULTS.withInboundReadDepth(3).withOutboundReadDepth(8));
        b.use(DEFAULTS.withInboundReadDepth(2).withOutboundReadDepth(6));
        ConnectionRequest request = pair.request();
        assumeTrue(
                request.info().peerInboundReadDepth().isPresent(),
                "The start-up protocol in use carries no read depths.");
        assertEquals(OptionalInt.of(3), request.info().peerInboundReadDepth());
        assertEquals(OptionalInt.of(8), request.info().peerOutboundReadDepth());
        request.accept(b.endpoint());
        pair.established();
        assertEquals(2, a.endpoint().connection().orElseThrow().outboundReadDepth());
        assertEquals(3, b.endpoint().connection().orElseThrow().outboundReadDepth());
        assertEquals(3, a.endpoint().connection().orElseThrow().inboundReadDepth());
        assertEquals(2, b.endpoint().connection().orElseThrow().inboundReadDepth());
    }

    @Test
    @Rule(
            id = "CONNECT-19",
            source = "ConnectOptions.withReadDepthNegotiation",
            text = "With negotiation off, the active side keeps its own read depths.")
    void readDepthsAreKept() {
        open();
        a.use(DEFAULTS.withInboundReadDepth(4).withOutboundReadDepth(8));
        b.use(DEFAULTS.withInboundReadDepth(2).withOutboundReadDepth(4));
        pair.request(PLAIN.withReadDepthNegotiation(false)).accept(b.endpoint());
        pair.established();
        assertEquals(8, a.endpoint().connection().orElseThrow().outboundReadDepth());
        assertEquals(4, a.endpoint().connection().orElseThrow().inboundReadDepth());
    }

    @Test
    @Rule(id = "CONNECT-22", source = CONNECTIONS, text = "Connects that are made at once each reach their own peer.")
    void manyAtOnce() {
        open();
        List<Side> clients = Stream.generate(a::sibling).limit(8).toList();
        for (int i = 0; i < clients.size(); i++) {
            clients.get(i)
                    .endpoint()
                    .connect(b.address(), PLAIN.withTimeout(arrival()).withPrivateData(new byte[] {(byte) i}));
        }
        var pairs = new ArrayList<Pair>();
        for (int i = 0; i < clients.size(); i++) {
            ConnectionRequest request = b.take(b.requests(), "a request");
            pairs.add(new Pair(clients.get(request.privateData()[0]), b.sibling()));
            request.accept(pairs.getLast().passive().endpoint());
        }
        pairs.forEach(each -> each.established().sync());
    }
}
