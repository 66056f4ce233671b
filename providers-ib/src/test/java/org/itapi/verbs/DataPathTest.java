package org.itapi.verbs;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTimeoutPreemptively;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.sun.management.ThreadMXBean;
import java.lang.foreign.Arena;
import java.lang.management.ManagementFactory;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.itapi.Access;
import org.itapi.Endpoint;
import org.itapi.EndpointOptions;
import org.itapi.ItException;
import org.itapi.LocalMemoryRegion;
import org.itapi.PostFlags;
import org.itapi.RemoteMemoryRegion;
import org.itapi.SharedReceiveQueue;
import org.itapi.Status;
import org.junit.jupiter.api.Test;

/** What reaches the function table, and what becomes of work that a device loses. */
class DataPathTest {
    @Test
    void aChainRingsOnceAndAsksForOneCompletion() {
        try (var rig = new Rig()) {
            Endpoint endpoint = rig.connect(EndpointOptions.defaults());
            // The background may send a chain early, so only one that went whole counts.
            List<FakeDataPath.Posted> chain;
            do {
                rig.verbs.data.posted.clear();
                for (int cookie = 1; cookie <= 3; cookie++) {
                    endpoint.postWrite(
                            rig.region.buffer(), Rig.REMOTE, cookie, cookie < 3 ? PostFlags.MORE : PostFlags.NONE);
                }
                chain = List.copyOf(rig.verbs.data.posted);
                rig.verbs.data.completeSends(rig.verbs.newest(Call.IBV_CREATE_QP), 3, C.IBV_WC_SUCCESS);
                assertEquals(Collections.nCopies(3, Status.SUCCESS), rig.takeStatuses(3));
            } while (chain.getFirst().doorbell() != chain.getLast().doorbell()
                    && chain.getLast().doorbell() < 100);

            assertEquals(
                    List.of(0, 0, C.IBV_SEND_SIGNALED),
                    chain.stream().map(FakeDataPath.Posted::flags).toList());
        }
    }

    @Test
    void aChainThatNothingFollowsLeavesByItself() {
        try (var rig = new Rig()) {
            rig.connect(EndpointOptions.defaults()).postSend(rig.region.buffer(), 1, PostFlags.MORE);
            Rig.await(() -> rig.verbs.data.posted.size() == 1);
            assertEquals(C.IBV_SEND_SIGNALED, rig.verbs.data.posted.getFirst().flags());
        }
    }

    @Test
    void aFailureInAChainSparesThoseBeforeIt() {
        try (var rig = new Rig()) {
            Endpoint endpoint = rig.connect(EndpointOptions.defaults());
            for (int cookie = 1; cookie <= 4; cookie++) {
                endpoint.postWrite(
                        rig.region.buffer(), Rig.REMOTE, cookie, cookie < 4 ? PostFlags.MORE : PostFlags.NONE);
            }

            rig.verbs.data.completeSends(rig.verbs.newest(Call.IBV_CREATE_QP), 3, C.IBV_WC_REM_ACCESS_ERR);

            assertEquals(
                    List.of(Status.SUCCESS, Status.SUCCESS, Status.ACCESS_VIOLATION, Status.FLUSHED),
                    rig.takeStatuses(4));
            assertEquals(
                    Status.ACCESS_VIOLATION, rig.connections.take(Rig.PATIENCE).status());
        }
    }

    @Test
    void smallPayloadsGoInlineExceptBehindAFence() {
        try (var rig = new Rig()) {
            Endpoint endpoint = rig.connect(EndpointOptions.defaults());
            endpoint.postSend(rig.region.slice(0, 64), 1);
            endpoint.postSend(rig.region.slice(0, 65), 2);
            endpoint.postRead(rig.region.slice(0, 8), Rig.REMOTE, 3);
            endpoint.postSend(rig.region.slice(0, 8), 4, PostFlags.READ_FENCE);
            endpoint.postSend(rig.region.slice(0, 8), 5);
            rig.verbs.data.completeSends(rig.verbs.newest(Call.IBV_CREATE_QP), 5, C.IBV_WC_SUCCESS);
            assertEquals(Collections.nCopies(5, Status.SUCCESS), rig.takeStatuses(5));
            endpoint.postSend(rig.region.slice(0, 8), 6);

            assertEquals(
                    List.of(C.IBV_SEND_INLINE, 0, 0, C.IBV_SEND_FENCE, 0, C.IBV_SEND_INLINE),
                    rig.verbs.data.posted.stream()
                            .map(post -> post.flags() & ~C.IBV_SEND_SIGNALED)
                            .toList());
        }
    }

    @Test
    void aPostThatTheDriverRefusesFailsWithItsErrno() {
        try (var rig = new Rig()) {
            Endpoint endpoint = rig.connect(EndpointOptions.defaults());
            rig.verbs.data.refusesWith = C.EINVAL;

            endpoint.postSend(rig.region.buffer(), 1);

            assertEquals(C.EINVAL, rig.completions.take(Rig.PATIENCE).vendorCode());
            String cause =
                    rig.connections.take(Rig.PATIENCE).failure().orElseThrow().message();
            assertTrue(cause.contains("ibv_post_send failed with errno 22"), cause);
        }
    }

    @Test
    void workThatTheDeviceSwallowsIsFlushedOnceAfterThePairIsDestroyed() {
        try (var rig = new Rig()) {
            rig.verbs.data.neverFlushes = true;
            Endpoint endpoint = rig.connect(EndpointOptions.defaults());
            endpoint.postReceive(rig.region.buffer(), 1);
            endpoint.postSend(rig.region.buffer(), 2);
            endpoint.postSend(rig.region.buffer(), 3);

            rig.verbs.raiseCm(rig.verbs.newest(Call.RDMA_CREATE_ID), C.RDMA_CM_EVENT_DISCONNECTED, 0);

            assertEquals(List.of(Status.FLUSHED), rig.takeStatuses(1));
            assertFalse(rig.verbs.leaks().contains(Call.IBV_CREATE_QP), "the device could still touch the buffers");
            assertEquals(List.of(Status.FLUSHED, Status.FLUSHED), rig.takeStatuses(2));
            assertTrue(rig.connections.take(Rig.PATIENCE).isTerminal());
            assertEquals(Optional.empty(), rig.completions.tryTake());
        }
    }

    @Test
    void closeEndsWithoutTheLastWqeEventAndLeavesSharedReceivesPosted() {
        try (var rig = new Rig()) {
            SharedReceiveQueue queue = rig.zone.createSharedReceiveQueue(4);
            queue.postReceive(rig.region.buffer(), 1);
            Endpoint endpoint = rig.connect(EndpointOptions.defaults().withSharedReceiveQueue(queue));

            assertTimeoutPreemptively(Rig.PATIENCE, endpoint::close);

            assertFalse(rig.verbs.leaks().contains(Call.IBV_CREATE_QP));
            assertEquals(1, queue.available());
        }
    }

    @Test
    @SuppressWarnings("MustBeClosedChecker") // Its close is one of those under test.
    void closingAnyHandleUnderPostsAndPollsUsesNoFreedPointer() throws Exception {
        for (int round = 0; round < 35; round++) {
            try (var rig = new Rig()) {
                rig.verbs.data.completesAtOnce = true;
                Endpoint endpoint = rig.connect(EndpointOptions.defaults());
                RemoteMemoryRegion window = rig.zone.createRemoteRegion(RemoteMemoryRegion.Scope.WIDE);
                Arena arena = Arena.ofShared();
                LocalMemoryRegion region = rig.zone.register(arena.allocate(4096));
                var laps = new AtomicInteger();
                var stop = new AtomicBoolean();
                CompletableFuture<Void> worker = CompletableFuture.runAsync(
                        () -> {
                            for (; !stop.get(); laps.incrementAndGet()) {
                                try {
                                    endpoint.tryPostSend(region, 0, 8, 1, PostFlags.MORE);
                                    endpoint.postLink(window, region.buffer(), 2, Access.REMOTE_READ);
                                    rig.completions.poll(view -> {}, 16);
                                } catch (ItException e) {
                                    Thread.onSpinWait(); // The only kind that is allowed.
                                }
                            }
                        },
                        Thread.ofPlatform()::start);
                Rig.await(() -> laps.get() > 20 || worker.isDone());

                List.<AutoCloseable>of(endpoint, window, region, arena, rig.completions, rig.zone, rig.adapter)
                        .get(round % 7)
                        .close();

                int lapsAtClose = laps.get();
                Rig.await(() -> laps.get() > lapsAtClose + 2 || worker.isDone());
                stop.set(true);
                worker.get();
            }
        }
    }

    @Test
    void postingAndPollingAllocateNothing() throws Exception {
        assumeTrue(Cc.isInstalled(), Cc.NEEDS);
        var threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        try (var table = new IdleTable()) {
            // The least of some rounds, since the JVM allocates on this thread too while it links and compiles.
            long least = Long.MAX_VALUE;
            for (int round = 0; round < 20 && least > 0; round++) {
                long before = threads.getCurrentThreadAllocatedBytes();
                postAndPoll(table);
                least = Math.min(least, threads.getCurrentThreadAllocatedBytes() - before);
            }
            assertEquals(0, least, "bytes allocated by 20,000 operations");
        }
    }

    private static void postAndPoll(IdleTable table) {
        Endpoint endpoint = table.endpoint();
        LocalMemoryRegion region = table.region();
        for (int lap = 0; lap < 5000; lap++) {
            assertTrue(endpoint.tryPostSend(region, 0, 8, 1, PostFlags.MORE));
            assertTrue(endpoint.tryPostWrite(region, 0, 1024, Rig.REMOTE, 0, 2, PostFlags.NONE));
            assertTrue(endpoint.tryPostRead(region, 0, 1024, Rig.REMOTE, 0, 3, PostFlags.NONE));
            assertTrue(endpoint.tryPostFetchAdd(region, 0, Rig.REMOTE, 0, 1, 4, PostFlags.NONE));
            for (int left = 4; left > 0; ) {
                left -= table.completions().poll(view -> assertTrue(view.isSuccess()), left);
            }
        }
    }
}
