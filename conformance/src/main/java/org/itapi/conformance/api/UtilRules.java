package org.itapi.conformance.api;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.itapi.Operation.READ;
import static org.itapi.Operation.SEND;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import org.itapi.Access;
import org.itapi.LocalBuffer;
import org.itapi.LocalMemoryRegion;
import org.itapi.PostFlags;
import org.itapi.Status;
import org.itapi.conformance.Rule;
import org.itapi.conformance.harness.Bytes;
import org.itapi.util.BufferPool;
import org.itapi.util.CompletionRouter;
import org.itapi.util.MemoryAllocator;
import org.itapi.util.OperationFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What the allocator, the pool and the futures of {@code org.itapi.util} need of an adapter. */
final class UtilRules extends ApiRules {
    @Test
    @Rule(
            id = "UTIL-1",
            source = "MemoryAllocator",
            text = "Leases of any size are sources and sinks, and do not overlap.")
    void leases() {
        connect();
        var sources = MemoryAllocator.create(b.zone(), 2 * LARGE, Access.REMOTE_READ);
        var sinks = MemoryAllocator.create(a.zone(), 2 * LARGE, Access.REMOTE_WRITE);
        var filled = new ArrayList<MemoryAllocator.Lease>();
        for (int size : new int[] {1, 100, 4097, LARGE, 63}) {
            var source = sources.allocate(size);
            source.segment().copyFrom(MemorySegment.ofArray(Bytes.pattern(size, size)));
            var sink = sinks.allocate(size, arrival());
            assertTrue(a.endpoint()
                    .tryPostRead(sink.region(), sink.offset(), size, source.remoteBuffer(), 0, size, PostFlags.NONE));
            a.succeeded(READ, size);
            filled.add(sink);
        }
        for (var sink : filled) {
            int size = (int) sink.length();
            Bytes.assertSame(Bytes.pattern(size, size), sink.buffer().segment().toArray(JAVA_BYTE), "A sink");
        }
    }

    @Test
    @Rule(
            id = "UTIL-2",
            source = "MemoryAllocator",
            text = "An allocator keeps to its limit, and gives its regions back.")
    void limit() {
        open();
        try (var allocator = MemoryAllocator.create(a.zone(), 8192)) {
            var all = allocator.allocate(8192);
            LocalMemoryRegion region = all.region();
            assertEquals(8192, allocator.leasedBytes());
            assertTrue(allocator.tryAllocate(1).isEmpty(), "A lease beyond the limit");
            refused(Status.LIMIT_EXCEEDED, () -> allocator.allocate(8193), 8193, 8192);
            all.close();
            allocator.trim();
            assertEquals(0, allocator.reservedBytes());
            assertFalse(region.isOpen(), "The empty region must be closed");
        }
    }

    @Test
    @Rule(id = "UTIL-3", source = "BufferPool.Buffer.close", text = "A second close does not end another's loan.")
    void secondClose() {
        open();
        var pool = BufferPool.allocate(a.zone(), 1, 64);
        var first = pool.acquire(arrival());
        first.close();
        var second = pool.acquire(arrival());
        first.close();
        pool.get(first.cookie()).close();
        assertEquals(0, pool.available());
        pool.get(second.cookie()).close();
        assertEquals(1, pool.available());
    }

    @ParameterizedTest(name = "{0}")
    @ValueSource(strings = {"a message", "the endpoint's close", "the dispatcher's close"})
    @Rule(
            id = "UTIL-4",
            source = "OperationFuture.released",
            text = "After a cancel or a timeout, an operation's memory is released when it ends, and not before.")
    void released(String end) {
        connect();
        var router = CompletionRouter.attach(b.completions(), _ -> {});
        LocalBuffer sink = b.memory(8).buffer();
        OperationFuture cancelled = router.submit(cookie -> b.endpoint().postReceive(sink, cookie));
        assertTrue(cancelled.cancel(false));
        var timedOut = new CountDownLatch(1);
        refused(
                Status.TIMED_OUT,
                () -> router.call(
                        Duration.ZERO, cookie -> b.endpoint().postReceive(sink, cookie), timedOut::countDown));
        a.staysQuiet();
        assertFalse(cancelled.released().isDone() || timedOut.getCount() == 0, "Released while still posted");
        switch (end) {
            case "a message" -> {
                a.endpoint().postSend(LocalBuffer.EMPTY, 1);
                a.endpoint().postSend(LocalBuffer.EMPTY, 2);
            }
            case "the endpoint's close" -> b.endpoint().close();
            default -> b.completions().close();
        }
        eventually(() -> cancelled.released().isDone() && timedOut.getCount() == 0, "the memory is released");
    }

    @Test
    @Rule(
            id = "UTIL-5",
            source = "CompletionRouter.route",
            text = "A polled router ends its own futures, and leaves other completions to the poller.")
    void polled() {
        connect();
        var router = CompletionRouter.polled(b.completions());
        LocalBuffer sink = b.memory(8).buffer();
        OperationFuture future = router.submit(arrival(), cookie -> b.endpoint().postReceive(sink, cookie));
        b.endpoint().postReceive(LocalBuffer.EMPTY, 7);
        a.endpoint().postSend(a.filled(5, 1).buffer(), 1);
        a.endpoint().postSend(LocalBuffer.EMPTY, 2);
        a.succeeded(SEND, 1);
        var own = new ArrayList<Long>();
        eventually(
                () -> {
                    b.completions()
                            .poll(
                                    completion -> {
                                        if (!router.route(completion)) {
                                            own.add(completion.cookie());
                                        }
                                    },
                                    8);
                    return !own.isEmpty();
                },
                "the second receive completes");
        assertEquals(List.of(7L), own);
        assertEquals(5, future.await(Duration.ZERO).length());
    }
}
