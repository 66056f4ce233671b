package org.itapi.storage;

import static org.itapi.storage.Initiator.Kind.DISCARD;
import static org.itapi.storage.Initiator.Kind.FLUSH;
import static org.itapi.storage.Initiator.Kind.READ;
import static org.itapi.storage.Initiator.Kind.UNKNOWN;
import static org.itapi.storage.Initiator.Kind.WRITE;
import static org.itapi.storage.Initiator.Kind.WRITE_FUA;
import static org.itapi.storage.MemoryDevice.BLOCKS;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import org.itapi.ConnectionEvent;
import org.itapi.InterfaceAdapter;
import org.itapi.ItException;
import org.itapi.LocalMemoryRegion;
import org.itapi.PeerAttributes;
import org.itapi.PeerAttributes.Admission;
import org.itapi.PeerMatch;
import org.itapi.RemoteBuffer;
import org.itapi.Status;
import org.itapi.storage.DiskTarget.Protocol;
import org.itapi.storage.Initiator.Kind;
import org.itapi.storage.Initiator.Reply;
import org.itapi.testing.Bytecode;
import org.itapi.testing.Deadline;
import org.itapi.testing.Node;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What holds for all three protocols. */
class DiskTargetTest {
    @ParameterizedTest
    @CsvSource({"SRP,iwarp", "ISER,iwarp", "NVME,iwarp", "SRP,shm", "ISER,shm", "NVME,shm"})
    void mixedCommandsOfTwoInitiatorsMatchAModel(Protocol protocol, String adapter) {
        try (var rig = new Rig(protocol, adapter, false)) {
            List<Initiator> initiators = List.of(rig.connect(1), rig.connect(2));
            var model = new byte[rig.device.bytes.length];
            var random = new Random(1);
            // Each of 64 commands keeps to a lane of its own, and the initiators swap lanes in each round.
            int lane = BLOCKS / 64;
            for (int round = 0; round < 10; round++) {
                var checks = new ArrayList<Runnable>();
                for (int tag = 0; tag < 64; tag++) {
                    Initiator initiator = initiators.get((tag + round) % 2);
                    int blocks = 1 + random.nextInt(lane);
                    int block = tag * lane + random.nextInt(lane - blocks + 1);
                    long memory = 512L * lane * (tag / 2);
                    boolean write = random.nextBoolean();
                    if (write) {
                        byte[] data = Rig.random(random.nextLong(), blocks * 512);
                        System.arraycopy(data, 0, model, block * 512, data.length);
                        initiator.link().put(memory, data);
                    }
                    initiator.submit(tag, write ? WRITE : READ, block, blocks, memory);
                    checks.add(() -> assertArrayEquals(
                            Arrays.copyOfRange(model, block * 512, (block + blocks) * 512),
                            initiator.link().get(memory, blocks * 512L)));
                }
                initiators.forEach(initiator -> awaitAll(initiator, 32));
                checks.forEach(Runnable::run);
            }
            assertArrayEquals(model, rig.device.bytes);
        }
    }

    @ParameterizedTest
    @EnumSource
    void commandsRunAtOnceAndKeepAlivesPassThem(Protocol protocol) {
        try (var rig = new Rig(protocol)) {
            Initiator initiator = rig.connect(1);
            var gate = rig.device.hold();
            for (int tag = 0; tag < 128; tag++) {
                initiator.submit(tag, tag % 2 == 0 ? READ : WRITE, tag, 1, tag * 512L);
            }
            rig.device.awaitHeld(64);
            initiator.ping();
            gate.complete(null);
            awaitAll(initiator, 128);
        }
    }

    @ParameterizedTest
    @EnumSource
    void largeCommandsWaitForBoundedMemory(Protocol protocol) {
        try (var rig = new Rig(protocol)) {
            Initiator initiator = rig.connect(1);
            System.arraycopy(Rig.random(2, 1 << 20), 0, rig.device.bytes, 0, 1 << 20);
            var gate = rig.device.hold();
            for (int tag = 0; tag < 24; tag++) {
                initiator.submit(tag, READ, 0, 2048, 0);
            }
            rig.device.awaitHeld(8);
            long registered = rig.server.handles().stream()
                    .mapToLong(handle -> handle instanceof LocalMemoryRegion region ? region.length() : 0)
                    .sum();
            assertTrue(registered < 11 << 20, () -> registered + " bytes");

            // This one still waits for a buffer, so its abort needs nothing of the device.
            if (protocol == Protocol.SRP) {
                initiator.link().send(SrpInitiator.management(1, 23));
            } else if (initiator instanceof IserInitiator iser) {
                initiator.link().send(iser.management(1, 23));
            } else {
                assertEquals(rig.error(0, 1), initiator.run(UNKNOWN, 0, 1));
                initiator.abort(23);
            }
            initiator.awaitAborted(23);
            gate.complete(null);
            awaitAll(initiator, 23);
            assertEquals(23, rig.device.calls.size());
            assertArrayEquals(Rig.random(2, 1 << 20), initiator.link().get(0, 1 << 20));
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"SRP", "ISER"})
    void anAbortWaitsForTheDeviceAndThenNothingMoves(Protocol protocol) {
        try (var rig = new Rig(protocol)) {
            Initiator initiator = rig.connect(1);
            Arrays.fill(rig.device.bytes, (byte) 1);
            var gate = rig.device.hold();
            initiator.submit(5, READ, 0, 1, 0);
            initiator.submit(6, READ, 0, 1, 512);
            rig.device.awaitHeld(2);
            initiator.abort(5);
            initiator.ping();
            gate.complete(null);
            var replies = List.of(initiator.next(), initiator.next());
            assertTrue(replies.containsAll(List.of(new Reply(6, 0), new Reply(1 << 30, 0))), replies::toString);
            initiator.ping();
            assertArrayEquals(new byte[512], initiator.link().get(0, 512));
        }
    }

    @ParameterizedTest
    @EnumSource
    void aWriteOfALostConnectionCannotLandOnANewerOne(Protocol protocol) throws InterruptedException {
        try (var rig = new Rig(protocol)) {
            Initiator before = rig.connect(1);
            var gate = rig.device.hold();
            before.link().put(0, Rig.random(1, 512));
            before.submit(1, WRITE, 0, 1, 0);
            rig.device.awaitHeld(1);
            rig.device.stopHolding();
            if (before instanceof NvmeInitiator host) {
                host.admin.close();
                before.link().assertEnded();
            }
            Initiator after = rig.connect(1);
            if (protocol != Protocol.NVME) {
                before.link().assertEnded();
            }
            after.link().put(0, Rig.random(2, 512));
            after.submit(2, WRITE, 0, 1, 0);
            Thread.sleep(100); // Time for a wrong target to let it overtake
            gate.complete(null);
            assertEquals(new Reply(2, 0), after.next());
            rig.device.awaitHeld(0);
            assertArrayEquals(Rig.random(2, 512), Arrays.copyOf(rig.device.bytes, 512));
        }
    }

    @ParameterizedTest
    @EnumSource
    void badCommandsGetTheProtocolsErrorAndTouchNoBlock(Protocol protocol) {
        try (var rig = new Rig(protocol)) {
            Initiator initiator = rig.connect(1);
            for (Kind kind : List.of(READ, WRITE, DISCARD)) {
                for (long block : new long[] {BLOCKS - 1, BLOCKS, 1L << 55, Long.MAX_VALUE, Long.MIN_VALUE, -1}) {
                    assertEquals(rig.error(0x052100, 0x80), initiator.run(kind, block, 2), kind + " at " + block);
                }
            }
            for (Kind kind : List.of(READ, WRITE)) {
                assertEquals(rig.error(0x052400, 0x02), initiator.run(kind, 0, 2049));
                initiator
                        .link()
                        .send(initiator.command(7, kind, 0, 2, initiator.link().buffer(0, 1023)));
                assertEquals(new Reply(7, rig.error(0x050e03, 0x0f)), initiator.next());
            }
            assertEquals(rig.error(0x052000, 0x01), initiator.run(UNKNOWN, 0, 1));
            assertEquals(List.of(), rig.device.calls);
            assertEquals(0, initiator.run(READ, BLOCKS - 1, 1));
        }
    }

    @ParameterizedTest
    @EnumSource
    void aWrongKeyEndsOnlyItsConnectionAndTouchesNoBlock(Protocol protocol) {
        try (var rig = new Rig(protocol)) {
            Initiator bystander = rig.connect(1);
            Initiator wrong = rig.connect(2);
            RemoteBuffer real = wrong.link().buffer(0, 512);
            wrong.link().send(wrong.command(1, WRITE, 0, 1, RemoteBuffer.of(~real.key(), real.address(), 512)));
            wrong.link().assertEnded();
            assertEquals(0, bystander.run(READ, 0, 1));
            assertEquals(List.of("read"), rig.device.calls);
        }
    }

    @ParameterizedTest
    @EnumSource
    void flushAndFuaAreAnsweredOnlyAfterTheDeviceHasFlushed(Protocol protocol) {
        try (var rig = new Rig(protocol)) {
            Initiator initiator = rig.connect(1);
            for (Kind kind : List.of(WRITE, FLUSH, WRITE_FUA, DISCARD)) {
                assertEquals(0, initiator.run(kind, 8, 8));
            }
            assertEquals(List.of("write", "flush", "write", "flush", "discard"), rig.device.calls);
            rig.device.failing = "flush";
            assertEquals(rig.error(0x030c00, 0x280), initiator.run(FLUSH, 0, 1));
            assertEquals(rig.error(0x030c00, 0x280), initiator.run(WRITE_FUA, 0, 1));
        }
    }

    @ParameterizedTest
    @EnumSource
    void aFailingDeviceGivesAnErrorAndNoData(Protocol protocol) {
        try (var rig = new Rig(protocol)) {
            Initiator initiator = rig.connect(1);
            rig.device.failing = ".*";
            initiator.link().put(0, Rig.random(1, 512));
            assertEquals(rig.error(0x030c00, 0x280), initiator.run(WRITE, 0, 1));
            initiator.link().put(0, new byte[512]);
            assertEquals(rig.error(0x031100, 0x281), initiator.run(READ, 0, 1));
            assertArrayEquals(new byte[512], initiator.link().get(0, 512));
            assertEquals(rig.error(0x030c00, 0x280), initiator.run(DISCARD, 0, 1));
            rig.device.failing = "";
            assertEquals(0, initiator.run(WRITE, 0, 1));
        }
    }

    @ParameterizedTest
    @EnumSource
    void aReadOnlyDiskIsOnlyRead(Protocol protocol) {
        try (var rig = new Rig(protocol, "iwarp", true)) {
            Initiator initiator = rig.connect(1);
            for (Kind kind : List.of(WRITE, WRITE_FUA, DISCARD)) {
                assertEquals(rig.error(0x072700, 0x20), initiator.run(kind, 0, 1));
            }
            assertEquals(0, initiator.run(FLUSH, 0, 1));
            assertEquals(0, initiator.run(READ, 0, 1));
            assertEquals(List.of("read"), rig.device.calls);
        }
    }

    @ParameterizedTest
    @EnumSource
    void thePeerTableEndsAConnectionAndDeniesTheNext(Protocol protocol) {
        try (var rig = new Rig(protocol)) {
            Initiator initiator = rig.connect(1);
            rig.server.peers().put(PeerMatch.any(), PeerAttributes.defaults().withAdmission(Admission.DENY));
            initiator.link().assertEnded();
            assertEquals(
                    Status.ADDRESS_DENIED,
                    assertThrows(ItException.class, () -> rig.connect(1)).status());
        }
    }

    @Test
    @Tag("slow")
    void connectionsAreLimitedAndTheirRoomComesBack() {
        try (var rig = new Rig(Protocol.NVME)) {
            var links = new ArrayList<Link>();
            for (int i = 0; i < 128; i++) {
                links.add(NvmeInitiator.queue(rig.client, rig.address, 0));
            }
            byte[] request = NvmeInitiator.request(0).array();
            assertEquals(
                    6, new Link(rig.client, rig.address, request).rejection().get(2));
            links.getFirst().close();
            Deadline.await("room for a connection", () -> {
                try (var link = new Link(rig.client, rig.address, request)) {
                    return link.outcome.kind() == ConnectionEvent.Kind.ESTABLISHED;
                }
            });
        }
    }

    @Test
    void closingTheAdapterUnderCommandsEndsTheTargetQuietly() {
        try (var rig = new Rig(Protocol.SRP)) {
            Initiator initiator = rig.connect(1);
            var gate = rig.device.hold();
            initiator.submit(1, READ, 0, 1, 0);
            rig.device.awaitHeld(1);
            rig.server.close();
            initiator.link().assertEnded();
            gate.complete(null);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "two words", "a;b", "-x", "nqn.2014-08.org.nvmexpress.discovery"})
    void aBadNameIsRefused(String name) {
        try (var adapter = InterfaceAdapter.open("iwarp")) {
            var address = new InetSocketAddress(Node.LOOPBACK, 0);
            var refusal = assertThrows(
                    ItException.class,
                    () -> DiskTarget.listen(adapter, address, Protocol.NVME, name, new MemoryDevice()));
            assertEquals(Status.INVALID_ARGUMENT, refusal.status());
            assertEquals(List.of(), adapter.handles());
        }
    }

    @Test
    void dependenciesRunOneWayAndUseOnlyTheExportedApi() throws Exception {
        var uses = Bytecode.uses(DiskTarget.class);
        Bytecode.assertLayers(uses, "org.itapi.storage", "", ".nvme", ".iser", ".srp", ".scsi", ".engine");
        assertFalse(uses.stream().anyMatch(use -> use.toPackage().startsWith("org.itapi.runtime")));
    }

    private static void awaitAll(Initiator initiator, int count) {
        var tags = new HashSet<Integer>();
        while (tags.size() < count) {
            Reply reply = initiator.next();
            assertEquals(0, reply.error());
            assertTrue(tags.add(reply.tag()), "a second reply");
        }
    }
}
