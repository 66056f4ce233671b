package org.itapi.conformance.api;

import static org.itapi.Access.REMOTE_ATOMIC;
import static org.itapi.Access.REMOTE_READ;
import static org.itapi.Access.REMOTE_WRITE;
import static org.itapi.LocalBuffer.EMPTY;
import static org.itapi.Operation.FETCH_ADD;
import static org.itapi.Operation.READ;
import static org.itapi.Operation.RECEIVE;
import static org.itapi.Operation.SEND;
import static org.itapi.Operation.WRITE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import org.itapi.AdapterOptions;
import org.itapi.Capability;
import org.itapi.ConnectionEvent.Kind;
import org.itapi.Counter;
import org.itapi.ItException;
import org.itapi.LatencyDomain;
import org.itapi.ListenOptions;
import org.itapi.LocalMemoryRegion;
import org.itapi.Operation;
import org.itapi.PeerAttributes;
import org.itapi.PeerAttributes.Admission;
import org.itapi.PeerMatch;
import org.itapi.PeerTable;
import org.itapi.RemoteBuffer;
import org.itapi.Status;
import org.itapi.conformance.Rule;
import org.itapi.conformance.harness.Bytes;
import org.itapi.conformance.harness.Pair;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The peer table. */
final class PeerRules extends ApiRules {
    private static final PeerAttributes ALLOW = PeerAttributes.defaults();
    private static final PeerAttributes DENY = ALLOW.withAdmission(Admission.DENY);

    @Test
    @Rule(id = "PEER-1", source = "PeerTable", text = "Entries are added, replaced, listed and removed.")
    void entries() {
        open();
        PeerTable table = a.adapter().peers();
        assertEquals(Map.of(), table.entries());
        table.put(self(), DENY);
        Map<PeerMatch, PeerAttributes> earlier = table.entries();
        table.put(self(), ALLOW);
        table.put(PeerMatch.any(), DENY);
        assertEquals(Map.of(self(), ALLOW, PeerMatch.any(), DENY), table.entries());
        assertEquals(Map.of(self(), DENY), earlier, "An earlier copy");
        assertTrue(table.remove(self()));
        assertFalse(table.remove(self()));
    }

    @Test
    @Rule(
            id = "PEER-2",
            source = "PeerAttributes.Admission",
            text =
                    "A denied address is turned away before the application sees a request, is counted, and is let in once the entry goes.")
    void deniedAddress() {
        open();
        b.adapter().peers().put(self(), DENY);
        assertTurnedAway(Status.ADDRESS_DENIED);
        b.adapter().peers().remove(self());
        a.use(DEFAULTS);
        pair.connect().sync();
    }

    @Test
    @Rule(
            id = "PEER-3",
            source = "PeerAttributes.Admission",
            text = "Connecting to a denied address fails, and no request goes out.")
    void connectToDenied() {
        open();
        a.adapter().peers().put(self(), DENY);
        try {
            a.endpoint().connect(b.address());
            assertEquals(Status.ADDRESS_DENIED, a.terminal().status());
        } catch (ItException atTheCall) {
            assertEquals(Status.ADDRESS_DENIED, atTheCall.status());
        }
        b.staysQuiet(b.requests());
    }

    @Test
    @Rule(
            id = "PEER-4",
            source = "PeerTable",
            text =
                    "The longest prefix wins over shorter ones and the wildcard, and a prefix that does not cover the peer is ignored.")
    void longestPrefixWins() {
        open();
        PeerTable table = b.adapter().peers();
        byte[] other = target().address().getAddress();
        other[other.length - 1] ^= 1;
        table.put(PeerMatch.prefix(target().address(), 13), ALLOW);
        table.put(PeerMatch.any(), DENY);
        table.put(PeerMatch.prefix(target().address(), 5), DENY);
        table.put(PeerMatch.address(address(other)), DENY);
        pair.sibling().connect().sync();
        table.put(PeerMatch.prefix(target().address(), 8 * other.length - 1), DENY);
        assertTurnedAway(Status.ADDRESS_DENIED);
    }

    @Test
    @Rule(
            id = "PEER-5",
            source = "PeerMatch.user",
            text = "A user's entry wins over its address's, and a denied user is turned away with that cause.",
            needs = Capability.PEER_USERS)
    void deniedUser() {
        open();
        int user = ownUser();
        b.listen(ListenOptions.defaults().withAnyUser(true));
        b.adapter().peers().put(PeerMatch.user(user + 1), DENY);
        b.adapter().peers().put(self(), DENY);
        b.adapter().peers().put(PeerMatch.user(user), ALLOW);
        pair.sibling().connect().sync();
        b.adapter().peers().put(self(), ALLOW);
        b.adapter().peers().put(PeerMatch.user(user), DENY);
        assertTurnedAway(Status.USER_DENIED);
    }

    @ParameterizedTest(name = "{0}")
    @ValueSource(ints = {0, 8})
    @Rule(
            id = "PEER-6",
            source = "PeerAttributes.withAccessKey",
            text = "Sides connect only with the same access key, and a mismatch is turned away with that cause.",
            needs = Capability.PEER_ACCESS_KEYS)
    void accessKeys(int wrong) {
        open();
        b.adapter().peers().put(PeerMatch.any(), ALLOW.withAccessKey(7));
        a.adapter().peers().put(PeerMatch.any(), ALLOW.withAccessKey(wrong));
        assertTurnedAway(Status.ACCESS_KEY_MISMATCH);
        a.adapter().peers().put(PeerMatch.any(), ALLOW.withAccessKey(7));
        a.use(DEFAULTS);
        pair.connect().sync();
    }

    @Test
    @Rule(
            id = "PEER-7",
            source = "PeerAttributes.withOperations",
            text = "A post outside the peer's set is refused, and the others work.",
            needs = Capability.PEER_OPERATIONS)
    void postOutsideTheSet() {
        open();
        a.adapter().peers().put(self(), ALLOW.withOperations(SEND, WRITE));
        pair.connect();
        LocalMemoryRegion sink = a.sink(8);
        RemoteBuffer remote = b.filled(8, 1, REMOTE_READ, REMOTE_WRITE).remoteBuffer();
        refused(Status.OPERATION_NOT_ALLOWED, () -> a.endpoint().postRead(sink.buffer(), remote, 1), READ);
        assertFalse(a.endpoint().capabilities().contains(Capability.ATOMICS), "The endpoint claims atomics");
        write(pair, sink.buffer(), remote);
        Bytes.assertZero(sink.segment(), "The sink");
    }

    @ParameterizedTest(name = "{0}")
    @EnumSource(names = {"SEND", "WRITE", "READ", "FETCH_ADD"})
    @Rule(
            id = "PEER-8",
            source = "PeerAttributes.withOperations",
            text =
                    "An incoming operation outside the peer's set moves no byte, and breaks the connection with that cause.",
            needs = Capability.PEER_OPERATIONS)
    void incomingOutsideTheSet(Operation operation) {
        if (operation == FETCH_ADD) {
            fixture().require(Capability.ATOMICS);
        }
        open();
        Operation[] others =
                ALLOW.operations().stream().filter(other -> other != operation).toArray(Operation[]::new);
        // A trusted peer is held to its set too, although it may map the memory.
        b.adapter()
                .peers()
                .put(
                        self(),
                        ALLOW.withOperations(others)
                                .withAdmission(has(Capability.PEER_TRUST) ? Admission.TRUST : Admission.ALLOW));
        pair.request().accept(b.endpoint());
        a.event(Kind.ESTABLISHED);
        b.event(Kind.ESTABLISHED);
        LocalMemoryRegion local = a.sink(8);
        LocalMemoryRegion target =
                b.filled(8, 1, REMOTE_READ, REMOTE_WRITE, operation == FETCH_ADD ? REMOTE_ATOMIC : REMOTE_READ);
        b.endpoint().postReceive(target.buffer(), 1);
        switch (operation) {
            case SEND -> a.endpoint().postSend(local.buffer(), 2);
            case WRITE -> a.endpoint().postWrite(local.buffer(), target.remoteBuffer(), 2);
            case READ -> a.endpoint().postRead(local.buffer(), target.remoteBuffer(), 2);
            default -> a.endpoint().postFetchAdd(local.buffer(), target.remoteBuffer(), 1, 2);
        }
        breaks(b, "passive", Status.OPERATION_NOT_ALLOWED);
        breaks(a, "active", Status.OPERATION_NOT_ALLOWED, Status.PROTOCOL_ERROR);
        Bytes.assertSame(Bytes.pattern(8, 1), Bytes.of(target.segment()), "The target");
        Bytes.assertZero(local.segment(), "The initiator's buffer");
    }

    @Test
    @Rule(
            id = "PEER-9",
            source = "PeerTable",
            text = "A change that takes nothing from a live connection leaves it alone, and a denial breaks it.")
    void liveChange() {
        connect();
        b.adapter().peers().put(PeerMatch.address(InetAddress.ofLiteral("203.0.113.77")), DENY);
        b.adapter()
                .peers()
                .put(
                        self(),
                        ALLOW.withLatencyDomain(LatencyDomain.WIDE)
                                .withAdmission(has(Capability.PEER_TRUST) ? Admission.TRUST : Admission.ALLOW));
        pair.sync();
        b.adapter().peers().put(self(), DENY);
        assertEquals(Status.ADDRESS_DENIED, b.event(Kind.BROKEN).status());
        a.terminal();
    }

    @Test
    @Rule(
            id = "PEER-10",
            source = "PeerTable",
            text = "Taking an operation from a live connection breaks it.",
            needs = Capability.PEER_OPERATIONS)
    void liveNarrowing() {
        connect();
        b.adapter().peers().put(self(), ALLOW.withOperations(SEND));
        assertEquals(Status.OPERATION_NOT_ALLOWED, b.event(Kind.BROKEN).status());
        a.terminal();
    }

    @Test
    @Rule(
            id = "PEER-11",
            source = "LatencyDomain",
            text = "The peer's latency domain sets the timeouts that the options leave unset.",
            needs = Capability.RECEIVER_WAIT)
    void latencyDomain() {
        open();
        b.adapter().peers().put(self(), ALLOW.withLatencyDomain(LatencyDomain.WIDE));
        pair.connect();
        a.endpoint().postSend(EMPTY, 1);
        assertFalse(
                b.connections().await(LatencyDomain.LOCAL.receiverTimeout().plus(SHORT)),
                "The Send gave up as in the default domain");
        b.endpoint().postReceive(EMPTY, 2);
        b.succeeded(RECEIVE, 2);
    }

    @ParameterizedTest(name = "{0}")
    @EnumSource(names = {"ALLOW", "TRUST"})
    @Rule(
            id = "PEER-12",
            source = "Capability.PEER_TRUST",
            text = "Only a trusted peer accesses allocated memory directly.",
            needs = Capability.PEER_TRUST)
    void onlyTrustMaps(Admission admission) {
        open();
        b.adapter()
                .peers()
                .put(has(Capability.PEER_USERS) ? PeerMatch.user(ownUser()) : self(), ALLOW.withAdmission(admission));
        pair.connect();
        LocalMemoryRegion source = a.filled(64, 1);
        LocalMemoryRegion target = b.zone().allocate(64, REMOTE_WRITE);
        for (int i = 0; i < 8; i++) {
            write(pair, source.buffer(), target.remoteBuffer());
        }
        BooleanSupplier direct = () -> a.endpoint().statistics().count(Counter.DIRECT_OPERATIONS) > 0;
        if (admission == Admission.TRUST) {
            eventually(
                    () -> {
                        write(pair, source.buffer(), target.remoteBuffer());
                        return direct.getAsBoolean();
                    },
                    "a Write goes direct");
        } else {
            assertFalse(direct.getAsBoolean(), "A peer that is only allowed went direct");
        }
        Bytes.assertSame(source.segment(), target.segment(), "The target");
    }

    @Test
    @Rule(
            id = "PEER-13",
            source = "AdapterOptions.withKnownUsersOnly",
            text =
                    "Adapters that deal only with known users connect within one user, and the option is refused where users are not known.")
    void knownUsersOnly() {
        AdapterOptions strict = target().options().withKnownUsersOnly(true);
        assertEquals(
                List.of(false, true), List.of(AdapterOptions.defaults().knownUsersOnly(), strict.knownUsersOnly()));
        open();
        if (has(Capability.PEER_USERS)) {
            new Pair(fixture().side(strict), fixture().side(strict)).connect().sync();
        } else {
            refused(Status.UNSUPPORTED, () -> fixture().side(strict), Capability.PEER_USERS);
        }
    }

    private PeerMatch self() {
        return PeerMatch.address(target().address());
    }

    private int ownUser() {
        Pair probe = fixture().connect();
        return probe.passive().endpoint().connection().orElseThrow().peerUser().orElseThrow();
    }

    private void assertTurnedAway(Status cause) {
        a.endpoint().connect(b.address());
        assertEquals(cause, a.terminal().status());
        assertEquals(0, b.requests().pending(), "Requests that the application sees");
        eventually(() -> b.adapter().statistics().count(Counter.DENIED_PEERS) == 1, "the denial is counted");
    }

    private static InetAddress address(byte[] bytes) {
        try {
            return InetAddress.getByAddress(bytes);
        } catch (UnknownHostException e) {
            throw new AssertionError(e); // The length came from an address.
        }
    }
}
