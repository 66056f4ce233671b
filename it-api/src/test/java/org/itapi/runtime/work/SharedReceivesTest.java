package org.itapi.runtime.work;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.mockito.ArgumentMatchers.any;
import static org.mockito.Mockito.never;
import static org.mockito.Mockito.verify;

import java.util.List;
import org.itapi.Status;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class SharedReceivesTest {
    private final Rig rig = new Rig(3, 4, true).byId();
    private List<Long> ids;

    @BeforeEach
    void fill() {
        assertTrue(rig.pool.tryPostReceives(rig.region, 0, 8, 8, 3, 10));
        ids = rig.takenIds();
    }

    @Test
    void receivesCompleteInTheOrderThatMessagesArrive() {
        arrive(2, 0, 1);
        assertEquals("12 10 11", rig.completed());
        assertEquals(3, rig.dispatcher.roomInUse());
    }

    @Test
    void aPlaceIsFreeOnlyOnceItsCompletionIsConsumed() {
        arrive(0);
        assertEquals(2, rig.pool.available());
        assertFalse(post(13));

        assertEquals("10", rig.completed());
        assertTrue(post(13));
        assertFalse(post(14));
    }

    @Test
    void aRepeatedReportDoesNotCompleteTheRecordsNextReceive() {
        arrive(0, 0);
        assertEquals("10", rig.completed());
        assertTrue(post(13));
        assertSame(rig.taken.getFirst(), rig.taken.getLast());

        arrive(0);
        assertEquals("", rig.completed());
        assertEquals(3, rig.pool.available());
    }

    @Test
    void aFilledReceiveSurvivesTheFailureOfAnEarlierOne() {
        rig.reports.receiveFailed(ids.get(0), Status.MESSAGE_TOO_LONG, 0);
        arrive(1);
        rig.queues.flush();

        assertEquals("10:MESSAGE_TOO_LONG 11", rig.completed());
        assertEquals(1, rig.pool.available());
    }

    @Test
    void aReceiveReportedAfterTheEndIsFlushedRatherThanLost() {
        rig.reports.giveUp();
        rig.queues.flush();
        arrive(1);

        assertEquals("11:FLUSHED", rig.completed());
        assertTrue(post(13));
    }

    @Test
    void closingTheDispatcherGivesBackEachPlaceOnce() {
        arrive(0);
        assertEquals("10", rig.completed());
        arrive(1);
        rig.dispatcher.close();

        assertTrue(post(13));
        assertTrue(post(14));
        assertFalse(post(15));
    }

    @Test
    void aClosedQueueKeepsItsRoomUntilItsCompletionsAreConsumed() {
        arrive(0);
        rig.pool.close();
        assertFalse(rig.dispatcher.admit(4, 4));

        assertEquals("10", rig.completed());
        assertTrue(rig.dispatcher.admit(4, 4));
    }

    @Test
    void watermarksCountUnconsumedReceives() {
        rig.queues.shared.setWatermarks(1, 2);
        arrive(0);
        verify(rig.rules, never()).softWatermarkPassed();
        arrive(1);
        verify(rig.rules, never()).hardWatermarkPassed(any());
        arrive(2);

        verify(rig.rules).softWatermarkPassed();
        verify(rig.rules).hardWatermarkPassed(any());
        assertEquals("10 11 12", rig.completed());
    }

    private boolean post(long cookie) {
        return rig.pool.tryPostReceive(rig.region, 0, 8, cookie);
    }

    private void arrive(int... receives) {
        for (int receive : receives) {
            rig.reports.received(ids.get(receive), 8, 0, 0);
        }
    }
}
