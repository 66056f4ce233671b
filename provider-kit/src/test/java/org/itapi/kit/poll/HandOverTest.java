package org.itapi.kit.poll;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.mockito.Mockito.atLeastOnce;
import static org.mockito.Mockito.doAnswer;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.verify;
import static org.mockito.Mockito.when;

import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.itapi.runtime.ring.Consumers;
import org.itapi.spi.EndpointLock;
import org.itapi.testing.Background;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Who does a pair's work, with the ticks moved by hand. */
class HandOverTest {
    private final Ticker ticker = new Ticker(() -> {});
    private final ReadySet set = mock(ReadySet.class);
    private final PollGroup group = new PollGroup(ticker, 16, () -> set);
    private final Consumers consumers = mock(Consumers.class);
    private int steps;

    @BeforeEach
    void serve() {
        group.serve(consumers);
    }

    @Test
    void aPollerKeepsAPairUntilAWholeTickPassesWithNoPoll() {
        var pair = new Pair();
        group.poll(1);
        ticker.tick();
        assertFalse(pair.attendance.isWatched());
        ticker.tick();
        assertTrue(pair.attendance.isWatched());
    }

    @Test
    void anIdlePairCostsPollsAndTicksNothing() {
        var pair = new Pair();
        IntStream.range(0, 26).forEach(_ -> ticker.tick());
        group.poll(1);
        assertEquals(0, pair.visits);
        assertFalse(ticker.isNeeded());
    }

    @Test
    void aPollNeverDisarmsAWaiter() {
        var pair = new Pair();
        group.poll(1);
        when(consumers.isWaitedOn()).thenReturn(true);
        group.arm();
        group.poll(1);
        assertTrue(pair.attendance.isWatched());
    }

    @Test
    void aWaiterThatComesDuringAVisitIsStillWatchedFor() {
        var pair = new Pair();
        var waiter = new AtomicReference<Background<Void>>();
        var looks = new AtomicInteger();
        when(consumers.isWaitedOn()).thenAnswer(_ -> {
            if (looks.incrementAndGet() == 1) {
                waiter.set(Background.run(group::arm));
                waiter.get().waits();
            }
            return !pair.lock.isHeld();
        });
        group.poll(1);
        waiter.get().join();
        assertTrue(pair.attendance.isWatched());
    }

    @Test
    void aSleeperGetsThePairAndTheAdaptersThreadGetsItBack() {
        var pair = new Pair();
        assertTrue(group.beginSleeping());
        group.armForSleeper();
        assertSame(set, pair.through);
        assertTrue(pair.attendance.carryOn());
        assertTrue(group.sleep(50));
        verify(set).await(0);

        group.endSleeping();
        ticker.tick();
        assertSame(set, pair.through);
        ticker.tick();
        assertNull(pair.through);
    }

    @Test
    void aThousandBusyPairsAreAllServedHoweverSmallThePollsLimit() {
        when(consumers.pending()).thenAnswer(_ -> steps);
        List<Pair> pairs = polledCrowd(1000);
        IntStream.range(0, 17).forEach(_ -> group.poll(1));

        assertEquals(16, pairs.stream().filter(pair -> pair.visits > 0).count());
        assertEquals(
                984,
                pairs.stream()
                        .filter(pair -> pair.visits == 0 && pair.through != null)
                        .count());
        verify(set, atLeastOnce()).await(0);
    }

    @Test
    void aPollThatServesTheSetForManyTicksKeepsItsPairs() {
        Pair last = polledCrowd(17).getLast();
        doAnswer(_ -> {
                    IntStream.range(0, 5).forEach(_ -> ticker.tick());
                    return null;
                })
                .when(set)
                .await(0);
        group.poll(1);
        ticker.tick();
        assertSame(set, last.through);
        ticker.tick();
        assertNull(last.through);
    }

    @Test
    void aPollIsDueEachTickForACrowdEvenOneThatTheAdaptersThreadHasTakenOver() {
        polledCrowd(16);
        ticker.tick();
        assertFalse(group.isPollDue());

        Pair last = polledCrowd(1).getLast();
        assertFalse(group.isPollDue());
        ticker.tick();
        assertTrue(group.isPollDue());
        ticker.tick();
        assertNull(last.through);
        assertTrue(group.isPollDue());
    }

    private List<Pair> polledCrowd(int count) {
        List<Pair> pairs = Stream.generate(Pair::new).limit(count).toList();
        group.poll(1);
        pairs.forEach(pair -> pair.attendance.route());
        return pairs;
    }

    private final class Pair implements Steps, Movable {
        final EndpointLock lock = new EndpointLock();
        final Attendance attendance = new Attendance(this, lock, this, group, group);
        ReadySet through;
        int visits;

        Pair() {
            attendance.noteTraffic();
        }

        @Override
        public void step(boolean receive) {
            steps++;
            visits += receive ? 1 : 0;
            if (attendance.isWatched()) {
                attendance.route();
            }
        }

        @Override
        public void watchThrough(ReadySet next) {
            through = next;
        }

        @Override
        public int mostVisited() {
            return 16;
        }

        @Override
        public boolean isPending() {
            return false;
        }

        @Override
        public boolean mayHaveWork() {
            return true;
        }

        @Override
        public void unwatch() {}

        @Override
        public void idled() {}
    }
}
