package org.itapi.conformance.api;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.itapi.Access.REMOTE_ATOMIC;
import static org.itapi.Access.REMOTE_WRITE;
import static org.itapi.Operation.COMPARE_SWAP;
import static org.itapi.Operation.FETCH_ADD;
import static org.itapi.PostFlags.NONE;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Future;
import java.util.stream.LongStream;
import org.itapi.Capability;
import org.itapi.LocalMemoryRegion;
import org.itapi.PostFlags;
import org.itapi.RemoteBuffer;
import org.itapi.Status;
import org.itapi.conformance.Rule;
import org.itapi.conformance.harness.Bytes;
import org.itapi.conformance.harness.Pair;
import org.itapi.conformance.harness.Side;
import org.junit.jupiter.api.Test;

/** Fetch-and-add and compare-and-swap. */
final class AtomicRules extends ApiRules {
    @Test
    @Rule(
            id = "ATOMIC-1",
            source = "Endpoint.postFetchAdd",
            text = "Fetch-and-add returns the old value, and adds in 64 bits with wrap-around.",
            needs = Capability.ATOMICS)
    void fetchAdd() {
        connect();
        LocalMemoryRegion target = b.memory(24, REMOTE_ATOMIC);
        LocalMemoryRegion result = a.sink(24);
        RemoteBuffer word = target.remoteBuffer().slice(8, 8);
        target.segment().set(JAVA_LONG, 8, 0x01020304_ffffffffL);
        a.endpoint().postFetchAdd(result.slice(0, 8), word, 1, 1);
        a.endpoint().postFetchAdd(result.slice(8, 8), word, -0x01020305_00000001L, 2, NONE);
        assertTrue(a.endpoint().tryPostFetchAdd(result, 16, target.remoteBuffer(), 8, 3, 3, NONE));
        for (int cookie = 1; cookie <= 3; cookie++) {
            assertEquals(8, a.succeeded(FETCH_ADD, cookie).length());
        }
        assertArrayEquals(
                new long[] {0x01020304_ffffffffL, 0x01020305_00000000L, -1},
                result.segment().toArray(JAVA_LONG));
        assertArrayEquals(new long[] {0, 2, 0}, target.segment().toArray(JAVA_LONG));
    }

    @Test
    @Rule(
            id = "ATOMIC-2",
            source = "Endpoint.postCompareSwap",
            text = "Compare-and-swap returns the old value, and stores only if all 64 bits match.",
            needs = Capability.ATOMICS)
    void compareSwap() {
        connect();
        LocalMemoryRegion target = b.memory(16, REMOTE_ATOMIC);
        LocalMemoryRegion result = a.sink(24);
        RemoteBuffer word = target.remoteBuffer().slice(8, 8);
        target.segment().set(JAVA_LONG, 8, 5);
        a.endpoint().postCompareSwap(result.slice(0, 8), word, 5 + (1L << 40), 6, 1);
        a.endpoint().postCompareSwap(result.slice(8, 8), word, 5, 0x11223344_55667788L, 2, NONE);
        assertTrue(a.endpoint()
                .tryPostCompareSwap(result, 16, target.remoteBuffer(), 8, 0x11223344_55667788L, -7, 3, NONE));
        for (int cookie = 1; cookie <= 3; cookie++) {
            a.succeeded(COMPARE_SWAP, cookie);
        }
        assertArrayEquals(
                new long[] {5, 5, 0x11223344_55667788L}, result.segment().toArray(JAVA_LONG));
        assertArrayEquals(new long[] {0, -7}, target.segment().toArray(JAVA_LONG));
    }

    @Test
    @Rule(
            id = "ATOMIC-3",
            source = "Endpoint.postFetchAdd",
            text = "Additions from several connections at once lose no update, and each sees another value.",
            needs = Capability.ATOMICS)
    void atomicAcrossConnections() {
        connect();
        LocalMemoryRegion target = b.memory(8, REMOTE_ATOMIC);
        int batches = fixture().rounds(16);
        List<Side> adders = List.of(
                a,
                pair.sibling().connect().active(),
                new Pair(fixture().side(), b.sibling()).connect().active());
        List<Future<long[]>> seen = adders.stream()
                .map(side -> background(() -> add(side, target.remoteBuffer(), batches)))
                .toList();
        long[] values = seen.stream()
                .map(this::join)
                .flatMapToLong(Arrays::stream)
                .sorted()
                .toArray();
        assertEquals(3L * 64 * batches, target.segment().get(JAVA_LONG, 0), "The sum");
        assertArrayEquals(LongStream.range(0, values.length).toArray(), values, "The old values");
    }

    @Test
    @Rule(
            id = "ATOMIC-4",
            source = "Endpoint.postFetchAdd",
            text = "A misaligned or short target, or a result that is not 8 bytes, is refused at the call.",
            needs = Capability.ATOMICS)
    void badOperands() {
        connect();
        LocalMemoryRegion target = b.memory(16, REMOTE_ATOMIC);
        LocalMemoryRegion result = a.sink(16);
        RemoteBuffer remote = target.remoteBuffer();
        refused(
                Status.INVALID_ARGUMENT,
                () -> a.endpoint().postFetchAdd(result.slice(0, 8), remote.slice(4, 8), 1, 1),
                8);
        refused(Status.INVALID_ARGUMENT, () -> a.endpoint().postCompareSwap(result.slice(0, 4), remote, 0, 1, 1), 4, 8);
        refused(
                Status.OUT_OF_RANGE,
                () -> a.endpoint().postFetchAdd(result.slice(0, 8), remote.slice(0, 4), 1, 1),
                4,
                8);
        pair.sync();
        Bytes.assertZero(target.segment(), "The target");
    }

    @Test
    @Rule(
            id = "ATOMIC-5",
            source = ORDER,
            text = "An atomic sees an earlier Write on its endpoint.",
            needs = Capability.ATOMICS)
    void atomicSeesWrite() {
        connect();
        LocalMemoryRegion source = a.filled(LARGE, 1);
        LocalMemoryRegion result = a.sink(8);
        RemoteBuffer target = b.memory(LARGE, REMOTE_WRITE, REMOTE_ATOMIC).remoteBuffer();
        a.endpoint().postWrite(source.buffer(), target, 1, PostFlags.UNSIGNALLED);
        a.endpoint().postFetchAdd(result.buffer(), target.slice(LARGE - 8, 8), 0, 2);
        a.succeeded(FETCH_ADD, 2);
        Bytes.assertSame(source.segment().asSlice(LARGE - 8), result.segment(), "The old value");
    }

    private static long[] add(Side side, RemoteBuffer word, int batches) {
        LocalMemoryRegion results = side.sink(8L * 64 * batches);
        for (int i = 0; i < 64 * batches; i++) {
            side.endpoint()
                    .postFetchAdd(results.slice(8L * i, 8), word, 1, i, i % 64 == 63 ? NONE : PostFlags.UNSIGNALLED);
            if (i % 64 == 63) {
                side.succeeded(FETCH_ADD, i);
            }
        }
        return results.segment().toArray(JAVA_LONG);
    }
}
