package org.itapi.conformance.api;

import static org.itapi.Access.REMOTE_ATOMIC;
import static org.itapi.Access.REMOTE_READ;
import static org.itapi.Access.REMOTE_WRITE;
import static org.itapi.LocalBuffer.EMPTY;
import static org.itapi.Operation.SEND;
import static org.itapi.PostFlags.NONE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.channels.SocketChannel;
import java.util.List;
import java.util.Set;
import org.itapi.Capability;
import org.itapi.ConnectOptions;
import org.itapi.DatagramEndpoint;
import org.itapi.FlushMode;
import org.itapi.IwarpOptions;
import org.itapi.ListenOptions;
import org.itapi.LocalBuffer;
import org.itapi.MemoryOptions;
import org.itapi.PeerAttributes;
import org.itapi.PeerAttributes.Admission;
import org.itapi.PeerMatch;
import org.itapi.PeerTable;
import org.itapi.ProtectionZone;
import org.itapi.RemoteBuffer;
import org.itapi.RemoteMemoryRegion;
import org.itapi.RemoteMemoryRegion.Scope;
import org.itapi.Status;
import org.itapi.conformance.Rule;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What an adapter does not advertise, it refuses at the call. The other groups test what it does advertise. */
final class CapabilityRules extends ApiRules {
    @ParameterizedTest(name = "{0}")
    @EnumSource(
            names = {
                "ATOMICS",
                "IMMEDIATE_DATA",
                "NARROW_WINDOWS",
                "WIDE_WINDOWS",
                "LINKABLE_REGIONS",
                "REMOTE_UNLINK",
                "ZERO_BASED_REGIONS",
                "ZERO_BASED_WINDOWS",
                "REGION_MODIFY",
                "SHARED_RECEIVE_QUEUES",
                "SHARED_QUEUE_RESIZE",
                "THREE_WAY_HANDSHAKE",
                "HALF_CLOSE",
                "IWARP_OPTIONS",
                "CAPTURE",
                "FABRIC_OPTIONS",
                "DATAGRAMS",
                "PEER_USERS",
                "PEER_OPERATIONS",
                "PEER_ACCESS_KEYS",
                "PEER_TRUST"
            })
    @Rule(
            id = "CAP-1",
            source = CAPABILITIES,
            text =
                    "Each call that needs a capability is accepted if the adapter has it, and otherwise refused by name with nothing changed.")
    void presentOrRefused(Capability capability) throws Throwable {
        connect();
        for (Executable call : calls(capability)) {
            if (has(capability)) {
                call.execute();
            } else {
                refused(Status.UNSUPPORTED, call, capability);
                pair.sync();
            }
        }
    }

    @ParameterizedTest(name = "{0}")
    @EnumSource(names = {"FLUSH", "ATOMIC_WRITE", "VERIFY"})
    @Rule(id = "CAP-2", source = CAPABILITIES, text = "An adapter without a placement operation refuses its post.")
    void placementIsRefused(Capability capability) {
        assumeFalse(has(capability), "The adapter has " + capability + ".");
        connect();
        RemoteBuffer range = b.memory(8, REMOTE_WRITE).remoteBuffer();
        LocalBuffer hash = a.sink(4).buffer();
        switch (capability) {
            case FLUSH ->
                refused(
                        Status.UNSUPPORTED,
                        () -> a.endpoint().postFlush(range, FlushMode.VISIBLE, 1, NONE),
                        capability);
            case ATOMIC_WRITE ->
                refused(Status.UNSUPPORTED, () -> a.endpoint().postAtomicWrite(range, 1, 1, NONE), capability);
            default -> {
                refused(Status.UNSUPPORTED, () -> a.endpoint().postVerifyCompute(hash, range, 1, NONE), capability);
                refused(Status.UNSUPPORTED, () -> a.endpoint().postVerifyCheck(hash, range, 1, NONE), capability);
            }
        }
        pair.sync();
    }

    @Test
    @Rule(
            id = "CAP-3",
            source = CAPABILITIES,
            text = "An adapter without socket conversion refuses it, and leaves the socket to the caller.")
    void conversionIsRefused() throws IOException {
        assumeFalse(has(Capability.SOCKET_CONVERSION), "The adapter has SOCKET_CONVERSION.");
        open();
        SocketChannel socket = fixture().own(SocketChannel.open());
        refused(
                Status.UNSUPPORTED,
                () -> a.endpoint().convert(socket, ConnectOptions.defaults()),
                Capability.SOCKET_CONVERSION);
        refused(Status.UNSUPPORTED, () -> a.endpoint().acceptRaw(socket), Capability.SOCKET_CONVERSION);
        refused(
                Status.UNSUPPORTED,
                () -> b.adapter().listen(socket, b.requests(), ListenOptions.defaults()),
                Capability.SOCKET_CONVERSION);
        assertTrue(socket.isOpen(), "The socket is open");
        pair.connect().sync();
    }

    @Test
    @Rule(
            id = "CAP-4",
            source = CAPABILITIES,
            text = "An adapter with datagrams but no multicast refuses a join.",
            needs = Capability.DATAGRAMS)
    void multicastIsRefused() {
        assumeFalse(has(Capability.MULTICAST), "The adapter has MULTICAST.");
        open();
        DatagramEndpoint endpoint = a.zone().createDatagramEndpoint(target().address(), a.completions());
        var group = new InetSocketAddress(InetAddress.ofLiteral("239.255.0.1"), 7174);
        refused(Status.UNSUPPORTED, () -> endpoint.join(group, arrival()), Capability.MULTICAST);
    }

    @Test
    @Rule(
            id = "CAP-5",
            source = "Endpoint.capabilities",
            text =
                    "An endpoint has no capability that its adapter lacks, and by default it has the adapter's transfers.")
    void endpointCapabilities() {
        connect();
        Set<Capability> own = a.endpoint().capabilities();
        assertTrue(fixture().info().capabilities().containsAll(own), "The endpoint has more than its adapter: " + own);
        for (Capability transfer : List.of(Capability.ATOMICS, Capability.IMMEDIATE_DATA, Capability.REMOTE_UNLINK)) {
            assertEquals(has(transfer), own.contains(transfer), transfer.name());
        }
    }

    private List<Executable> calls(Capability capability) {
        ProtectionZone zone = a.zone();
        PeerAttributes plain = PeerAttributes.defaults();
        PeerMatch stranger = PeerMatch.address(InetAddress.ofLiteral("203.0.113.77"));
        PeerTable peers = a.adapter().peers();
        LocalBuffer word = a.sink(8).buffer();
        return switch (capability) {
            case ATOMICS -> {
                RemoteBuffer counter = b.memory(8, has(capability) ? REMOTE_ATOMIC : REMOTE_WRITE)
                        .remoteBuffer();
                yield List.of(
                        () -> a.endpoint().postFetchAdd(word, counter, 1, 1),
                        () -> a.endpoint().postCompareSwap(word, counter, 1, 2, 2));
            }
            case IMMEDIATE_DATA ->
                List.of(() -> a.endpoint().postWriteWithImmediate(EMPTY, RemoteBuffer.EMPTY, 1, 1, NONE));
            case NARROW_WINDOWS -> List.of(() -> zone.createRemoteRegion(Scope.NARROW));
            case WIDE_WINDOWS -> List.of(() -> zone.createRemoteRegion(Scope.WIDE));
            case LINKABLE_REGIONS -> List.of(zone::createUnlinkedRegion);
            case REMOTE_UNLINK ->
                List.of(() -> a.endpoint().postSendAndUnlink(EMPTY, RemoteBuffer.of(1, 0, 8), 1, NONE));
            case ZERO_BASED_REGIONS ->
                List.of(() -> a.memory(8, MemoryOptions.of(REMOTE_READ).withZeroBased(true)));
            case ZERO_BASED_WINDOWS -> {
                RemoteMemoryRegion window = window(a);
                yield List.of(() -> a.endpoint()
                        .postLink(window, word, MemoryOptions.of(REMOTE_READ).withZeroBased(true), 1, NONE));
            }
            case REGION_MODIFY -> List.of(() -> a.memory(8).modify(REMOTE_READ));
            case SHARED_RECEIVE_QUEUES -> List.of(() -> zone.createSharedReceiveQueue(4));
            case SHARED_QUEUE_RESIZE -> {
                fixture().require(Capability.SHARED_RECEIVE_QUEUES);
                yield List.of(() -> zone.createSharedReceiveQueue(4).resize(8));
            }
            case THREE_WAY_HANDSHAKE ->
                List.of(() -> a.sibling()
                        .endpoint()
                        .connect(b.address(), ConnectOptions.defaults().withThreeWay(true)));
            case HALF_CLOSE -> List.of(() -> a.sibling().use(DEFAULTS.withHalfClose(true)));
            case IWARP_OPTIONS ->
                List.of(
                        () -> a.sibling().use(DEFAULTS.withIwarp(IwarpOptions.defaults())),
                        () -> a.sibling().listen(ListenOptions.defaults().withIwarp(IwarpOptions.defaults())),
                        () -> fixture().side(target().options().withIwarp(IwarpOptions.defaults())));
            case CAPTURE ->
                List.of(() ->
                        fixture().side(target().options().withCapture(fixture().file())));
            case FABRIC_OPTIONS ->
                List.of(
                        () -> a.sibling().use(DEFAULTS.withServiceLevel(1)),
                        () -> a.sibling().use(DEFAULTS.withTrafficClass(32)),
                        () -> a.sibling().use(DEFAULTS.withRetryCount(3)));
            case DATAGRAMS ->
                List.of(
                        () -> zone.createDatagramEndpoint(target().address(), a.completions()),
                        () -> a.adapter()
                                .listenForLookups(
                                        fixture().anyPort(), a.adapter().createServiceDispatcher(1)));
            case PEER_USERS -> List.of(() -> peers.put(PeerMatch.user(54_321), plain));
            case PEER_OPERATIONS -> List.of(() -> peers.put(stranger, plain.withOperations(SEND)));
            case PEER_ACCESS_KEYS -> List.of(() -> peers.put(stranger, plain.withAccessKey(7)));
            case PEER_TRUST ->
                List.of(() -> peers.put(
                        has(Capability.PEER_USERS) ? PeerMatch.user(54_321) : stranger,
                        plain.withAdmission(Admission.TRUST)));
            default -> throw new IllegalArgumentException("No call is listed for " + capability);
        };
    }
}
