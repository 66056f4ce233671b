package org.itapi.kit;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.mockito.ArgumentMatchers.any;
import static org.mockito.Mockito.doThrow;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.times;
import static org.mockito.Mockito.verify;
import static org.mockito.Mockito.when;

import org.itapi.kit.poll.Courtesy;
import org.itapi.kit.poll.PollGroup;
import org.itapi.kit.poll.Ticker;
import org.itapi.spi.EndpointLock;
import org.itapi.spi.WorkOwner;
import org.junit.jupiter.api.Test;

class PolledTest {
    private final ProgressThread thread = mock(ProgressThread.class);

    @Test
    void theAdaptersThreadTakesOneRoundOfBulkInputAndQueuesTheRest() {
        when(thread.isCurrent()).thenReturn(true);
        Flooded pair = flooded();
        pair.drive();

        assertEquals(1, pair.rounds);
        verify(thread).execute(any());
    }

    @Test
    void aStepThatCouldNotBeQueuedIsQueuedNextTime() {
        doThrow(new OutOfMemoryError()).doNothing().when(thread).execute(any());
        Flooded pair = flooded();
        assertThrows(OutOfMemoryError.class, pair::driveSoon);
        pair.driveSoon();

        verify(thread, times(2)).execute(any());
    }

    private Flooded flooded() {
        var group = new PollGroup(new Ticker(() -> {}), 1, null);
        SoftDevice device = mock(SoftDevice.class);
        WorkOwner owner = mock(WorkOwner.class);
        when(device.progress()).thenReturn(thread);
        when(owner.lock()).thenReturn(new EndpointLock());
        when(owner.sendCompletions()).thenReturn(group);
        when(owner.receiveCompletions()).thenReturn(group);
        return new Flooded(device, owner);
    }

    /** Always has more input, and each round of it is long. */
    private static final class Flooded extends Polled {
        int rounds;

        Flooded(SoftDevice device, WorkOwner owner) {
            super(device, owner);
        }

        @Override
        protected void receive() {
            rounds++;
            for (long start = System.nanoTime(); System.nanoTime() - start <= Courtesy.LONG_STEP_NS; ) {
                Thread.onSpinWait();
            }
        }

        @Override
        protected void transmit() {}

        @Override
        protected boolean watch() {
            return true;
        }

        @Override
        protected void unwatch() {}

        @Override
        protected void fail(Fault fault) {
            throw new AssertionError(fault);
        }
    }
}
