package org.itapi.conformance.api;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.itapi.Access.REMOTE_ATOMIC;
import static org.itapi.Access.REMOTE_READ;
import static org.itapi.Access.REMOTE_WRITE;
import static org.itapi.LocalBuffer.EMPTY;
import static org.itapi.Operation.READ;
import static org.itapi.Operation.RECEIVE;
import static org.itapi.Operation.SEND;
import static org.itapi.Operation.WRITE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.itapi.Access;
import org.itapi.Capability;
import org.itapi.Completion;
import org.itapi.EndpointOptions;
import org.itapi.LocalBuffer;
import org.itapi.LocalMemoryRegion;
import org.itapi.PostFlags;
import org.itapi.RemoteBuffer;
import org.itapi.SharedReceiveQueue;
import org.itapi.Status;
import org.itapi.conformance.Rule;
import org.itapi.conformance.harness.Bytes;
import org.itapi.conformance.harness.Pair;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** No byte moves outside what a key grants. */
final class ProtectionRules extends ApiRules {
    /** The operations that use a key. */
    enum Use {
        WRITES(REMOTE_WRITE),
        READS(REMOTE_READ),
        ADDS(REMOTE_ATOMIC),
        SWAPS(REMOTE_ATOMIC);

        final Access right;

        Use(Access right) {
            this.right = right;
        }

        Access[] otherRights(boolean atomics) {
            return Stream.of(REMOTE_READ, REMOTE_WRITE, REMOTE_ATOMIC)
                    .filter(other -> other != right && (atomics || other != REMOTE_ATOMIC))
                    .toArray(Access[]::new);
        }
    }

    @ParameterizedTest(name = "{0}")
    @EnumSource
    @Rule(
            id = "PROTECT-1",
            source = PROTECTION,
            text = "An unknown key moves no byte, and breaks the connection with the cause on both sides.")
    void unknownKey(Use use) {
        LocalMemoryRegion target = start(use);
        RemoteBuffer good = target.remoteBuffer();
        assertStopped(
                use, RemoteBuffer.of(good.key() ^ 0x5a5a00, good.address(), 8), target.segment(), Status.INVALID_KEY);
    }

    @Test
    @Rule(
            id = "PROTECT-2",
            source = PROTECTION,
            text = "A key that differs from a good one in its lowest bit is unknown.")
    void nearlyRightKey() {
        LocalMemoryRegion target = start(Use.WRITES);
        RemoteBuffer good = target.remoteBuffer();
        assertStopped(
                Use.WRITES, RemoteBuffer.of(good.key() ^ 1, good.address(), 8), target.segment(), Status.INVALID_KEY);
    }

    @ParameterizedTest(name = "{0}")
    @EnumSource
    @Rule(id = "PROTECT-3", source = PROTECTION, text = "An access just past the end of a region moves no byte.")
    void pastTheEnd(Use use) {
        outside(use, 64);
    }

    @ParameterizedTest(name = "{0}")
    @EnumSource
    @Rule(id = "PROTECT-4", source = PROTECTION, text = "An access just before the start of a region moves no byte.")
    void beforeTheStart(Use use) {
        outside(use, -8);
    }

    @ParameterizedTest(name = "{0}")
    @EnumSource(names = {"WRITES", "READS"})
    @Rule(
            id = "PROTECT-5",
            source = PROTECTION,
            text = "An address that is right only in its low 32 bits is outside the region.")
    void highAddressBits(Use use) {
        LocalMemoryRegion target = start(use);
        RemoteBuffer good = target.remoteBuffer();
        assertStopped(
                use,
                RemoteBuffer.of(good.key(), good.address() + (1L << 32), 8),
                target.segment(),
                Status.BOUNDS_VIOLATION);
    }

    @ParameterizedTest(name = "{0}")
    @ValueSource(ints = {64, 200_000})
    @Rule(
            id = "PROTECT-6",
            source = PROTECTION,
            text = "A Write that runs one byte over the end of a region places nothing outside it.")
    void acrossTheEnd(int size) {
        connect();
        MemorySegment memory = fixture().segment(size + 64);
        RemoteBuffer good =
                b.zone().register(memory.asSlice(0, size), REMOTE_WRITE).remoteBuffer();
        LocalMemoryRegion source = a.memory(size + 1);
        source.segment().fill((byte) 1);
        a.endpoint().postWrite(source.buffer(), RemoteBuffer.of(good.key(), good.address(), size + 1), 1);
        bothBreak(Status.BOUNDS_VIOLATION);
        Bytes.assertZero(memory.asSlice(size), "The memory after the region");
    }

    @ParameterizedTest(name = "{0}")
    @EnumSource
    @Rule(id = "PROTECT-7", source = PROTECTION, text = "A key gives only its own rights.")
    void missingRight(Use use) {
        connectFor(use, DEFAULTS);
        LocalMemoryRegion target = b.filled(64, 1, use.otherRights(has(Capability.ATOMICS)));
        assertStopped(use, target.remoteBuffer(), target.segment(), Status.ACCESS_VIOLATION);
    }

    @ParameterizedTest(name = "{0}")
    @EnumSource
    @Rule(
            id = "PROTECT-8",
            source = "EndpointOptions.withRemoteAccess",
            text = "An endpoint's own enables apply, whatever the key grants.")
    void endpointEnables(Use use) {
        assumeFalse(has(Capability.NO_ENDPOINT_RIGHTS), "The adapter has NO_ENDPOINT_RIGHTS.");
        connectFor(use, DEFAULTS.withRemoteAccess(use.otherRights(has(Capability.ATOMICS))));
        assertFalse(b.endpoint().options().remoteAccess().contains(use.right));
        LocalMemoryRegion target = b.filled(64, 1, use.right);
        assertStopped(use, target.remoteBuffer(), target.segment(), Status.ACCESS_VIOLATION);
    }

    @ParameterizedTest(name = "{0}")
    @EnumSource
    @Rule(id = "PROTECT-9", source = "ProtectionZone", text = "A key works only on endpoints of its own zone.")
    void otherZone(Use use) {
        connectFor(use, DEFAULTS);
        LocalMemoryRegion target = b.otherZone().filled(64, 1, use.right);
        assertStopped(use, target.remoteBuffer(), target.segment(), Status.INVALID_KEY);
    }

    @ParameterizedTest(name = "{0}")
    @EnumSource
    @Rule(
            id = "PROTECT-10",
            source = PROTECTION,
            text = "The key of a closed region is dead, although it was used before and another region took its place.")
    void closedRegion(Use use) {
        LocalMemoryRegion first = start(use);
        RemoteBuffer key = first.remoteBuffer();
        post(use, a.sink(8), key, 0, 9);
        a.next().orThrow();
        pair.sync();
        first.close();
        assertStopped(use, key, b.filled(64, 1, use.right).segment(), Status.INVALID_KEY);
    }

    @Test
    @Rule(id = "PROTECT-11", source = PROTECTION, text = "An empty Write or Read goes unchecked.")
    void emptyOperationsGoUnchecked() {
        connect();
        RemoteBuffer nonsense = RemoteBuffer.of(0x12345678, 0x1000, 0);
        a.endpoint().postWrite(EMPTY, nonsense, 1);
        a.endpoint().postRead(EMPTY, nonsense, 2);
        a.endpoint().postRead(EMPTY, RemoteBuffer.EMPTY, 3);
        a.succeeded(WRITE, 1);
        a.succeeded(READ, 2);
        a.succeeded(READ, 3);
        pair.sync();
    }

    @Test
    @Rule(id = "PROTECT-12", source = PROTECTION, text = "Nothing that is posted behind a violation takes effect.")
    void nothingFollowsAViolation() {
        connect();
        LocalMemoryRegion source = a.filled(8, 1);
        LocalMemoryRegion target = b.memory(8, REMOTE_WRITE);
        RemoteBuffer forbidden =
                b.zone().register(fixture().segment(8), REMOTE_READ).remoteBuffer();
        b.endpoint().postReceive(EMPTY, 1);
        a.endpoint().postWrite(source.buffer(), forbidden, 2);
        a.endpoint().postWrite(source.buffer(), target.remoteBuffer(), 3);
        a.endpoint().postSend(EMPTY, 4);
        bothBreak(Status.ACCESS_VIOLATION);
        b.completed(RECEIVE, 1, Status.FLUSHED);
        Bytes.assertZero(target.segment(), "The target of the later Write");
    }

    @Test
    @Rule(
            id = "PROTECT-13",
            source = CONNECTIONS,
            text = "A violation ends its own connection and no other, and the listener goes on.")
    void violationStaysOnItsConnection() {
        LocalMemoryRegion target = start(Use.READS);
        Pair other = pair.sibling().connect();
        assertStopped(Use.WRITES, target.remoteBuffer(), target.segment(), Status.ACCESS_VIOLATION);
        other.sync();
        b.use(DEFAULTS);
        new Pair(a.sibling(), b).connect().sync();
    }

    @Test
    @Rule(
            id = "PROTECT-14",
            source = PROTECTION,
            text = "After a region's close returns, Writes that were in flight no longer touch its memory.")
    void closeStopsIncomingWrites() {
        connect();
        MemorySegment memory = fixture().segment(LARGE);
        LocalMemoryRegion target = b.zone().register(memory, REMOTE_WRITE);
        RemoteBuffer key = target.remoteBuffer();
        LocalBuffer source = a.filled(LARGE, 1).buffer();
        for (int i = 0; i < 16; i++) {
            a.endpoint().postWrite(source, key, i);
        }
        a.succeeded(WRITE, 0);
        target.close();
        memory.fill((byte) 0);
        a.endpoint().postWrite(source, key, 16);
        bothBreak(Status.INVALID_KEY);
        Bytes.assertZero(memory, "The closed region's memory");
    }

    @Test
    @Rule(
            id = "PROTECT-15",
            source = PROTECTION,
            text = "After a sink's close returns, a Read that was in flight no longer touches its memory.")
    void closeStopsAReadInFlight() {
        connect();
        MemorySegment memory = fixture().segment(4 * LARGE);
        LocalMemoryRegion sink = a.zone().register(memory, REMOTE_WRITE);
        a.endpoint().postRead(sink.buffer(), b.filled(4 * LARGE, 1, REMOTE_READ).remoteBuffer(), 1);
        sink.close();
        memory.fill((byte) 0);
        assertEquals(1, a.next().cookie());
        a.staysQuiet(a.completions());
        Bytes.assertZero(memory, "The closed region's memory");
    }

    @Test
    @Rule(
            id = "PROTECT-16",
            source = PROTECTION,
            text = "A receive whose region was closed fails, and its memory stays untouched.")
    void receiveIntoClosedRegion() {
        connect();
        MemorySegment memory = fixture().segment(64);
        LocalMemoryRegion sink = b.zone().register(memory);
        b.endpoint().postReceive(sink.buffer(), 1);
        sink.close();
        a.endpoint().postSend(a.filled(64, 1).buffer(), 2);
        Completion receive = failed(b, RECEIVE, 1);
        if (has(Capability.DETECTS_CLOSED_MEMORY)) {
            assertEquals(Status.LOCAL_ACCESS, receive.status());
        }
        breaks(b, "passive", Status.LOCAL_ACCESS);
        breaks(a, "active", Status.REMOTE_ERROR);
        Bytes.assertZero(memory, "The closed region's memory");
    }

    @Test
    @Rule(
            id = "PROTECT-17",
            source = "Capability.DETECTS_CLOSED_MEMORY",
            text = "If an arena is closed under a stalled Read, either that close throws or the Read fails.",
            needs = {Capability.DETECTS_CLOSED_MEMORY, Capability.RECEIVER_WAIT})
    void arenaClosedUnderARead() {
        connectPatiently(DEFAULTS);
        boolean closed = true;
        try (Arena arena = Arena.ofShared()) {
            LocalMemoryRegion sink = a.zone().register(arena.allocate(64), REMOTE_WRITE);
            a.endpoint().postSend(EMPTY, 1, PostFlags.UNSIGNALLED);
            a.endpoint().postRead(sink.buffer(), b.filled(64, 1, REMOTE_READ).remoteBuffer(), 2);
            refused(Status.TIMED_OUT, () -> a.completions().take(fixture().quiet()));
        } catch (IllegalStateException inUse) {
            closed = false;
        }
        b.endpoint().postReceive(EMPTY, 3);
        a.completed(READ, 2, closed ? Status.LOCAL_ACCESS : Status.SUCCESS);
    }

    @Test
    @Rule(
            id = "PROTECT-18",
            source = "Capability.RANDOM_KEYS",
            text = "Keys differ, and neither they nor the steps between them follow a pattern.",
            needs = Capability.RANDOM_KEYS)
    void keysAreHardToGuess() {
        open();
        MemorySegment memory = fixture().segment(8);
        int[] keys = IntStream.range(0, 64)
                .map(i -> a.zone().register(memory, REMOTE_READ).remoteBuffer().key())
                .toArray();
        assertEquals(64, Arrays.stream(keys).distinct().count(), "Distinct keys");
        long steps = IntStream.range(1, 64)
                .map(i -> keys[i] - keys[i - 1])
                .distinct()
                .count();
        assertTrue(steps >= 60, "Only %d of 63 steps between keys differ".formatted(steps));
        int varying =
                Integer.bitCount(Arrays.stream(keys).map(key -> key ^ keys[0]).reduce(0, (x, y) -> x | y));
        assertTrue(varying >= 24, "Only %d bits of the keys vary".formatted(varying));
        assertNotEquals(
                keys[0], b.zone().register(memory, REMOTE_READ).remoteBuffer().key(), "Two adapters' first keys");
    }

    @ParameterizedTest(name = "arrived before the close: {0}")
    @ValueSource(booleans = {true, false})
    @Rule(
            id = "PROTECT-20",
            source = PROTECTION,
            text =
                    "An 8-byte message, which a card may keep in its completion, never reaches a region after its close.")
    void smallMessageAndClosedRegion(boolean arrived) {
        connect();
        closeUnderASmallMessage(arrived, sink -> b.endpoint().postReceive(sink, 1));
    }

    @ParameterizedTest(name = "arrived before the close: {0}")
    @ValueSource(booleans = {true, false})
    @Rule(
            id = "PROTECT-21",
            source = PROTECTION,
            text = "An 8-byte message never reaches a closed region through a shared receive either.",
            needs = Capability.SHARED_RECEIVE_QUEUES)
    void smallMessageAndClosedSharedReceive(boolean arrived) {
        open();
        SharedReceiveQueue queue = b.zone().createSharedReceiveQueue(4);
        b.use(DEFAULTS.withSharedReceiveQueue(queue));
        pair.connect();
        closeUnderASmallMessage(arrived, sink -> queue.postReceive(sink, 1));
    }

    @ParameterizedTest(name = "{0}")
    @EnumSource(names = {"WRITES", "READS"})
    @Rule(
            id = "PROTECT-22",
            source = "Capability.NO_ENDPOINT_RIGHTS",
            text =
                    "An endpoint with no rights stops a good key whether it accepted or connected, or else is refused by name.")
    void rightsHoldInBothRoles(Use use) {
        EndpointOptions none = DEFAULTS.withRemoteAccess();
        if (has(Capability.NO_ENDPOINT_RIGHTS)) {
            open();
            for (EndpointOptions limited : List.of(none, DEFAULTS.withRemoteAccess(use.otherRights(true)))) {
                refused(Status.UNSUPPORTED, () -> b.use(limited), Capability.NO_ENDPOINT_RIGHTS);
            }
            return;
        }
        connect(DEFAULTS, none);
        LocalMemoryRegion passive = b.filled(64, 1, use.right);
        assertStopped(use, passive.remoteBuffer(), passive.segment(), Status.ACCESS_VIOLATION);

        connect(none, DEFAULTS);
        pair = pair.reversed();
        a = pair.active();
        b = pair.passive();
        LocalMemoryRegion active = b.filled(64, 1, use.right);
        assertStopped(use, active.remoteBuffer(), active.segment(), Status.ACCESS_VIOLATION);
    }

    /** The memory outlives its region, so that a late copy shows in it and harms nothing. */
    private void closeUnderASmallMessage(boolean arrived, Consumer<LocalBuffer> postReceive) {
        MemorySegment memory = fixture().segment(8);
        LocalMemoryRegion sink = b.zone().register(memory);
        LocalBuffer message = a.filled(8, 1).buffer();
        postReceive.accept(sink.buffer());
        if (arrived) {
            // A provider reaps in the background unless the application seems to be polling.
            b.completions().poll(_ -> {}, 1);
            a.endpoint().postSend(message, 2);
            a.succeeded(SEND, 2);
        }
        sink.close();
        memory.fill((byte) 0);
        if (!arrived) {
            a.endpoint().postSend(message, 2);
            b.terminal();
        }
        b.completions().await(fixture().quiet());
        b.endpoint().close();
        Bytes.assertZero(memory, "The closed region's memory");
    }

    private void outside(Use use, long offset) {
        LocalMemoryRegion target = start(use);
        RemoteBuffer good = target.remoteBuffer();
        assertStopped(
                use,
                RemoteBuffer.of(good.key(), good.address() + offset, 8),
                target.segment(),
                Status.BOUNDS_VIOLATION);

        // Only the caller's own memory lets the rule see what lies around a region.
        connectFor(use, DEFAULTS);
        MemorySegment memory = fixture().segment(192).fill((byte) 0x55);
        RemoteBuffer middle =
                b.zone().register(memory.asSlice(64, 64), use.right).remoteBuffer();
        assertStopped(
                use, RemoteBuffer.of(middle.key(), middle.address() + offset, 8), memory, Status.BOUNDS_VIOLATION);
    }

    private LocalMemoryRegion start(Use use) {
        connectFor(use, DEFAULTS);
        return b.filled(64, 1, use.right);
    }

    private void connectFor(Use use, EndpointOptions passive) {
        if (use.right == REMOTE_ATOMIC) {
            fixture().require(Capability.ATOMICS);
        }
        connect(DEFAULTS, passive);
    }

    private void assertStopped(Use use, RemoteBuffer key, MemorySegment target, Status cause) {
        byte[] before = Bytes.of(target);
        LocalMemoryRegion local = a.sink(8);
        post(use, local, key, target.get(JAVA_LONG, 0), 1);
        bothBreak(cause);
        Completion completion = a.next();
        assertEquals(1, completion.cookie());
        // A Write may complete before the peer has looked at it.
        assertTrue(use == Use.WRITES || !completion.isSuccess(), "The operation must fail");
        Bytes.assertSame(before, Bytes.of(target), "The target");
        Bytes.assertZero(local.segment(), "The initiator's buffer");
    }

    private void post(Use use, LocalMemoryRegion local, RemoteBuffer key, long current, long cookie) {
        switch (use) {
            case WRITES -> a.endpoint().postWrite(local.buffer(), key, cookie);
            case READS -> a.endpoint().postRead(local.buffer(), key, cookie);
            case ADDS -> a.endpoint().postFetchAdd(local.buffer(), key, 1, cookie);
            case SWAPS -> a.endpoint().postCompareSwap(local.buffer(), key, current, ~current, cookie);
        }
    }
}
