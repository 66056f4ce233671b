package org.itapi.runtime.work;

import static org.itapi.PostFlags.NONE;
import static org.itapi.PostFlags.UNSIGNALLED;
import static org.itapi.runtime.work.Rig.assertFails;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.mockito.ArgumentMatchers.any;
import static org.mockito.ArgumentMatchers.anyBoolean;
import static org.mockito.ArgumentMatchers.anyInt;
import static org.mockito.ArgumentMatchers.anyLong;
import static org.mockito.ArgumentMatchers.argThat;
import static org.mockito.Mockito.doAnswer;
import static org.mockito.Mockito.doThrow;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.times;
import static org.mockito.Mockito.verify;
import static org.mockito.Mockito.when;

import java.lang.foreign.Arena;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.itapi.Access;
import org.itapi.Completion;
import org.itapi.FlushMode;
import org.itapi.ItException;
import org.itapi.LocalBuffer;
import org.itapi.MemoryOptions;
import org.itapi.Operation;
import org.itapi.PostFlags;
import org.itapi.SendList;
import org.itapi.Status;
import org.itapi.runtime.memory.MemoryRegion;
import org.itapi.runtime.memory.Window;
import org.itapi.runtime.ring.Immediate;
import org.itapi.runtime.ring.MemoryView;
import org.itapi.runtime.ring.WorkRecord;
import org.itapi.spi.WorkOwner;
import org.itapi.spi.WorkRequest;
import org.junit.jupiter.api.Test;

class WorkQueueTest {
    @Test
    void postsWaitForTheConnectionAndThenMoveTheCursorsInTurn() {
        var rig = new Rig(8, 8);
        rig.sendAll(1, 2, 3);
        assertEquals(List.of(3L, 0L, 0L, 0L, 0L), rig.cursors());

        rig.onRings();
        assertEquals(List.of(3L, 3L, 0L, 0L, 0L), rig.cursors());
        verify(rig.worker).sendsOffered(false);

        rig.finish(2);
        assertEquals(List.of(3L, 3L, 2L, 2L, 2L), rig.cursors());
        assertEquals("1 2", rig.completed());
        assertEquals(16, rig.queues.counters.bytes(Operation.SEND));
    }

    @Test
    void aWrappedRingGrowsWithoutMovingWhatTheProviderHolds() {
        Rig rig = new Rig(64, 64).onRings();
        rig.sendAll(0, 1, 2, 3);
        rig.finish(3);
        rig.sendAll(4, 5, 6);
        assertEquals(4, rig.ring.capacity());
        WorkRecord held = rig.ring.get(5);

        rig.sendAll(7, 8);
        assertEquals(8, rig.ring.capacity());
        assertSame(held, rig.ring.get(5));
        rig.finish(6);
        assertEquals("0 1 2 3 4 5 6 7 8", rig.completed());
    }

    @Test
    void theDepthHoldsThoughTheRingIsLarger() {
        Rig rig = new Rig(3, 16).onRings();
        rig.sendAll(1, 2, 3);
        assertFalse(rig.send(4, NONE));
        assertEquals(3, rig.dispatcher.roomInUse());

        rig.finish(1);
        rig.sendAll(5);
        assertFalse(rig.send(6, NONE));
        rig.finish(3);
        assertEquals("1 2 3 5", rig.completed());
    }

    @Test
    void aPostHoldsItsRoomUntilItsCompletionIsConsumed() {
        Rig rig = new Rig(8, 2).onRings();
        rig.sendAll(1, 2);
        rig.finish(2);
        assertFails(Status.QUEUE_FULL, () -> rig.posts.send(rig.region.slice(0, 8), 3, NONE));

        assertEquals("1 2", rig.completed());
        rig.sendAll(3, 4);
    }

    @Test
    void aPostToAFullQueueDoesTheProvidersWorkAndTriesAgain() {
        Rig rig = new Rig(1, 8).onRings();
        assertTrue(rig.send(1, UNSIGNALLED));
        doAnswer(_ -> {
                    assertTrue(rig.queues.lock.isFree());
                    rig.finish(1);
                    return null;
                })
                .when(rig.completions)
                .poll(anyInt());

        assertTrue(rig.send(2, NONE));
    }

    @Test
    void silentPostsReserveNothingAndStillFailIntoAFullDispatcher() {
        Rig rig = new Rig(32, 2).onRings();
        for (int cookie = 0; cookie < 20; cookie++) {
            assertTrue(rig.send(cookie, UNSIGNALLED));
        }
        assertEquals(0, rig.dispatcher.roomInUse());
        rig.sendAll(20, 21);
        rig.finish(1);

        rig.queues.flush();
        assertFalse(rig.send(22, NONE));
        assertEquals(
                IntStream.range(1, 22).mapToObj(cookie -> cookie + ":FLUSHED").collect(Collectors.joining(" ")),
                rig.completed());
        assertEquals(0, rig.dispatcher.roomInUse());
    }

    @Test
    void silentPostsToADeviceHoldRoomUntilTheyAreReported() {
        Rig rig = new Rig(8, 3).byId();
        for (int cookie = 0; cookie < 3; cookie++) {
            assertTrue(rig.send(cookie, UNSIGNALLED));
        }
        assertFalse(rig.send(3, UNSIGNALLED));

        rig.reports.sendCompleted(0);
        rig.reports.sendsCompletedThrough(2);
        assertEquals(0, rig.dispatcher.roomInUse());
        assertEquals("", rig.completed());
    }

    @Test
    void anUnlinkFenceWaitsForAllBeforeItAndHoldsAllAfterIt() {
        Rig rig = new Rig(8, 8).onRings();
        var window = new Window(rig.memory, false);
        rig.links.link(window, rig.region.slice(0, 8), MemoryOptions.of(Access.REMOTE_READ), 1, NONE);
        rig.sendAll(2);
        rig.links.unlink(window, 3, PostFlags.UNLINK_FENCE);
        rig.sendAll(4);

        for (long offered : new long[] {2, 2, 3, 4}) {
            assertEquals(offered, rig.ring.offered);
            rig.finish(1);
        }
        assertEquals("1 2 3 4", rig.completed());
    }

    @Test
    void aReadThatUnlinksItsSinkCompletesOnceAfterTheUnlink() {
        Rig rig = new Rig(1, 1).onRings();
        var window = new Window(rig.memory, false);
        rig.links.link(window, rig.region.buffer(), MemoryOptions.of(Access.REMOTE_WRITE), 1, UNSIGNALLED);
        rig.finish(1);

        rig.posts.read(window, 0, Rig.REMOTE, 2, PostFlags.UNLINK_SINK);
        rig.finish(1);
        assertEquals("", rig.completed());
        rig.finish(1);

        Completion read = rig.dispatcher.tryTake().orElseThrow();
        assertEquals(Operation.READ, read.operation());
        assertEquals(256, read.length());
        assertEquals(0, rig.dispatcher.roomInUse());
    }

    @Test
    void aSealedQueueDrainsWhatCameBeforeAndFlushesTheRest() {
        Rig rig = new Rig(8, 8).onRings();
        rig.sendAll(1);
        rig.queues.sends.seal();
        rig.sendAll(2);
        assertFalse(rig.queues.sends.isDrained());

        rig.finish(1);
        assertEquals(1, rig.ring.offered);
        assertTrue(rig.queues.sends.isDrained());
        verify(rig.rules).sendsAdvanced();
        rig.queues.flush();
        assertEquals("1 2:FLUSHED", rig.completed());
    }

    @Test
    void aFlushKeepsWhatWasDoneAndTheFirstFailure() {
        Rig rig = new Rig(8, 8).onRings();
        rig.sendAll(1, 2, 3);
        rig.ring.sent = 2;
        rig.ring.done = 1;
        rig.reports.sendFailed(1, Status.INVALID_KEY, 0);

        rig.queues.flush();
        rig.queues.flush();
        rig.sendAll(4);
        assertEquals("1 2:INVALID_KEY 3:FLUSHED 4:FLUSHED", rig.completed());
        assertEquals(List.of(4L, 4L, 4L, 4L, 4L), rig.cursors());
    }

    @Test
    void aQueueWorksAgainAfterAReset() {
        Rig rig = new Rig(8, 8).onRings();
        rig.sendAll(1);
        rig.queues.sends.seal();
        rig.queues.flush();
        rig.queues.reset();

        rig.sendAll(2);
        rig.onRings().finish(1);
        assertEquals("1:FLUSHED 2", rig.completed());
    }

    @Test
    void aReceiveCompletesOnlyOnceTheConnectionIsAnnounced() {
        var rig = new Rig(8, 8);
        rig.queues.receives.attach(rig.pair, null);
        assertTrue(rig.poster.tryReceive(rig.region, 0, 8, 1, NONE));
        rig.reports.received(0, 8, 0, 0);
        assertEquals("", rig.completed());

        rig.queues.mayComplete = true;
        rig.queues.collect();
        assertEquals("1", rig.completed());
    }

    @Test
    void reportsByIdCompleteInPostingOrder() {
        Rig rig = new Rig(8, 8).byId();
        rig.sendAll(1, 2, 3, 4);
        rig.reports.sendCompleted(2);
        rig.reports.sendCompleted(1);
        assertEquals("", rig.completed());

        rig.reports.sendCompleted(0);
        assertEquals("1 2 3", rig.completed());
    }

    @Test
    void staleAndUnknownReportsAreIgnored() {
        Rig rig = new Rig(1, 8).byId();
        rig.sendAll(1);
        rig.reports.sendCompleted(0);
        rig.sendAll(2);
        // Each of these IDs maps to the ring's only record.
        rig.reports.sendCompleted(0);
        rig.reports.sendFailed(0, Status.INVALID_KEY, 0);
        rig.reports.sendCompleted(2);
        rig.reports.sendCompleted(-1);
        rig.reports.giveUp();
        rig.reports.sendCompleted(1);
        rig.reports.sendsCompletedThrough(1);

        rig.queues.flush();
        assertEquals("1 2:FLUSHED", rig.completed());
    }

    @Test
    void aFailureByIdWaitsForTheFlush() {
        Rig rig = new Rig(8, 8).byId();
        rig.sendAll(1, 2, 3);
        rig.reports.sendFailed(1, Status.INVALID_KEY, 0);
        rig.reports.sendsCompletedThrough(2);
        assertEquals("1", rig.completed());

        rig.queues.flush();
        assertEquals("2:INVALID_KEY 3:FLUSHED", rig.completed());
    }

    @Test
    void whatTheProviderTurnsDownIsOfferedAgainInOrder() {
        Rig rig = new Rig(8, 8).byId();
        rig.providerIsFull = true;
        rig.sendAll(1, 2);
        rig.providerIsFull = false;
        rig.reports.resume();
        assertEquals(List.of(0L, 1L), rig.takenIds());

        rig.providerIsFull = true;
        rig.sendAll(3);
        rig.providerIsFull = false;
        rig.reports.sendCompleted(0);
        assertEquals(List.of(0L, 1L, 2L), rig.takenIds());
    }

    @Test
    void aProviderMayReportFromInsideItsPost() {
        var rig = new Rig(8, 8);
        doAnswer(call -> {
                    rig.reports.sendCompleted(call.<WorkRequest>getArgument(0).id());
                    return true;
                })
                .when(rig.pair)
                .postSend(any());
        rig.sendAll(1, 2, 3);

        assertEquals("1 2 3", rig.byId().completed());
        verify(rig.pair, times(3)).postSend(any());
    }

    @Test
    void aHeldPostWhoseRegionClosedNeverReachesTheProvider() {
        var rig = new Rig(8, 8);
        rig.sendAll(1);
        rig.region.close();

        rig.byId().queues.flush();
        verify(rig.rules).requestRefused(any());
        assertEquals(List.of(), rig.taken);
        assertEquals("1:LOCAL_ACCESS", rig.completed());
    }

    @Test
    void aPostOnWhichTheProviderThrowsFailsAndGivesItsRoomBack() {
        Rig rig = new Rig(4, 4).byId();
        doThrow(new OutOfMemoryError("Java heap space")).when(rig.pair).postSend(any());
        doThrow(new IllegalStateException("A bug")).when(rig.pair).postReceive(any());

        rig.sendAll(1);
        assertTrue(rig.poster.tryReceive(rig.region, 0, 8, 2, NONE));

        verify(rig.rules).requestRefused(argThat(cause -> cause.status() == Status.NO_RESOURCES));
        verify(rig.rules).requestRefused(argThat(cause -> cause.message().contains("A bug")));
        rig.queues.flush();
        assertEquals("1:NO_RESOURCES 2:PROVIDER_ERROR", rig.completed());
        assertEquals(0, rig.dispatcher.roomInUse());
    }

    @Test
    void aPostThatThrowsChangesNothing() {
        Rig rig = new Rig(4, 4).onRings();
        MemoryRegion closed = rig.register(Arena.ofAuto(), MemoryView.Origin.ALLOCATED);
        LocalBuffer partlyClosed =
                LocalBuffer.gather(rig.region.slice(0, 8), rig.region.slice(16, 8), closed.slice(0, 8));
        closed.close();
        doThrow(new ItException(Status.INVALID_STATE, "No Writes"))
                .when(rig.rules)
                .admit(Operation.WRITE);
        rig.sendAll(1);

        assertFails(Status.OUT_OF_RANGE, () -> rig.posts.trySend(rig.region, 250, 8, 9, NONE));
        assertFails(Status.INVALID_ARGUMENT, () -> rig.send(9, PostFlags.UNLINK_SINK));
        assertFails(Status.CLOSED, () -> rig.posts.send(partlyClosed, 9, NONE));
        assertFails(Status.INVALID_STATE, () -> rig.posts.write(rig.region.slice(0, 8), Rig.REMOTE, false, 0, 9, NONE));
        assertFails(Status.INVALID_STATE, () -> rig.links.unlink(new Window(rig.memory, false), 9, NONE));
        assertFails(Status.OUT_OF_RANGE, () -> rig.poster.tryReceives(rig.region, 0, 100, 100, 3, 9));
        assertFails(Status.LIMIT_EXCEEDED, () -> rig.poster.tryReceives(rig.region, 0, 8, 8, 5, 9));

        assertEquals(List.of(1L, 1L, 0L, 0L, 0L), rig.cursors());
        assertEquals(0, rig.queues.receives.outstanding());
        assertEquals(1, rig.dispatcher.roomInUse());
        assertTrue(rig.queues.lock.isFree());
        rig.sendAll(2);
        rig.finish(2);
        assertEquals("1 2", rig.completed());
    }

    @Test
    void aReusedRecordShowsNothingOfTheLastOperation() {
        Rig rig = new Rig(1, 8).byId();
        LocalBuffer word = rig.region.slice(0, 8);
        List<Runnable> unusual = List.of(
                () -> rig.posts.write(
                        LocalBuffer.gather(word, rig.region.slice(16, 8)),
                        Rig.REMOTE,
                        true,
                        42,
                        9,
                        PostFlags.SOLICITED),
                () -> rig.posts.atomic(Operation.COMPARE_SWAP, word, Rig.REMOTE, 3, 4, 9, PostFlags.QUIET),
                () -> rig.posts.sendAndUnlink(word, 5, 9, UNSIGNALLED),
                () -> rig.posts.flush(Rig.REMOTE, FlushMode.DURABLE, 9, PostFlags.READ_FENCE));
        for (Runnable post : unusual) {
            post.run();
            rig.reports.sendCompleted(rig.taken.getLast().id());
            assertTrue(rig.posts.trySend(rig.region, 32, 4, 1, NONE));

            WorkRequest plain = rig.taken.getLast();
            assertSame(rig.taken.getFirst(), plain);
            assertEquals(List.of(Operation.SEND, NONE), List.<Object>of(plain.operation(), plain.flags()));
            assertEquals(List.of(1, 0, 0), List.of(plain.sliceCount(), plain.key(), plain.immediate()));
            assertEquals(
                    List.of(32L, 4L, 4L, 4L),
                    List.of(plain.offset(0), plain.sliceLength(0), plain.length(), plain.remoteLength()));
            assertEquals(List.of(0L, 0L, 0L), List.of(plain.remoteAddress(), plain.operand(), plain.expected()));
            assertFalse(plain.hasImmediate() || plain.unlinksRemoteKey() || plain.isDurable());
            rig.reports.sendCompleted(plain.id());
            assertTrue(rig.completed().endsWith("1"));
        }
    }

    @Test
    void aReusedSlotShowsNothingOfTheLastCompletion() {
        Rig rig = new Rig(1, 1).byId();
        for (int id = 0; id < 4; id++) {
            assertTrue(rig.poster.tryReceive(rig.region, 0, 8, id, NONE));
            if (id == 0) {
                rig.reports.receiveFailed(id, Status.MESSAGE_TOO_LONG, 13);
                rig.queues.flush();
                rig.queues.reset();
                rig.byId();
            } else {
                rig.reports.received(id, id, id == 1 ? WorkOwner.SOLICITED | WorkOwner.IMMEDIATE : 0, 42);
            }

            Completion got = rig.dispatcher.tryTake().orElseThrow();
            assertEquals(id == 0 ? Status.MESSAGE_TOO_LONG : Status.SUCCESS, got.status());
            assertEquals(id == 0 ? 13 : 0, got.vendorCode());
            assertEquals(id == 1 ? 42 : 0, got.immediate());
            assertEquals(id == 1, got.isSolicited());
            assertEquals(id, got.length());
        }
    }

    @Test
    void aPostFinishesAtOnceOnlyWithNothingAheadOfIt() {
        var rig = new Rig(8, 8);
        Immediate immediate = mock(Immediate.class);
        when(immediate.send(anyLong(), anyLong(), anyBoolean())).thenReturn(true, false, true);
        when(rig.worker.immediate()).thenReturn(immediate);

        rig.onRings().sendAll(1, 2, 3);
        assertEquals(2, rig.ring.posted);
        assertEquals(3, rig.dispatcher.roomInUse());
        rig.finish(2);
        assertEquals("1 2 3", rig.completed());
    }

    @Test
    void bulkPostsTakeAllOrNothing() {
        Rig rig = new Rig(4, 6).onRings();
        SendList list = rig.posts
                .createList()
                .send(rig.region, 0, 8, 1, UNSIGNALLED)
                .send(rig.region, 8, 8, 2, NONE)
                .send(rig.region, 16, 8, 3, NONE);
        assertTrue(list.tryPost());
        assertFalse(list.tryPost());
        assertTrue(rig.poster.tryReceives(rig.region, 0, 8, 16, 3, 10));
        assertFalse(rig.poster.tryReceives(rig.region, 0, 8, 16, 2, 20));
        assertEquals(5, rig.dispatcher.roomInUse());
        assertEquals(32, rig.queues.receives.ring.get(2).offset(0));

        rig.finish(3);
        rig.queues.flush();
        assertEquals("2 3 10:FLUSHED 11:FLUSHED 12:FLUSHED", rig.completed());
    }

    @Test
    void aListWhoseRegionClosedIsRefused() {
        Rig rig = new Rig(4, 4).onRings();
        SendList list = rig.posts.createList().send(rig.region, 0, 8, 1, NONE);
        rig.region.close();

        assertFails(Status.CLOSED, list::tryPost);
        assertEquals(0, rig.ring.posted);
    }

    @Test
    void aListWhoseArenaClosedIsRefusedAsASinglePostIs() {
        Rig rig = new Rig(4, 4).onRings();
        MemoryRegion foreign;
        SendList list;
        try (Arena arena = Arena.ofShared()) {
            foreign = rig.register(arena, MemoryView.Origin.FOREIGN);
            list = rig.posts.createList().send(foreign, 0, 8, 1, NONE);
        }

        assertFails(
                assertThrows(ItException.class, () -> rig.posts.trySend(foreign, 0, 8, 1, NONE))
                        .status(),
                list::tryPost);
        assertEquals(0, rig.ring.posted);
    }
}
