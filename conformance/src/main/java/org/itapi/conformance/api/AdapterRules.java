package org.itapi.conformance.api;

import static org.itapi.Access.REMOTE_WRITE;
import static org.itapi.LocalBuffer.EMPTY;
import static org.itapi.Operation.RECEIVE;
import static org.itapi.Operation.WRITE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import org.itapi.AdapterInfo;
import org.itapi.Capability;
import org.itapi.EndpointState;
import org.itapi.InterfaceAdapter;
import org.itapi.Limit;
import org.itapi.LocalMemoryRegion;
import org.itapi.PathInfo;
import org.itapi.Port;
import org.itapi.PostFlags;
import org.itapi.RemoteBuffer;
import org.itapi.Statistics;
import org.itapi.Status;
import org.itapi.Transport;
import org.itapi.conformance.Rule;
import org.itapi.conformance.harness.Bytes;
import org.itapi.conformance.harness.Pair;
import org.itapi.conformance.harness.Side;
import org.junit.jupiter.api.Test;

/** Finding and describing adapters, and their counters. */
final class AdapterRules extends ApiRules {
    @Test
    @Rule(
            id = "ADAPTER-1",
            source = "InterfaceAdapter.list",
            text = "The adapter opens under its own name and is listed; whatever is listed as unavailable says why.")
    void listed() {
        open();
        String name = a.adapter().name();
        assertTrue(
                name.equals(target().adapter()) || name.startsWith(target().adapter() + ":"),
                "The adapter was swapped for " + name);
        assertEquals(name, a.adapter().info().name());
        assertSame(a.adapter(), a.zone().adapter());
        List<AdapterInfo> all = InterfaceAdapter.list();
        assertEquals(
                List.of(a.adapter().info().transport()),
                all.stream()
                        .filter(info -> info.name().equals(name) && info.isAvailable())
                        .map(AdapterInfo::transport)
                        .toList());
        all.forEach(
                info -> assertTrue(info.isAvailable() || !info.problems().isEmpty(), info.name() + " gives no reason"));
        try (InterfaceAdapter chosen = InterfaceAdapter.open()) {
            assertTrue(
                    all.stream().anyMatch(info -> info.name().equals(chosen.name())),
                    "The default adapter is not listed");
        }
    }

    @Test
    @Rule(
            id = "ADAPTER-2",
            source = "InterfaceAdapter.open",
            text = "An unknown adapter, device or setting is refused by name, and never swapped for another.")
    void unknownNames() {
        String device = target().adapter().split(":", 2)[0] + ":no-such-device";
        refused(Status.ADAPTER_UNAVAILABLE, () -> InterfaceAdapter.open("no-such-adapter"), "no-such-adapter");
        refused(Status.ADAPTER_UNAVAILABLE, () -> InterfaceAdapter.open(device), "no-such-device");
        refused(
                Status.INVALID_ARGUMENT,
                () -> fixture().side(target().options().withSetting("no-such-setting", "1")),
                "no-such-setting");
    }

    @Test
    @Rule(
            id = "ADAPTER-3",
            source = "Limit",
            text = "The limits allow a portable program, and agree with the capabilities.")
    void portableLimits() {
        AdapterInfo info = fixture().info();
        Map.of(
                        Limit.QUEUE_DEPTH,
                        128,
                        Limit.GATHER,
                        4,
                        Limit.READ_GATHER,
                        1,
                        Limit.CONNECT_DATA,
                        56,
                        Limit.ACCEPT_DATA,
                        56,
                        Limit.REJECT_DATA,
                        56,
                        Limit.MESSAGE_SIZE,
                        LARGE,
                        Limit.REGION_SIZE,
                        LARGE,
                        Limit.REGIONS,
                        1,
                        Limit.ENDPOINTS,
                        1)
                .forEach((limit, least) -> assertTrue(
                        info.limit(limit) >= least, "%s is %d, below %d".formatted(limit, info.limit(limit), least)));
        info.limits().forEach((limit, value) -> assertTrue(value >= 0, limit + " is negative"));
        assertEquals(
                has(Capability.SHARED_RECEIVE_QUEUES),
                info.limit(Limit.SHARED_QUEUE_DEPTH) > 0,
                "SHARED_QUEUE_DEPTH is set");
        assertEquals(has(Capability.DATAGRAMS), info.limit(Limit.DATAGRAM_SIZE) > 0, "DATAGRAM_SIZE is set");
        assertEquals(
                has(Capability.NARROW_WINDOWS) || has(Capability.WIDE_WINDOWS),
                info.limit(Limit.WINDOWS) > 0,
                "WINDOWS is set");
        assertFalse(
                has(Capability.RECEIVER_WAIT) && has(Capability.RECEIVER_RETRY), "Both policies for a missing receive");
    }

    @Test
    @Rule(
            id = "ADAPTER-4",
            source = "InterfaceAdapter.path",
            text =
                    "The path to the adapter's own address goes through a port that is up and has the path's source address.")
    void portsAndPaths() {
        open();
        PathInfo path = a.adapter().path(target().address());
        assertEquals(target().address(), path.destination());
        List<Port> ports = a.adapter().info().ports();
        assertEquals(
                ports.size(),
                ports.stream()
                        .map(Port::number)
                        .filter(number -> number >= 1)
                        .distinct()
                        .count(),
                "Distinct port numbers from 1");
        Port port = ports.stream()
                .filter(each -> each.number() == path.port())
                .findAny()
                .orElseThrow(() -> new AssertionError("No port has the path's number " + path.port()));
        assertTrue(port.isUp() && !port.name().isBlank(), "The port is up and has a name");
        assertTrue(
                port.addresses().contains(path.source()),
                "%s is not among %s".formatted(path.source(), port.addresses()));
        assertTrue(path.mtu() >= 0 && port.mtu() >= 0, "An MTU is negative");
        assertTrue(port.bitsPerSecond() >= 0 && port.lanes() >= 0, "The link's speed or width is negative");
        assertTrue(port.lanes() == 0 || port.bitsPerSecond() > 0, "A link with lanes has a speed");
        assertTrue(fixture().info().numaNode().orElse(0) >= 0, "The NUMA node is negative");
        if (fixture().info().transport() == Transport.INFINIBAND) {
            assertFalse(
                    port.gids().isEmpty() || port.partitionKeys().isEmpty(),
                    "An InfiniBand port has GIDs and partition keys");
            path.sourceGid().ifPresent(gid -> assertTrue(port.gids().contains(gid), gid + " is not the port's"));
            path.partitionKey()
                    .ifPresent(key -> assertTrue(port.partitionKeys().contains(key), key + " is not the port's"));
            assertEquals(path.sourceGid(), path.destinationGid(), "The GIDs of a path to this port itself");
        }
    }

    @Test
    @Rule(
            id = "ADAPTER-5",
            source = "Statistics",
            text = "The counters match the work that was done, and an adapter's include its closed endpoints.")
    void statistics() {
        connect();
        long writes = a.endpoint().statistics().operations(WRITE);
        LocalMemoryRegion source = a.memory(1000);
        RemoteBuffer target = b.memory(1000, REMOTE_WRITE).remoteBuffer();
        a.endpoint().postWrite(source.slice(0, 100), target, 1, PostFlags.UNSIGNALLED);
        write(pair, source.slice(0, 23), target);
        a.endpoint().postReceive(EMPTY, 2);
        Statistics live = a.adapter().statistics();
        assertEquals(1000, live.registeredBytes());
        assertEquals(1, live.endpoints(EndpointState.CONNECTED));
        assertEquals(1, live.outstandingReceives());
        assertEquals(writes + 2, a.endpoint().statistics().operations(WRITE));
        assertEquals(1, b.endpoint().statistics().operations(RECEIVE));
        a.endpoint().close();
        source.close();
        Statistics after = a.adapter().statistics();
        assertEquals(123, after.bytes(WRITE));
        assertEquals(1, after.failedOperations(Status.FLUSHED));
        assertEquals(
                0, after.endpoints(EndpointState.CONNECTED) + after.registeredBytes() + after.outstandingReceives());
        assertEquals(a.completions().pending() + a.connections().pending(), after.pendingEvents());
        assertEquals(1, live.outstandingReceives(), "An earlier snapshot");
        Side turnedAway = a.sibling();
        new Pair(turnedAway, b).request().reject();
        turnedAway.terminal();
        assertEquals(1, a.adapter().statistics().failedConnections(Status.REJECTED));
    }

    @Test
    @Rule(
            id = "ADAPTER-6",
            source = "AdapterOptions.withCapture",
            text = "A capture file is in pcap form, and holds the payloads that were sent.",
            needs = Capability.CAPTURE)
    void capture() throws IOException {
        Path file = fixture().file();
        pair = new Pair(
                        fixture().side(target().options().withCapture(file)),
                        fixture().side())
                .connect();
        write(
                pair,
                pair.active().filled(16, 1).buffer(),
                pair.passive().memory(16, REMOTE_WRITE).remoteBuffer());
        pair.active().adapter().close();
        String captured = HexFormat.of().formatHex(Files.readAllBytes(file));
        assertTrue(
                captured.matches("(a1b2c3d4|d4c3b2a1|a1b23c4d|4d3cb2a1|0a0d0d0a).*"),
                "The file does not start as pcap does");
        assertTrue(captured.contains(HexFormat.of().formatHex(Bytes.pattern(16, 1))), "The payload is not in the file");
    }

    @Test
    @Rule(
            id = "ADAPTER-7",
            source = "EndpointOptions.withTrafficClass",
            text = "A connection with fabric options works, and its path reports the traffic class.",
            needs = Capability.FABRIC_OPTIONS)
    void fabricOptions() {
        connect(
                DEFAULTS.withTrafficClass(32)
                        .withServiceLevel(0)
                        .withRetryCount(3)
                        .withPeerTimeout(arrival()),
                DEFAULTS);
        pair.sync();
        PathInfo path = a.endpoint().connection().orElseThrow().path().orElseThrow();
        assertEquals(OptionalInt.of(32), path.trafficClass());
        assertTrue(path.serviceLevel().isPresent(), "The path has a service level");
    }
}
