package org.itapi.it.sdk;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.lang.foreign.ValueLayout;
import java.time.Duration;
import java.util.Optional;
import java.util.TreeSet;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.LongConsumer;
import java.util.stream.IntStream;
import org.itapi.Completion;
import org.itapi.ItException;
import org.itapi.LocalBuffer;
import org.itapi.RemoteBuffer;
import org.itapi.Status;
import org.itapi.testing.Loop;
import org.itapi.testing.Node;
import org.itapi.util.BufferPool;
import org.itapi.util.CompletionRouter;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;

class UtilTest {
    private static final Duration BRIEF = Duration.ofMillis(20);

    private final Loop loop = Loop.small();
    private final ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor();

    @AfterEach
    void close() {
        loop.close();
        threads.close();
    }

    @Test
    void aPoolLendsEachBufferOnceAndWakesAWaiter() throws Exception {
        var pool = BufferPool.allocate(loop.zone, 2, 10);
        var first = pool.acquire(BRIEF);
        var second = pool.tryAcquire().orElseThrow();
        assertEquals(Optional.empty(), pool.tryAcquire());
        assertEquals(64, second.segment().address() - first.segment().address());
        assertEquals(10, first.whole().length());
        fails(Status.TIMED_OUT, () -> pool.acquire(BRIEF));
        fails(Status.OUT_OF_RANGE, () -> pool.get(2));
        fails(Status.INVALID_ARGUMENT, () -> BufferPool.allocate(loop.zone, 0, 10));

        var waiter = threads.submit(() -> pool.acquire(Node.WAIT));
        second.close();
        assertEquals(second.index(), waiter.get().index());
        first.close();
        first.close();
        assertEquals(1, pool.available());

        pool.acquire(BRIEF);
        var stranded = threads.submit(() -> fails(Status.CLOSED, () -> pool.acquire(Node.WAIT)));
        loop.zone.close();
        stranded.get();
        fails(Status.CLOSED, pool::tryAcquire);
    }

    @Test
    void eachThreadGetsItsOwnCompletionThroughAQueueOfFour() throws Exception {
        try (var router = CompletionRouter.attach(loop.completions, _ -> {})) {
            var calls = IntStream.range(0, 200)
                    .mapToObj(i -> threads.submit(() -> {
                        LocalBuffer result = loop.memory.slice(8 + 8L * i, 8);
                        router.call(
                                Node.WAIT,
                                cookie -> loop.client.postFetchAdd(result, loop.memory.remoteBuffer(), 1, cookie));
                        return result.segment().get(ValueLayout.JAVA_LONG, 0);
                    }))
                    .toList();
            var seen = new TreeSet<Long>();
            for (var call : calls) {
                seen.add(call.get());
            }
            assertEquals(200, seen.size());
            assertEquals(199, seen.last());
        }
    }

    @Test
    void aRouterPassesOnOtherCookiesAndEndsItsWaits() throws Exception {
        var others = new LinkedBlockingQueue<Completion>();
        var router = CompletionRouter.attach(loop.completions, others::add);
        router.post(Node.WAIT, () -> loop.client.postRead(loop.memory.slice(8, 8), loop.memory.remoteBuffer(), 7));
        assertEquals(7, others.take().cookie());
        fails(Status.TIMED_OUT, () -> router.call(BRIEF, cookie -> loop.client.postReceive(LocalBuffer.EMPTY, cookie)));

        var stranded = threads.submit(() -> fails(
                Status.CLOSED,
                () -> router.call(Node.WAIT, cookie -> loop.client.postReceive(LocalBuffer.EMPTY, cookie))));
        router.close();
        stranded.get();
    }

    @Test
    void buffersThatWereLookedUpOnceStillEndEachLoan() {
        var pool = BufferPool.allocate(loop.zone, 1, 10);
        var looked = pool.get(0);
        for (int i = 0; i < 3; i++) {
            pool.acquire(BRIEF);
            looked.close();
            assertEquals(1, pool.available());
        }
        var loan = pool.acquire(BRIEF);
        assertSame(loan, pool.get(0));
        fails(Status.OUT_OF_RANGE, () -> pool.get(loan.cookie() + (1L << 32)));
        fails(Status.OUT_OF_RANGE, () -> pool.get(1L << 31));
    }

    @Test
    void aLateCompletionReleasesItsOwnMemoryAndDoesNotEndTheNextRoutersCall() throws Exception {
        var first = CompletionRouter.attach(loop.completions, _ -> {});
        var old = first.submit(cookie -> loop.client.postReceive(LocalBuffer.EMPTY, cookie));
        first.close();
        fails(Status.CLOSED, () -> old.await(Node.WAIT));
        assertFalse(old.released().isDone());

        try (var second = CompletionRouter.attach(loop.completions, _ -> {})) {
            first.close();
            var next = second.submit(cookie -> loop.client.postReceive(loop.memory.slice(0, 8), cookie));
            loop.server.postSend(LocalBuffer.EMPTY, 0);
            loop.server.postSend(loop.memory.slice(8, 5), 0);
            assertEquals(5, next.await(Node.WAIT).length());
            assertTrue(old.released().isDone());
        }
    }

    @Test
    void aCallThatFailsReleasesOnceAndOneThatSucceedsNever() {
        var router = CompletionRouter.attach(loop.completions, _ -> {});
        var releases = new AtomicInteger();
        LocalBuffer sink = loop.memory.slice(8, 8);
        router.call(
                Node.WAIT, id -> loop.client.postRead(sink, loop.memory.remoteBuffer(), id), releases::incrementAndGet);
        assertEquals(0, releases.get());
        fails(
                Status.OUT_OF_RANGE,
                () -> router.call(
                        Node.WAIT, id -> loop.client.postSend(sink.slice(0, 9), id), releases::incrementAndGet));
        assertEquals(1, releases.get());
        var stale = RemoteBuffer.of(~loop.memory.remoteBuffer().key(), 0, 8);
        assertThrows(
                ItException.class,
                () -> router.call(Node.WAIT, id -> loop.client.postRead(sink, stale, id), releases::incrementAndGet));
        assertEquals(2, releases.get());
    }

    @Test
    void futuresEndWithTheAdapterAndNoUserOfOneCanFakeItsRelease() throws Exception {
        var router = CompletionRouter.attach(loop.completions, _ -> {});
        LongConsumer receive = cookie -> loop.client.postReceive(LocalBuffer.EMPTY, cookie);
        var futures =
                IntStream.range(0, 4).mapToObj(_ -> router.submit(receive)).toList();
        fails(Status.QUEUE_FULL, () -> router.submit(receive));
        fails(Status.TIMED_OUT, () -> router.submit(BRIEF, receive));
        var late = futures.getFirst();
        var _ = late.orTimeout(1, TimeUnit.MILLISECONDS);
        fails(Status.TIMED_OUT, () -> late.await(Node.WAIT));
        late.released().cancel(true);
        assertFalse(late.released().isDone());

        loop.adapter.close();
        for (var future : futures) {
            future.released().get(30, TimeUnit.SECONDS);
            assertThrows(ExecutionException.class, () -> future.get(30, TimeUnit.SECONDS));
        }
    }

    private static void fails(Status status, Executable call) {
        assertEquals(status, assertThrows(ItException.class, call).status());
    }
}
