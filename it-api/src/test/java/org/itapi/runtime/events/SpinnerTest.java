package org.itapi.runtime.events;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.when;

import org.itapi.testing.Background;
import org.itapi.testing.Deadline;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Counts polls, and never time: a busy machine may cut any spin short. */
class SpinnerTest {
    private final Spinner spinner = new Spinner();
    private final Spinner.Subject subject = mock(Spinner.Subject.class);
    private boolean hasWork = true;
    private int readyAfter = Integer.MAX_VALUE;
    private int polls;

    @BeforeEach
    void countPolls() {
        when(subject.progress()).thenAnswer(_ -> {
            polls++;
            return hasWork;
        });
        when(subject.isReadyNow()).thenAnswer(_ -> polls >= readyAfter);
    }

    @Test
    void stopsAtThePollThatMakesTheSubjectReady() {
        readyAfter = 3;
        assertTrue(spin(Long.MAX_VALUE));
        assertEquals(3, polls);
    }

    @Test
    void aLimitOfZeroStillPollsOnce() {
        spinner.setLimit(0);
        assertFalse(spin(Long.MAX_VALUE));
        assertEquals(1, polls);

        readyAfter = 1;
        assertTrue(spin(Long.MAX_VALUE));
    }

    @Test
    void aTimeoutOfZeroPollsOnce() {
        assertFalse(spin(0));
        assertEquals(1, polls);
    }

    @Test
    void doesNotSpinWherePollingDoesNoWork() {
        hasWork = false;
        assertFalse(spin(Long.MAX_VALUE));
        assertEquals(1, polls);
    }

    @Test
    void theTimeoutEndsASpinBeforeItsLimit() {
        spinner.setLimit(Long.MAX_VALUE);
        assertFalse(Background.call(() -> spin(1)).join());
    }

    @Test
    void spinningThatNeverPaysShrinksToAFewWaitsInAHundred() {
        int spins = 0;
        for (int waits = 0; waits < 600; waits++) {
            assertFalse(spin(Long.MAX_VALUE));
            spins += polls > 1 ? 1 : 0;
        }
        assertTrue(spins >= 1 && spins <= 15, spins + " waits spun");
    }

    @Test
    void waitsCutShortByTheirTimeoutDoNotCountAgainstSpinning() {
        for (int waits = 0; waits < 31; waits++) {
            assertFalse(spin(1));
        }
        // Polling without yields gets its next try on the 32nd wait.
        readyAfter = 2;
        assertTrue(spin(1));
    }

    @Test
    void aLostCoreStopsTheSpinningForAThousandWaitsAndNoLonger() {
        when(subject.progress()).thenAnswer(_ -> {
            if (++polls > 1) {
                Thread.sleep(2);
            }
            return true;
        });
        when(subject.isOpen()).thenReturn(true);
        spinner.setLimit(Long.MAX_VALUE);
        assertFalse(spin(Long.MAX_VALUE));

        int rested = 0;
        for (var deadline = new Deadline("spinning again"); !spin(Long.MAX_VALUE) && polls == 1; deadline.check()) {
            rested++;
        }
        assertTrue(rested >= 1000, rested + " waits rested");
    }

    private boolean spin(long timeoutNs) {
        polls = 0;
        return spinner.spin(subject, System.nanoTime(), timeoutNs);
    }
}
