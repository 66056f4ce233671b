package org.itapi.roce.rc;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.lang.foreign.ValueLayout;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.itapi.Access;
import org.itapi.Completion;
import org.itapi.ConnectionEvent;
import org.itapi.Counter;
import org.itapi.Endpoint;
import org.itapi.FlushMode;
import org.itapi.LocalBuffer;
import org.itapi.LocalMemoryRegion;
import org.itapi.RemoteBuffer;
import org.itapi.Status;
import org.itapi.roce.wire.Opcode;
import org.itapi.roce.wire.Packet;
import org.itapi.roce.wire.Partition;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The window, the timers and the pacing, in simulated time. */
class RecoveryTest {
    private static final int MTU = 256;

    private Simulation simulation = new Simulation(1, MTU, true, Terms.UNTIL_TIMEOUT);
    private LocalMemoryRegion memory = allocate();

    @AfterEach
    void close() {
        simulation.close();
    }

    private LocalMemoryRegion allocate() {
        return simulation.node.zone.allocate(2000L * MTU, Access.REMOTE_READ, Access.REMOTE_WRITE, Access.REMOTE_FLUSH);
    }

    private void restart(boolean itapiPeers, int retries) {
        simulation.close();
        simulation = new Simulation(1, MTU, itapiPeers, retries);
        memory = allocate();
    }

    private Completion finish() {
        simulation.runUntil(() -> simulation.first.completions.pending() > 0);
        return simulation.first.completions.tryTake().orElseThrow();
    }

    private Completion write(int packets) {
        simulation.first.endpoint.postWrite(memory.slice(0, (long) packets * MTU), memory.remoteBuffer(), 0);
        return finish();
    }

    @Test
    void theWindowOpensAndThenHalvesOnceForALoss() {
        write(500).orThrow();
        assertEquals(128, simulation.first.transport.window());
        var seen = new AtomicInteger();
        simulation.filter = (from, _) -> !from.equals(simulation.first) || seen.incrementAndGet() != 10;
        long startNs = simulation.nowNs;
        write(40).orThrow();
        assertEquals(64, simulation.first.transport.window());
        assertEquals(31, simulation.first.counted(Counter.RESENT_PACKETS));
        assertTrue(simulation.nowNs - startNs < 1_000_000, "the NAK, and not a timeout, must repair the loss");
    }

    @Test
    void congestionNoticesHalveTheWindowOnceARoundTrip() {
        write(500).orThrow();
        simulation.first.endpoint.postWrite(memory.slice(0, 8L * MTU), memory.remoteBuffer(), 0);
        for (int i = 0; i < 3; i++) {
            simulation.inject(
                    simulation.first,
                    new Packet()
                            .start(Opcode.CONGESTION, Partition.DEFAULT, 2, 0, true)
                            .withPayload(new byte[16]));
        }
        finish().orThrow();
        assertEquals(64, simulation.first.transport.window());
        assertEquals(3, simulation.first.counted(Counter.CONGESTION_NOTICES));
    }

    @Test
    void aLongReadIsAskedForWithinTheWindow() {
        var unanswered = new AtomicInteger();
        simulation.filter = (_, packet) -> {
            int packets = unanswered.addAndGet(packet.opcode() == Opcode.READ ? (int) packet.rangeLength() / MTU : -1);
            assertTrue(packets <= simulation.first.transport.window(), packets + " responses were asked for at once");
            return true;
        };
        simulation.first.endpoint.postRead(memory.buffer(), memory.remoteBuffer(), 0);
        assertEquals(memory.length(), finish().orThrow().length());
        assertEquals(0, unanswered.get());
    }

    @Test
    void aLongReadOfAnotherStackIsAnsweredInBursts() {
        var perInstant = new HashMap<Long, Integer>();
        simulation.filter = (_, _) -> perInstant.merge(simulation.nowNs, 1, Integer::sum) < 0;
        RemoteBuffer all = memory.remoteBuffer();
        simulation.inject(
                simulation.second,
                new Packet()
                        .start(Opcode.READ, Partition.DEFAULT, 2, simulation.second.terms.receivePsn(), true)
                        .withRange(all.address(), all.key(), all.length()));
        simulation.runUntil(
                () -> perInstant.values().stream().mapToInt(count -> count).sum() >= 2000);
        assertEquals(Flights.READ_PACKETS, Collections.max(perInstant.values()));
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 3, 7})
    void aRetryCountIsKeptAndSpreadOverThePeerTimeout(int retries) {
        restart(true, retries);
        simulation.filter = (_, _) -> false;
        assertEquals(Status.FLUSHED, write(1).status());
        assertEquals(retries, simulation.first.counted(Counter.RESENT_PACKETS));
        assertEquals(26.5, simulation.nowNs / 1e9, 4);
    }

    @Test
    void anIdlePeerIsKeptWhileItAnswersAndGivenUpAtThePeerTimeout() {
        simulation.runUntil(() -> simulation.nowNs > TimeUnit.MINUTES.toNanos(5));
        assertEquals(0, simulation.node.connections.pending() + simulation.first.counted(Counter.DROPPED_PACKETS));
        simulation.filter = (_, _) -> false;
        long cutNs = simulation.nowNs;
        simulation.runUntil(() -> simulation.node.connections.pending() > 0);
        assertEquals(25, (simulation.nowNs - cutNs) / 1e9, 5.01);
        assertEquals(
                Status.PEER_LOST,
                simulation.node.expect(ConnectionEvent.Kind.BROKEN).status());
    }

    @Test
    void anotherStackThatPostsNoReceiveIsGivenUpAtTheReceiverTimeout() {
        restart(false, Terms.UNTIL_TIMEOUT);
        simulation.first.endpoint.postSend(LocalBuffer.EMPTY, 0);
        assertEquals(Status.RECEIVER_NOT_READY, finish().status());
        assertEquals(30, simulation.nowNs / 1e9, 0.1);
    }

    @Test
    void aLateRepeatOfAReadWhoseRegionHasClosedBreaksNothing() {
        LocalMemoryRegion source = simulation.node.zone.allocate(8, Access.REMOTE_READ);
        RemoteBuffer gone = source.remoteBuffer();
        simulation.first.endpoint.postRead(memory.slice(0, 8), gone, 0);
        finish().orThrow();
        source.close();
        simulation.inject(
                simulation.second,
                new Packet()
                        .start(Opcode.READ, Partition.DEFAULT, 2, simulation.second.terms.receivePsn(), true)
                        .withRange(gone.address(), gone.key(), 8));
        write(3).orThrow();
        assertEquals(0, simulation.node.connections.pending());
    }

    @Test
    void repeatsThatCrossedTheirAnswersDoNotCountAgainstTheReadDepth() {
        var answered = new AtomicInteger();
        simulation.filter = (_, packet) -> {
            answered.addAndGet(packet.opcode() == Opcode.RESPONSE_LAST ? 1 : 0);
            return false;
        };
        askLongReads(16);
        simulation.runUntil(() -> answered.get() == 16);
        askLongReads(32);
        simulation.runUntil(() -> answered.get() >= 32 || simulation.node.connections.pending() > 0);
        assertEquals(0, simulation.node.connections.pending());
    }

    private void askLongReads(int count) {
        RemoteBuffer all = memory.remoteBuffer();
        for (int i = 0; i < count; i++) {
            simulation.inject(
                    simulation.second,
                    new Packet()
                            .start(
                                    Opcode.READ,
                                    Partition.DEFAULT,
                                    2,
                                    simulation.second.terms.receivePsn() + 100L * i,
                                    true)
                            .withRange(all.address(), all.key(), 100L * MTU));
        }
    }

    @Test
    void aNakWaitsAMomentForTheExactCauseAndThenFailsItsRequest() {
        simulation.first.endpoint.postWrite(memory.slice(0, 8), RemoteBuffer.of(1, 0, 8), 0);
        assertEquals(Status.ACCESS_VIOLATION, finish().status());
        assertEquals(1, simulation.nowNs / 1e9, 0.01);
        assertEquals(0, simulation.first.counted(Counter.RESENT_PACKETS));
    }

    @Test
    void anUnlinkWaitsUntilItsRegionNeedNotBeSentAgain() {
        Endpoint endpoint = simulation.first.endpoint;
        LocalMemoryRegion linked = simulation.node.zone.createUnlinkedRegion();
        endpoint.postLink(linked, memory.segment().asSlice(MTU, 8).fill((byte) 7), 0);
        finish().orThrow();
        var seen = new AtomicInteger();
        simulation.filter = (_, _) -> seen.incrementAndGet() > 1;
        endpoint.postWrite(linked.slice(0, 8), memory.remoteBuffer(), 1);
        endpoint.postUnlink(linked, 2);
        assertEquals(
                List.of(1L, 2L),
                List.of(finish().orThrow().cookie(), finish().orThrow().cookie()));
        assertEquals(7, memory.segment().get(ValueLayout.JAVA_BYTE, 0));
    }

    @Test
    void aFlushOfMoreThanItsHeaderHoldsIsSplit() {
        var lengths = new TreeMap<Long, Long>();
        simulation.filter = (_, packet) -> {
            lengths.put(packet.address(), packet.rangeLength());
            return false;
        };
        simulation.first.endpoint.postFlush(RemoteBuffer.of(1, 0, (4L << 30) + 5), FlushMode.VISIBLE, 0);
        simulation.step();
        assertEquals(Map.of(0L, 2L << 30, 2L << 30, 2L << 30, 4L << 30, 5L), lengths);
    }
}
