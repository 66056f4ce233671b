package org.itapi.runtime.events;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.mockito.ArgumentMatchers.anyInt;
import static org.mockito.ArgumentMatchers.anyLong;
import static org.mockito.Mockito.clearInvocations;
import static org.mockito.Mockito.doAnswer;
import static org.mockito.Mockito.doThrow;
import static org.mockito.Mockito.inOrder;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.never;
import static org.mockito.Mockito.spy;
import static org.mockito.Mockito.verify;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.LongStream;
import org.itapi.ItException;
import org.itapi.Status;
import org.itapi.runtime.ring.WorkRecord;
import org.itapi.spi.CompletionQueue;
import org.itapi.spi.WorkOwner;
import org.itapi.testing.Background;
import org.itapi.testing.Deadline;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class WorkDispatcherTest {
    private final CompletionQueue queue = mock(CompletionQueue.class);
    private final Feeder feeder = new Feeder(queue, 4);
    private final WorkDispatcher dispatcher = feeder.dispatcher;

    @AfterEach
    void close() {
        dispatcher.close();
    }

    @Test
    void orderHoldsAcrossTheOwnPartTheRingAndTheSpill() {
        duringNextPoll(() -> feeder.complete(LongStream.range(0, 30).toArray()));
        var seen = new ArrayList<>(feeder.poll(1));
        // Each round frees a place in an earlier part, which the newcomer must not take.
        for (long next = 30; next < 60; next++) {
            long cookie = next;
            dispatcher.poll(
                    view -> {
                        seen.add(view.cookie());
                        feeder.complete(cookie);
                    },
                    1);
        }
        assertEquals(29, dispatcher.pending());
        seen.addAll(feeder.poll(100));

        assertEquals(LongStream.range(0, 60).boxed().toList(), seen);
        assertEquals(0, dispatcher.roomInUse());
    }

    @Test
    void thePollersCompletionQueuesBehindAnotherThreads() {
        duringNextPoll(() -> {
            feeder.complete(1);
            Background.run(() -> feeder.complete(2)).join();
            feeder.complete(3);
        });
        assertEquals(List.of(1L, 2L, 3L), feeder.poll(8));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aLentViewSurvivesAnyNumberOfNewCompletions(boolean own) {
        dispatcher.setExclusive(own);
        feeder.complete(100);

        assertEquals(
                1,
                dispatcher.poll(
                        view -> {
                            Runnable flood = () ->
                                    feeder.complete(LongStream.range(0, 40).toArray());
                            if (own) {
                                flood.run();
                            } else {
                                Background.run(flood).join();
                            }
                            assertEquals(100, view.cookie());
                        },
                        1));
    }

    @Test
    void aProducerThatFailsInItsSlotHoldsUpNothingAndInventsNothing() {
        var producer = new Feeder(mock(CompletionQueue.class), 8);
        CompletionSource.Owner owner = mock(CompletionSource.Owner.class);
        doThrow(new StackOverflowError()).when(owner).cause();
        WorkRecord record = Feeder.record(2, 0);
        record.fail(Status.FLUSHED, 0);

        producer.complete(1);
        assertThrows(
                StackOverflowError.class, () -> producer.dispatcher.add(new CompletionSource(owner), record, false));
        producer.complete(3);

        assertEquals(List.of(1L, 3L), producer.poll(8));
        assertEquals(0, producer.dispatcher.roomInUse());
    }

    @Test
    void aHandlerThatThrowsHasConsumedOnlyItsCompletion() {
        duringNextPoll(() -> feeder.complete(1, 2, 3));
        pollAndThrow();

        assertEquals(2, dispatcher.roomInUse());
        assertEquals(List.of(2L, 3L), Background.call(() -> feeder.poll(8)).join());
    }

    @Test
    void aHandlerFindsRoomToPostInAFullDispatcher() {
        feeder.complete(1, 2, 3, 4);
        assertFalse(dispatcher.admit(1, 1));

        assertEquals(4, dispatcher.poll(_ -> assertTrue(dispatcher.admit(1, 1)), 4));
        assertFalse(dispatcher.admit(1, 1));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aHandlerCannotConsume(boolean exclusive) {
        dispatcher.setExclusive(exclusive);
        feeder.complete(1, 2);
        dispatcher.poll(
                _ -> {
                    assertEquals(List.of(), feeder.poll(8));
                    assertFails(Status.INVALID_STATE, feeder::take);
                    assertFails(Status.INVALID_STATE, () -> dispatcher.setExclusive(!exclusive));
                },
                1);
        assertEquals(List.of(2L), feeder.poll(8));
    }

    @Test
    void aHandlerThatClosesEndsThePoll() {
        feeder.complete(1, 2);
        assertEquals(1, dispatcher.poll(_ -> dispatcher.close(), 8));
        verify(queue).close();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void quietCompletionsWakeNobodyUntilALoudOneFollows(boolean own) {
        dispatcher.setExclusive(own);
        feeder.completeMarked(1, WorkRecord.QUIET);
        assertFalse(dispatcher.isReady());

        feeder.complete(2);
        assertEquals(1, feeder.take());
        assertEquals(2, feeder.take());
        assertFalse(dispatcher.isReady());
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aThresholdOnceReachedHoldsUntilThoseAreConsumed(boolean own) {
        dispatcher.setExclusive(own);
        feeder.complete(1, 2);
        dispatcher.setThreshold(3);
        assertFalse(dispatcher.isReady());
        feeder.complete(3);

        for (long cookie = 1; cookie <= 3; cookie++) {
            assertTrue(dispatcher.isReady(), "before completion " + cookie);
            assertEquals(List.of(cookie), feeder.poll(1));
        }
        feeder.complete(4);
        assertFalse(dispatcher.isReady());
    }

    @Test
    void aFailureIsReadyInEveryMode() {
        dispatcher.setThreshold(4);
        dispatcher.setSolicitedOnly(true);
        feeder.fail(1);
        assertTrue(dispatcher.isReady());
    }

    @Test
    void solicitedOnlyWaitsForTheFlagOrTheProvidersWord() {
        dispatcher.setSolicitedOnly(true);
        feeder.complete(1);
        assertFalse(dispatcher.isReady());
        feeder.completeMarked(2, WorkOwner.SOLICITED);
        assertTrue(dispatcher.isReady());
        assertEquals(List.of(1L, 2L), feeder.poll(8));

        feeder.complete(3);
        assertFalse(dispatcher.isReady());
        dispatcher.solicitedArrived();
        assertTrue(dispatcher.isReady());
    }

    @Test
    void aLowerThresholdWakesAWaiter() {
        dispatcher.setThreshold(2);
        feeder.complete(1);
        var taker = Background.call(feeder::take);
        assertTrue(taker.waits());

        dispatcher.setThreshold(1);
        assertEquals(1, taker.join());
    }

    @Test
    void aScanUnderTheOldThresholdHidesNothingFromTheNew() {
        CompletionStore store = spy(new CompletionStore(4));
        var readiness = new CompletionReadiness(store);
        store.add(feeder.source, Feeder.record(1, 0));
        doAnswer(call -> {
                    readiness.modeChanged();
                    return call.callRealMethod();
                })
                .doCallRealMethod()
                .when(store)
                .inRing(anyLong());

        assertFalse(readiness.test(2, false));
        assertTrue(readiness.test(1, false));
    }

    @Test
    void anExclusiveDispatcherRefusesOtherThreadsWithTheRemedy() {
        dispatcher.setExclusive(true);
        List<Executable> calls = List.of(
                () -> feeder.poll(1),
                feeder::take,
                dispatcher::tryTake,
                dispatcher::channel,
                () -> dispatcher.await(Duration.ZERO),
                () -> dispatcher.admit(1, 1),
                () -> dispatcher.setExclusive(true),
                () -> dispatcher.setExclusive(false));
        for (Executable call : calls) {
            ItException refusal = Background.call(() -> assertFails(Status.INVALID_STATE, call))
                    .join();
            assertTrue(refusal.getMessage().contains("setExclusive(false)"), refusal::getMessage);
        }
        assertEquals(0, dispatcher.roomInUse());
    }

    @Test
    void whatAnOwnerLeavesGoesToTheNextConsumer() {
        dispatcher.setExclusive(true);
        feeder.complete(1);
        Background.run(() -> feeder.complete(2)).join();
        dispatcher.setExclusive(false);

        assertEquals(List.of(1L, 2L), Background.call(() -> feeder.poll(8)).join());
    }

    @Test
    void aNewOwnerEndsOtherThreadsWaits() {
        var taker = Background.call(feeder::take);
        assertTrue(taker.waits());
        dispatcher.setExclusive(true);
        assertFails(Status.INVALID_STATE, taker::join);
    }

    @Test
    void anyThreadMayWakeTheOwnerOrClose() {
        var first = new AtomicReference<Long>();
        var owner = Background.call(() -> {
            dispatcher.setExclusive(true);
            first.set(feeder.take());
            return feeder.take();
        });
        assertTrue(owner.waits());
        feeder.complete(1);
        Deadline.await("the owner to take", () -> first.get() != null);

        dispatcher.close();
        assertFails(Status.CLOSED, owner::join);
    }

    @Test
    void aCallbackAndAnOwnerExcludeEachOther() {
        dispatcher.setExclusive(true);
        assertFails(Status.INVALID_STATE, () -> dispatcher.attachCallback(_ -> {}));
        dispatcher.setExclusive(false);
        dispatcher.attachCallback(_ -> {});
        assertFails(Status.INVALID_STATE, () -> dispatcher.setExclusive(true));
    }

    @Test
    void aPollArmsTheProviderAgainOnlyForAWaiter() {
        assertEquals(List.of(), feeder.poll(1));
        verify(queue, never()).arm();

        dispatcher.notifyWhenReady(() -> {});
        List<Runnable> polls = List.of(
                () -> feeder.poll(1),
                () -> assertEquals(Optional.empty(), dispatcher.tryTake()),
                () -> dispatcher.drain(_ -> {}, 1),
                () -> dispatcher.await(Duration.ZERO),
                dispatcher::progressForPost);
        for (Runnable poll : polls) {
            clearInvocations(queue);
            poll.run();
            assertArmedAfterPoll();
        }
    }

    @Test
    void aPollWhoseHandlerThrowsStillArmsForAWaiter() {
        dispatcher.notifyWhenReady(() -> {});
        feeder.completeMarked(1, WorkRecord.QUIET);
        pollAndThrow();
        assertArmedAfterPoll();
    }

    @Test
    void aDrainWhoseHandlerThrowsStillArmsForAWaiter() {
        dispatcher.notifyWhenReady(() -> {});
        feeder.completeMarked(1, WorkRecord.QUIET);
        assertThrows(
                IllegalStateException.class,
                () -> dispatcher.drain(
                        _ -> {
                            throw new IllegalStateException();
                        },
                        8));
        assertArmedAfterPoll();
    }

    @Test
    void aClosedEndpointIsKeptWhileItsLastViewIsLent() {
        feeder.complete(1);
        dispatcher.poll(
                _ -> {
                    closeEndpoint();
                    assertNotNull(feeder.source.owner());
                },
                1);
        assertNull(feeder.source.owner());
    }

    @Test
    void aClosedEndpointIsLetGoOnceItsCompletionsAreConsumed() {
        feeder.fail(1);
        closeEndpoint();
        assertNotNull(feeder.source.owner());

        assertEquals(List.of(1L), feeder.poll(8));
        assertNull(feeder.source.owner());
    }

    private void closeEndpoint() {
        // Once for each of its queues.
        dispatcher.dropLater(feeder.source);
        dispatcher.dropLater(feeder.source);
    }

    private void assertArmedAfterPoll() {
        var order = inOrder(queue);
        order.verify(queue).poll(anyInt());
        order.verify(queue).arm();
    }

    private void pollAndThrow() {
        assertThrows(
                IllegalStateException.class,
                () -> dispatcher.poll(
                        _ -> {
                            throw new IllegalStateException();
                        },
                        8));
    }

    private void duringNextPoll(Runnable work) {
        doAnswer(_ -> {
                    work.run();
                    return null;
                })
                .doNothing()
                .when(queue)
                .poll(anyInt());
    }

    static ItException assertFails(Status status, Executable call) {
        ItException thrown = assertThrows(ItException.class, call);
        assertEquals(status, thrown.status(), thrown::getMessage);
        return thrown;
    }
}
