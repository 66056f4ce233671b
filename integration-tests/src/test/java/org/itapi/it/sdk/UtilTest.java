package org.itapi.it.sdk;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.lang.foreign.ValueLayout;
import java.time.Duration;
import java.util.Optional;
import java.util.TreeSet;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.stream.IntStream;
import org.itapi.Completion;
import org.itapi.ItException;
import org.itapi.LocalBuffer;
import org.itapi.Status;
import org.itapi.util.BufferPool;
import org.itapi.util.CompletionRouter;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;

class UtilTest {
    private static final Duration BRIEF = Duration.ofMillis(20);

    private final Loop loop = new Loop();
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

        var waiter = threads.submit(() -> pool.acquire(Loop.WAIT));
        second.close();
        assertEquals(second.index(), waiter.get().index());
        first.close();
        first.close();
        assertEquals(1, pool.available());

        pool.acquire(BRIEF);
        var stranded = threads.submit(() -> fails(Status.CLOSED, () -> pool.acquire(Loop.WAIT)));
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
                                Loop.WAIT,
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
        router.post(Loop.WAIT, () -> loop.client.postRead(loop.memory.slice(8, 8), loop.memory.remoteBuffer(), 7));
        assertEquals(7, others.take().cookie());
        fails(Status.TIMED_OUT, () -> router.call(BRIEF, cookie -> loop.client.postReceive(LocalBuffer.EMPTY, cookie)));

        var stranded = threads.submit(() -> fails(
                Status.CLOSED,
                () -> router.call(Loop.WAIT, cookie -> loop.client.postReceive(LocalBuffer.EMPTY, cookie))));
        router.close();
        stranded.get();
    }

    private static void fails(Status status, Executable call) {
        assertEquals(status, assertThrows(ItException.class, call).status());
    }
}
