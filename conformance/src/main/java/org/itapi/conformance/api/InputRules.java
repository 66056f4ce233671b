package org.itapi.conformance.api;

import static org.itapi.Access.REMOTE_READ;
import static org.itapi.Access.REMOTE_WRITE;
import static org.itapi.LocalBuffer.EMPTY;
import static org.itapi.PostFlags.NONE;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.net.InetSocketAddress;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.function.IntConsumer;
import org.itapi.Capability;
import org.itapi.Limit;
import org.itapi.LocalBuffer;
import org.itapi.LocalMemoryRegion;
import org.itapi.PostFlags;
import org.itapi.RemoteBuffer;
import org.itapi.Status;
import org.itapi.conformance.Rule;
import org.itapi.conformance.harness.Bytes;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;

/** Bad input throws at the call, names the numbers, and changes nothing. */
final class InputRules extends ApiRules {
    @Test
    @Rule(
            id = "INPUT-1",
            source = "Status.OUT_OF_RANGE",
            text = "A local range that is negative, past the end or overflowing is refused with its numbers.")
    void localRanges() {
        connect();
        LocalMemoryRegion region = a.sink(100);
        RemoteBuffer remote = b.memory(4096, REMOTE_READ, REMOTE_WRITE).remoteBuffer();
        for (long[] range : new long[][] {
            {93, 8}, {-1, 8}, {8, -1}, {101, 0}, {Long.MAX_VALUE, 2}, {2, Long.MAX_VALUE}, {1L << 32, 8}
        }) {
            long offset = range[0];
            long length = range[1];
            for (Executable call : List.<Executable>of(
                    () -> region.slice(offset, length),
                    () -> a.endpoint().tryPostSend(region, offset, length, 1, NONE),
                    () -> a.endpoint().tryPostReceive(region, offset, length, 1, NONE),
                    () -> a.endpoint().tryPostWrite(region, offset, length, remote, 0, 1, NONE),
                    () -> a.endpoint().tryPostRead(region, offset, length, remote, 0, 1, NONE))) {
                refused(Status.OUT_OF_RANGE, call, offset, length, 100);
            }
        }
        assertUnchanged();
    }

    @Test
    @Rule(
            id = "INPUT-2",
            source = "Status.OUT_OF_RANGE",
            text = "A transfer that does not fit its remote buffer is refused with both sizes.")
    void remoteRanges() {
        connect();
        LocalMemoryRegion local = a.sink(100);
        local.segment().fill((byte) 1);
        LocalMemoryRegion target = b.memory(77, REMOTE_READ, REMOTE_WRITE);
        RemoteBuffer remote = target.remoteBuffer();
        refused(Status.OUT_OF_RANGE, () -> a.endpoint().postWrite(local.buffer(), remote, 1), 100, 77);
        refused(Status.OUT_OF_RANGE, () -> a.endpoint().postRead(local.buffer(), remote, 1), 100, 77);
        refused(Status.OUT_OF_RANGE, () -> a.endpoint().tryPostWrite(local, 0, 8, remote, 70, 1, NONE), 70, 77);
        refused(Status.OUT_OF_RANGE, () -> a.endpoint().tryPostRead(local, 0, 8, remote, -1, 1, NONE), -1, 77);
        refused(Status.OUT_OF_RANGE, () -> a.endpoint().tryPostWrite(local, 0, 8, remote, Long.MAX_VALUE, 1, NONE), 77);
        assertUnchanged();
        Bytes.assertZero(target.segment(), "The target");
    }

    @Test
    @Rule(
            id = "INPUT-3",
            source = "Status.WRONG_ZONE",
            text = "Memory of another zone, and a dispatcher of another adapter, are refused.")
    void wrongZone() {
        connect();
        LocalBuffer own = a.memory(8).buffer();
        for (LocalBuffer foreign :
                List.of(a.otherZone().memory(8).buffer(), b.memory(8).buffer())) {
            refused(Status.WRONG_ZONE, () -> a.endpoint().postSend(foreign, 1));
            refused(Status.WRONG_ZONE, () -> a.endpoint().postReceive(LocalBuffer.gather(own, foreign), 1));
        }
        refused(Status.WRONG_ZONE, () -> a.zone().createEndpoint(b.completions(), a.connections()));
        refused(Status.WRONG_ZONE, () -> a.zone().createEndpoint(a.completions(), b.connections()));
        refused(Status.WRONG_ZONE, () -> a.adapter().listen(fixture().anyPort(), b.requests()));
        assertUnchanged();
    }

    @Test
    @Rule(
            id = "INPUT-4",
            source = "EndpointOptions.withGather",
            text = "A buffer with more slices than the endpoint allows is refused with both counts.")
    void tooManySlices() {
        connect(DEFAULTS.withGather(2), DEFAULTS);
        LocalMemoryRegion region = a.memory(64);
        LocalBuffer three = LocalBuffer.gather(region.slice(0, 1), region.slice(8, 1), region.slice(16, 1));
        refused(Status.LIMIT_EXCEEDED, () -> a.endpoint().postSend(three, 1), 3, 2);
        refused(Status.LIMIT_EXCEEDED, () -> a.endpoint().postReceive(three, 1), 3, 2);
        assertUnchanged();
    }

    @Test
    @Rule(
            id = "INPUT-5",
            source = "Limit",
            text = "A size or depth one beyond the adapter's limit is refused with both numbers, and leaves no handle.")
    void beyondTheLimits() {
        open();
        int handles = a.adapter().handles().size();
        beyond(Limit.QUEUE_DEPTH, depth -> a.use(DEFAULTS.withSendDepth(depth)));
        beyond(Limit.QUEUE_DEPTH, depth -> a.use(DEFAULTS.withReceiveDepth(depth)));
        beyond(Limit.GATHER, slices -> a.use(DEFAULTS.withGather(slices)));
        beyond(Limit.INBOUND_READ_DEPTH, depth -> a.use(DEFAULTS.withInboundReadDepth(depth)));
        beyond(Limit.OUTBOUND_READ_DEPTH, depth -> a.use(DEFAULTS.withOutboundReadDepth(depth)));
        beyond(Limit.DISPATCHER_SIZE, size -> a.adapter().createCompletionDispatcher(size));
        if (has(Capability.SHARED_RECEIVE_QUEUES)) {
            beyond(Limit.SHARED_QUEUE_DEPTH, depth -> a.zone().createSharedReceiveQueue(depth));
        }
        long largest = fixture().info().limit(Limit.REGION_SIZE);
        if (largest < Long.MAX_VALUE) {
            refused(Status.LIMIT_EXCEEDED, () -> a.zone().allocate(largest + 1), largest + 1, largest);
        }
        assertEquals(handles, a.adapter().handles().size(), "Open handles");
    }

    @Test
    @Rule(
            id = "INPUT-6",
            source = "Status.INVALID_ARGUMENT",
            text = "Sizes below one, and addresses that name nothing, are refused.")
    void senselessArguments() {
        open();
        refused(Status.INVALID_ARGUMENT, () -> a.adapter().createCompletionDispatcher(0), 0);
        refused(Status.INVALID_ARGUMENT, () -> a.adapter().createRequestDispatcher(-3), -3);
        refused(Status.INVALID_ARGUMENT, () -> a.zone().allocate(-5), -5);
        refused(Status.INVALID_ARGUMENT, () -> DEFAULTS.withSendDepth(0), 0);
        refused(
                Status.INVALID_ARGUMENT,
                () -> a.endpoint().connect(InetSocketAddress.createUnresolved("nowhere.invalid", 1)),
                "nowhere.invalid");
        refused(
                Status.INVALID_ARGUMENT,
                () -> a.endpoint().connect(InetSocketAddress.createUnresolved("localhost", 1)),
                "localhost",
                "createUnresolved");
        pair.connect().sync();
    }

    @Test
    @Rule(id = "INPUT-7", source = "PostFlags", text = "A flag that does not fit its operation is refused.")
    void misplacedFlags() {
        connect();
        refused(
                Status.INVALID_ARGUMENT,
                () -> a.endpoint().postReceive(EMPTY, 1, PostFlags.UNSIGNALLED),
                "UNSIGNALLED");
        refused(Status.INVALID_ARGUMENT, () -> a.endpoint().postSend(EMPTY, 1, PostFlags.UNLINK_SINK), "UNLINK_SINK");
        refused(
                Status.INVALID_ARGUMENT,
                () -> a.endpoint().postRead(EMPTY, RemoteBuffer.EMPTY, 1, PostFlags.SOLICITED),
                "SOLICITED");
        assertUnchanged();
    }

    @Test
    @Rule(
            id = "INPUT-8",
            source = "RemoteBuffer",
            text =
                    "A remote buffer's bytes are address, key and length, big-endian; padding is ignored, and nonsense refused.")
    void remoteBufferBytes() {
        RemoteBuffer buffer = RemoteBuffer.of(0x8899aabb, 0x0011223344556677L, 0x0102);
        assertEquals("00112233445566778899aabb0000000000000102", HexFormat.of().formatHex(buffer.toBytes()));
        assertEquals(buffer, RemoteBuffer.fromBytes(Arrays.copyOf(buffer.toBytes(), 56)));
        refused(Status.INVALID_ARGUMENT, () -> RemoteBuffer.fromBytes(new byte[19]), 19, 20);
        refused(Status.OUT_OF_RANGE, () -> RemoteBuffer.of(1, -4, 8), 8);
        refused(Status.OUT_OF_RANGE, () -> buffer.slice(250, 9), 250, 9, 258);
    }

    private void beyond(Limit limit, IntConsumer call) {
        int most = fixture().limit(limit);
        if (most < Integer.MAX_VALUE) {
            refused(Status.LIMIT_EXCEEDED, () -> call.accept(most + 1), most + 1, most);
        }
    }

    private void assertUnchanged() {
        assertEquals(0, a.endpoint().statistics().outstandingReceives(), "Receives that are posted");
        pair.sync();
        pair.reversed().sync();
    }
}
