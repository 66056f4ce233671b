package org.itapi.runtime.events;

import static org.itapi.runtime.events.WorkDispatcherTest.assertFails;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.mockito.ArgumentMatchers.anyInt;
import static org.mockito.Mockito.doAnswer;
import static org.mockito.Mockito.inOrder;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.never;
import static org.mockito.Mockito.times;
import static org.mockito.Mockito.verify;
import static org.mockito.Mockito.when;

import java.io.IOException;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.itapi.Status;
import org.itapi.runtime.ring.WaitableQueue;
import org.itapi.spi.CompletionQueue;
import org.itapi.testing.Background;
import org.itapi.testing.Bytecode;
import org.itapi.testing.Deadline;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class WaitingTest {
    private final WaitableQueue queue = mock(WaitableQueue.class);
    private final Feeder feeder = new Feeder(queue, 8);
    private final WorkDispatcher dispatcher = feeder.dispatcher;

    @AfterEach
    void close() {
        dispatcher.close();
    }

    @Test
    void anEventWakesOneTakerAndEveryWatcher() {
        List<Waiters.Waiter> takers = begin(3, true);
        List<Waiters.Waiter> watchers = begin(2, false);
        feeder.complete(1);

        assertEquals(1, woken(takers));
        assertEquals(2, woken(watchers));
    }

    @Test
    void aTakerPassesTheSignalOnOnlyIfItLeavesEvents() {
        List<Waiters.Waiter> takers = begin(3, true);
        feeder.completeUnannounced(1);
        feeder.completeUnannounced(2);

        assertEquals(1, feeder.take());
        assertEquals(1, woken(takers));
        assertEquals(2, feeder.take());
        assertEquals(1, woken(takers));
    }

    @Test
    void aPollerWakesATakerOnlyForWhatItLeaves() {
        List<Waiters.Waiter> takers = begin(1, true);
        doAnswer(_ -> {
                    feeder.complete(1, 2);
                    return null;
                })
                .when(queue)
                .poll(anyInt());

        assertEquals(List.of(1L, 2L), feeder.poll(2));
        assertEquals(0, woken(takers));
        assertEquals(List.of(1L), feeder.poll(1));
        assertEquals(1, woken(takers));
    }

    @Test
    void aConsumerWithABacklogPollsTheProviderOnlyWhenThatIsDue() {
        feeder.complete(1, 2, 3, 4, 5);
        assertEquals(List.of(1L), feeder.poll(1));
        assertEquals(2, feeder.take());
        verify(queue, never()).poll(anyInt());

        when(queue.isPollDue()).thenReturn(true);
        assertEquals(List.of(3L), feeder.poll(1));
        verify(queue).poll(anyInt());
        assertEquals(4, feeder.take());
        verify(queue, times(2)).poll(anyInt());
    }

    @Test
    void fiveThousandTakersEachGetTheirEvent() {
        int count = 5000;
        var arms = new AtomicInteger();
        var crowd = new Feeder(new CountingQueue(arms, () -> {}), count);
        List<Background<Long>> takers = Stream.generate(() -> Background.callVirtual(crowd::take))
                .limit(count)
                .toList();
        Deadline.await("all takers to wait", () -> arms.get() >= count);

        // Half come with no signal of their own, and so depend on its being passed on.
        LongStream.range(0, count / 2).forEach(crowd::complete);
        LongStream.range(count / 2, count - 1).forEach(crowd::completeUnannounced);
        crowd.complete(count - 1);

        assertEquals(
                LongStream.range(0, count).boxed().toList(),
                takers.stream().map(Background::join).sorted().toList());
        assertFalse(crowd.dispatcher.isWaitedOn());
    }

    @Test
    void aWaiterLooksAgainAfterItHasSaidThatItWaits() {
        when(queue.beginSleeping()).thenReturn(true);
        doAnswer(_ -> {
                    assertTrue(dispatcher.isWaitedOn());
                    feeder.completeUnannounced(1);
                    return null;
                })
                .when(queue)
                .armForSleeper();

        assertEquals(1, feeder.take());
        verify(queue, never()).sleep(anyInt());
        verify(queue).endSleeping();
    }

    @Test
    void aTaskRunsForAnEventThatMissedIt() {
        var ran = new Semaphore(0);
        feeder.completeUnannounced(1);
        dispatcher.notifyWhenReady(ran::release);

        assertFalse(dispatcher.isWaitedOn());
        Deadline.await("the task", ran::tryAcquire);
    }

    @Test
    void theChannelIsReadableUntilAPollFindsTheEnd() throws IOException {
        feeder.completeUnannounced(1);
        try (Selector selector = Selector.open()) {
            dispatcher.channel().register(selector, SelectionKey.OP_READ);
            assertEquals(1, selector.selectNow(_ -> {}));
            assertEquals(List.of(1L), feeder.poll(8));
            assertEquals(0, selector.selectNow(_ -> {}));
            feeder.complete(2);
            assertEquals(1, selector.selectNow(_ -> {}));
        }
    }

    @Test
    void anotherThreadsCompletionWakesTheSleeperThroughTheProvider() {
        when(queue.beginSleeping()).thenReturn(true);
        when(queue.sleep(anyInt())).thenAnswer(_ -> {
            Background.run(() -> feeder.complete(1)).join();
            return true;
        });

        assertEquals(1, feeder.take());
        verify(queue).wakeSleeper();
        verify(queue, never()).arm();
    }

    @Test
    void aSleeperThatLeavesArmsTheProviderForThoseWhoStay() {
        when(queue.beginSleeping()).thenReturn(true);
        when(queue.sleep(anyInt())).thenAnswer(_ -> {
            begin(1, true);
            feeder.complete(1);
            return true;
        });

        assertEquals(1, feeder.take());
        var order = inOrder(queue);
        order.verify(queue).endSleeping();
        order.verify(queue).arm();
    }

    @Test
    void aVirtualThreadParksInsteadOfSleepingOnTheProvider() {
        doAnswer(_ -> {
                    feeder.complete(1);
                    return null;
                })
                .when(queue)
                .arm();

        assertEquals(1, Background.callVirtual(feeder::take).join());
        verify(queue, never()).beginSleeping();
    }

    @Test
    void anInterruptEndsAWaitAndLeavesNoWaiter() {
        var taker = Background.call(feeder::take);
        assertTrue(taker.waits());
        taker.interrupt();

        assertFails(Status.INTERRUPTED, taker::join);
        assertFalse(dispatcher.isWaitedOn());
    }

    @Test
    void aCloseEndsALongSpin() {
        assertSpinEnds(Status.CLOSED, WorkDispatcher::close);
    }

    @Test
    void anInterruptEndsALongSpin() {
        assertSpinEnds(Status.INTERRUPTED, _ -> Thread.currentThread().interrupt());
    }

    /** The races show a missing fence only by chance, and a missing release not at all on x86. */
    @Test
    void completionsArePublishedBeforeTheLookForWaiters() throws Exception {
        Bytecode.assertVolatile(Waiters.class, "wanted");
        Bytecode.assertSteps(WorkDispatcher.class, "leave", "fullFence", "published");
        Bytecode.assertSteps(
                CompletionStore.class, "addOwn", "fill", "OWN_TAIL.setRelease", "fill", "OWN_TAIL.setRelease");
        Bytecode.assertSteps(CompletionStore.class, "addSuccess", "fill", "OWN_TAIL.setRelease");
    }

    private static void assertSpinEnds(Status status, Consumer<WorkDispatcher> cause) {
        var polls = new AtomicInteger();
        var spinning = new AtomicReference<WorkDispatcher>();
        var slow = new Feeder(
                new CountingQueue(new AtomicInteger(), () -> {
                    if (polls.incrementAndGet() == 1) {
                        cause.accept(spinning.get());
                    }
                    assertTrue(polls.get() < 2000, "The wait spins on");
                }),
                1);
        spinning.set(slow.dispatcher);
        slow.dispatcher.setSpinLimit(Duration.ofDays(1));

        assertFails(status, Background.callVirtual(slow::take)::join);
    }

    /** Queues waiters that have no thread of their own, so that a signal stays where it lands. */
    private List<Waiters.Waiter> begin(int count, boolean takes) {
        return Stream.generate(() -> dispatcher.waiters.begin(takes))
                .limit(count)
                .toList();
    }

    private static long woken(List<Waiters.Waiter> waiters) {
        return waiters.stream().filter(waiter -> !waiter.isQueued()).count();
    }

    /** For thousands of calls, which a mock would record. */
    private record CountingQueue(AtomicInteger arms, Runnable onPoll) implements CompletionQueue {
        @Override
        public void poll(int limit) {
            onPoll.run();
        }

        @Override
        public void arm() {
            arms.incrementAndGet();
        }

        @Override
        public void close() {}
    }
}
