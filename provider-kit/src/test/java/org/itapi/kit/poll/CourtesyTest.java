package org.itapi.kit.poll;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import org.junit.jupiter.api.Test;

class CourtesyTest {
    private static final long STEP_NS = 100_000;

    private long now = Long.MAX_VALUE - 1_000_000;
    private long yieldTakesNs = 500;
    private int yields;
    private final Courtesy courtesy = new Courtesy(() -> now, () -> {
        yields++;
        now += yieldTakesNs;
    });

    @Test
    void onlyLongStepsOfferTheCore() {
        work(100, Courtesy.LONG_STEP_NS - 1);
        assertEquals(0, yields);

        work(100, STEP_NS);
        assertEquals(100, yields);
        assertFalse(courtesy.isShared());
    }

    @Test
    void aThreadThatKeepsTheCoreLeavesTheTransferMostOfTheTime() {
        yieldTakesNs = 3_000_000;
        work(10_000, STEP_NS);

        assertTrue(yields > 1 && yields * yieldTakesNs < 10_000 * STEP_NS / 10, yields + " yields");
        assertFalse(courtesy.isShared());
    }

    @Test
    void threadsThatOftenTakeTheCoreShortenStepsForAWhile() {
        yieldTakesNs = 20_000;
        work(10, STEP_NS);
        assertTrue(courtesy.isShared());

        now += Courtesy.SHARED_NS;
        assertFalse(courtesy.isShared());
    }

    @Test
    void theAdaptersTickDoesNotShortenSteps() {
        yieldTakesNs = 20_000;
        work(100, Ticker.TICK_NS);
        assertFalse(courtesy.isShared());
    }

    private void work(int steps, long eachNs) {
        for (int i = 0; i < steps; i++) {
            long start = now;
            now += eachNs;
            courtesy.afterWorkSince(start);
        }
    }
}
