package org.itapi.conformance.api;

import static org.itapi.Access.REMOTE_READ;
import static org.itapi.Access.REMOTE_WRITE;
import static org.itapi.LocalBuffer.EMPTY;
import static org.itapi.Operation.READ;
import static org.itapi.Operation.RECEIVE;
import static org.itapi.Operation.SEND;
import static org.itapi.Operation.WRITE;
import static org.itapi.PostFlags.NONE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.itapi.Capability;
import org.itapi.Completion;
import org.itapi.EndpointOptions;
import org.itapi.ItException;
import org.itapi.Limit;
import org.itapi.LocalBuffer;
import org.itapi.LocalMemoryRegion;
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

/** Send, Receive, Write and Read. */
final class TransferRules extends ApiRules {
    @Test
    @Rule(
            id = "SEND-1",
            source = "Endpoint.postSend",
            text = "A Send of any size arrives whole in either direction, and changes nothing beyond its length.")
    void sendArrivesWhole() {
        connect();
        for (Pair way : List.of(pair, pair.reversed())) {
            LocalMemoryRegion source = way.active().filled(LARGE + 64, 1);
            LocalMemoryRegion sink = way.passive().memory(LARGE + 64);
            for (int size : sizes()) {
                sink.segment().fill((byte) 0);
                way.passive().endpoint().postReceive(sink.slice(3, size + 32), size);
                way.active().endpoint().postSend(source.slice(1, size), size);
                assertEquals(size, way.active().succeeded(SEND, size).length());
                assertEquals(size, way.passive().succeeded(RECEIVE, size).length());
                assertPlaced(source.slice(1, size), sink, 3);
            }
        }
    }

    @Test
    @Rule(
            id = "SEND-2",
            source = "Endpoint.postSend",
            text = "An empty Send takes one receive, empty or not, and completes it with length 0.")
    void emptySend() {
        connect();
        LocalMemoryRegion sink = b.memory(64);
        b.endpoint().postReceive(EMPTY, 1);
        b.endpoint().postReceive(sink.buffer(), 2);
        a.endpoint().postSend(a.memory(8).slice(8, 0), 3);
        a.endpoint().postSend(EMPTY, 4);
        assertEquals(0, b.succeeded(RECEIVE, 1).length());
        assertEquals(0, b.succeeded(RECEIVE, 2).length());
        Bytes.assertZero(sink.segment(), "The receive");
    }

    @ParameterizedTest(name = "{0}")
    @ValueSource(ints = {10, 70_000})
    @Rule(
            id = "SEND-3",
            source = "LocalBuffer.gather",
            text = "A Send gathers, and a receive scatters, in order across regions and empty slices.")
    void gatherAndScatter(int unit) {
        connect();
        LocalMemoryRegion first = a.filled(4 * unit, 1);
        LocalMemoryRegion second = a.filled(4 * unit, 2);
        LocalMemoryRegion sink = b.memory(8L * unit);
        LocalBuffer from = LocalBuffer.gather(
                second.slice(unit, 2L * unit), first.slice(5, 0), first.slice(1, unit), second.slice(0, 7));
        LocalBuffer to =
                LocalBuffer.gather(sink.slice(6L * unit, 3), sink.slice(4L * unit, unit), sink.slice(0, 3L * unit));
        b.endpoint().postReceive(to, 1);
        a.endpoint().postSend(from, 2);
        assertEquals(from.length(), b.succeeded(RECEIVE, 1).length());
        Bytes.assertSame(contents(from), contents(to.slice(0, from.length())), "The message");
        Bytes.assertZero(sink.segment().asSlice(3L * unit, unit), "The gap between two slices");
    }

    @ParameterizedTest(name = "{0}")
    @ValueSource(ints = {16, 100_000})
    @Rule(
            id = "SEND-4",
            source = "Status.MESSAGE_TOO_LONG",
            text = "A message longer than its receive fails that receive, stays inside it, and ends the connection.")
    void messageTooLong(int room) {
        connect();
        LocalMemoryRegion sink = b.memory(room + 64);
        b.endpoint().postReceive(sink.slice(0, room), 1);
        b.endpoint().postReceive(sink.slice(room, 64), 2);
        a.endpoint().postSend(a.filled(room + 1, 1).buffer(), 3);
        Completion receive = failed(b, RECEIVE, 1);
        if (has(Capability.BREAK_CAUSES)) {
            assertEquals(Status.MESSAGE_TOO_LONG, receive.status());
        }
        b.completed(RECEIVE, 2, Status.FLUSHED);
        bothBreak(Status.MESSAGE_TOO_LONG);
        Bytes.assertZero(sink.segment().asSlice(room), "The memory after the receive");
    }

    @Test
    @Rule(
            id = "SEND-5",
            source = "PostFlags.MORE",
            text = "Posts marked MORE arrive in order, even when no further post follows.")
    void moreStillLeaves() {
        connect();
        LocalMemoryRegion source = a.filled(256, 1);
        LocalMemoryRegion sink = b.memory(256);
        for (int i = 0; i < 32; i++) {
            b.endpoint().postReceive(sink.slice(8L * i, 8), i, PostFlags.MORE);
        }
        for (int i = 0; i < 32; i++) {
            a.endpoint().postSend(source.slice(8L * i, 8), i, PostFlags.MORE);
        }
        for (int i = 0; i < 32; i++) {
            b.succeeded(RECEIVE, i);
        }
        Bytes.assertSame(source.segment(), sink.segment(), "The messages");
    }

    @Test
    @Rule(id = "SEND-6", source = PROGRESS, text = "Large Sends that cross each other both arrive.")
    void sendsCross() {
        connect();
        LocalMemoryRegion fromA = a.filled(4 * LARGE, 1);
        LocalMemoryRegion fromB = b.filled(4 * LARGE, 2);
        LocalMemoryRegion atA = a.memory(4 * LARGE);
        LocalMemoryRegion atB = b.memory(4 * LARGE);
        a.endpoint().postReceive(atA.buffer(), 1);
        b.endpoint().postReceive(atB.buffer(), 1);
        a.endpoint().postSend(fromA.buffer(), 2);
        b.endpoint().postSend(fromB.buffer(), 2);
        for (Side side : List.of(a, b, a, b)) {
            side.next().orThrow();
        }
        Bytes.assertSame(fromA.segment(), atB.segment(), "The active side's message");
        Bytes.assertSame(fromB.segment(), atA.segment(), "The passive side's message");
    }

    @Test
    @Rule(
            id = "WRITE-1",
            source = "Endpoint.postWrite",
            text = "A Write of any size lands at its address in either direction, and nowhere else.")
    void writeLands() {
        connect();
        for (Pair way : List.of(pair, pair.reversed())) {
            LocalMemoryRegion source = way.active().filled(LARGE + 64, 1);
            LocalMemoryRegion target = way.passive().memory(LARGE + 64, REMOTE_WRITE);
            for (int size : sizes()) {
                target.segment().fill((byte) 0);
                way.active()
                        .endpoint()
                        .postWrite(source.slice(1, size), target.remoteBuffer().slice(5, size + 9), size);
                assertEquals(size, way.active().succeeded(WRITE, size).length());
                way.sync();
                assertPlaced(source.slice(1, size), target, 5);
            }
        }
    }

    @Test
    @Rule(
            id = "WRITE-2",
            source = "Endpoint.postWrite",
            text = "A Write takes no receive and raises nothing at the peer.")
    void writeIsSilent() {
        connect();
        b.endpoint().postReceive(b.memory(8).buffer(), 1);
        a.endpoint()
                .postWrite(a.filled(8, 1).buffer(), b.memory(8, REMOTE_WRITE).remoteBuffer(), 2);
        a.succeeded(WRITE, 2);
        b.staysQuiet();
        assertEquals(1, b.endpoint().statistics().outstandingReceives());
    }

    @Test
    @Rule(id = "WRITE-3", source = "LocalBuffer.gather", text = "A Write gathers its slices into one range.")
    void writeGathers() {
        connect();
        LocalMemoryRegion source = a.filled(200_000, 1);
        LocalMemoryRegion target = b.memory(200_000, REMOTE_WRITE);
        LocalBuffer from = LocalBuffer.gather(
                source.slice(100_000, 70_001),
                source.slice(3, 1),
                a.filled(99, 2).buffer());
        write(pair, from, target.remoteBuffer());
        assertPlaced(from, target, 0);
    }

    @ParameterizedTest(name = "{0}")
    @ValueSource(ints = {0, 24, 300_000})
    @Rule(
            id = "WRITE-4",
            source = "Endpoint.postWriteWithImmediate",
            text =
                    "A Write with immediate data is in place when it completes one receive with all 32 bits, and leaves that buffer alone.",
            needs = Capability.IMMEDIATE_DATA)
    void writeWithImmediate(int size) {
        connect();
        LocalMemoryRegion source = a.filled(size + 8, 1);
        LocalMemoryRegion target = b.memory(size + 8, REMOTE_WRITE);
        LocalMemoryRegion sink = b.memory(16);
        b.endpoint().postReceive(sink.buffer(), 1);
        b.endpoint().postReceive(EMPTY, 2);
        a.endpoint().postWriteWithImmediate(source.slice(0, size), target.remoteBuffer(), 0x8badf00d, 3);
        assertTrue(a.endpoint().tryPostWriteWithImmediate(source, size, 8, target.remoteBuffer(), size, 0, 4, NONE));
        Completion receive = b.succeeded(RECEIVE, 1);
        Bytes.assertSame(source.segment().asSlice(0, size), target.segment().asSlice(0, size), "The target");
        assertTrue(receive.hasImmediate(), "hasImmediate()");
        assertEquals(0x8badf00d, receive.immediate());
        assertEquals(size, receive.length());
        assertTrue(b.succeeded(RECEIVE, 2).hasImmediate(), "hasImmediate() with the value 0");
        Bytes.assertSame(source.segment(), target.segment(), "The target");
        Bytes.assertZero(sink.segment(), "The receive's buffer");
        a.succeeded(WRITE, 3);
        a.succeeded(WRITE, 4);
    }

    @Test
    @Rule(
            id = "READ-1",
            source = "Endpoint.postRead",
            text = "A Read of any size fills its sink in either direction, and nothing else.")
    void readFills() {
        connect();
        for (Pair way : List.of(pair, pair.reversed())) {
            LocalMemoryRegion source = way.passive().filled(LARGE + 64, 1, REMOTE_READ);
            LocalMemoryRegion sink = way.active().sink(LARGE + 64);
            for (int size : sizes()) {
                sink.segment().fill((byte) 0);
                way.active()
                        .endpoint()
                        .postRead(sink.slice(7, size), source.remoteBuffer().slice(2, size + 9), size);
                assertEquals(size, way.active().succeeded(READ, size).length());
                assertPlaced(source.slice(2, size), sink, 7);
            }
        }
        assertEquals(0, b.completions().pending(), "Completions at the target");
    }

    @Test
    @Rule(
            id = "READ-2",
            source = "Limit.READ_GATHER",
            text = "A Read scatters into as many slices as the limit says, and more are refused.")
    void readScatters() {
        connect();
        int most = Math.min(fixture().limit(Limit.READ_GATHER), DEFAULTS.gather());
        LocalMemoryRegion source = b.filled(400_000, 1, REMOTE_READ);
        LocalMemoryRegion sink = a.sink(400_000);
        LocalBuffer to = EMPTY;
        for (int i = most; i > 0; i--) {
            to = LocalBuffer.gather(to, sink.slice(50_000L * i, 40_001));
        }
        LocalBuffer tooMany = LocalBuffer.gather(to, sink.slice(0, 1));
        refused(Status.LIMIT_EXCEEDED, () -> a.endpoint().postRead(tooMany, source.remoteBuffer(), 1), most + 1, most);
        a.endpoint().postRead(to, source.remoteBuffer(), 2);
        a.succeeded(READ, 2);
        Bytes.assertSame(contents(source.slice(0, to.length())), contents(to), "The sink");
    }

    @Test
    @Rule(
            id = "READ-3",
            source = "EndpointOptions.withOutboundReadDepth",
            text = "Reads beyond the read depth wait their turn, and all complete in order.")
    void readsWaitTheirTurn() {
        EndpointOptions shallow = DEFAULTS.withInboundReadDepth(2).withOutboundReadDepth(2);
        connect(shallow, shallow);
        LocalMemoryRegion source = b.filled(64 * 4096, 1, REMOTE_READ);
        LocalMemoryRegion sink = a.sink(64 * 4096);
        for (int i = 0; i < 64; i++) {
            assertTrue(a.endpoint().tryPostRead(sink, 4096L * i, 4096, source.remoteBuffer(), 4096L * i, i, NONE));
        }
        for (int i = 0; i < 64; i++) {
            a.succeeded(READ, i);
        }
        Bytes.assertSame(source.segment(), sink.segment(), "The sink");
    }

    @Test
    @Rule(
            id = "READ-4",
            source = "Capability.READ_SINK_NEEDS_REMOTE_WRITE",
            text = "A sink needs no remote right, unless the adapter says so and refuses the post.")
    void sinkRights() {
        connect();
        LocalMemoryRegion source = b.filled(64, 1, REMOTE_READ);
        LocalMemoryRegion sink = a.memory(64);
        if (has(Capability.READ_SINK_NEEDS_REMOTE_WRITE)) {
            assertThrows(ItException.class, () -> a.endpoint().postRead(sink.buffer(), source.remoteBuffer(), 1));
            pair.sync();
        } else {
            a.endpoint().postRead(sink.buffer(), source.remoteBuffer(), 1);
            a.succeeded(READ, 1);
            Bytes.assertSame(source.segment(), sink.segment(), "The sink");
        }
    }

    @Test
    @Rule(
            id = "READ-5",
            source = "Endpoint.postRead",
            text = "A Read of memory that its owner keeps changing still succeeds.")
    void readOfChangingMemory() {
        connect();
        LocalMemoryRegion source = b.memory(200_000, REMOTE_READ);
        LocalMemoryRegion sink = a.sink(200_000);
        var done = new AtomicBoolean();
        Future<Integer> writer = background(() -> {
            int passes = 0;
            for (; !done.get(); LockSupport.parkNanos(1)) {
                source.segment().fill((byte) ++passes);
            }
            return passes;
        });
        try {
            for (int i = 0; i < fixture().rounds(20); i++) {
                a.endpoint().postRead(sink.buffer(), source.remoteBuffer(), i);
                a.succeeded(READ, i);
            }
        } finally {
            done.set(true);
            join(writer);
        }
    }

    @Test
    @Rule(
            id = "READ-6",
            source = "EndpointOptions.withOutboundReadDepth",
            text = "With an outbound read depth of 0 a Read is refused, since its turn would never come.")
    void noReadDepth() {
        connect(DEFAULTS.withOutboundReadDepth(0), DEFAULTS);
        LocalBuffer sink = a.sink(8).buffer();
        RemoteBuffer source = b.memory(8, REMOTE_READ).remoteBuffer();
        refused(Status.LIMIT_EXCEEDED, () -> a.endpoint().postRead(sink, source, 1), 0);
        pair.sync();
    }

    /** Sizes on either side of a word, a cache line, the inline limit, a page and a frame. */
    private int[] sizes() {
        int inline = fixture().limit(Limit.INLINE_DATA);
        return IntStream.of(1, 2, 3, 8, 47, 48, 49, 64, 65, inline, inline + 1, 511, 4096, 4097, 65_535, 65_537, LARGE)
                .filter(size -> size > 0 && size <= LARGE)
                .distinct()
                .toArray();
    }

    private static void assertPlaced(LocalBuffer data, LocalMemoryRegion region, int offset) {
        String what = "A transfer of %d bytes".formatted(data.length());
        Bytes.assertZero(region.segment().asSlice(0, offset), what + ", before its start");
        Bytes.assertSame(contents(data), contents(region.slice(offset, data.length())), what);
        Bytes.assertZero(region.segment().asSlice(offset + data.length(), 48), what + ", after its end");
    }

    private static byte[] contents(LocalBuffer buffer) {
        ByteBuffer bytes = ByteBuffer.allocate((int) buffer.length());
        for (int i = 0; i < buffer.sliceCount(); i++) {
            bytes.put(Bytes.of(buffer.region(i).segment().asSlice(buffer.offset(i), buffer.sliceLength(i))));
        }
        return bytes.array();
    }
}
