package org.itapi.kit;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.mockito.ArgumentMatchers.anyInt;
import static org.mockito.Mockito.doAnswer;
import static org.mockito.Mockito.mock;

import java.lang.reflect.Field;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.itapi.testing.Bytecode;
import org.itapi.testing.Deadline;
import org.itapi.testing.LoggedErrors;
import org.junit.jupiter.api.Test;

class ProgressThreadTest {
    @Test
    void aTaskThatComesJustAfterTheLastLookWakesTheThread() throws Exception {
        var wakeUps = new Semaphore(0);
        var proceed = new Semaphore(0);
        var ran = new Semaphore(0);
        var thread = new AtomicReference<Thread>();
        Reactor reactor = mock(Reactor.class);
        doAnswer(call -> call.<Integer>getArgument(0) > 0 && wakeUps.tryAcquire(1, TimeUnit.DAYS))
                .when(reactor)
                .await(anyInt());
        doAnswer(_ -> {
                    wakeUps.release();
                    return null;
                })
                .when(reactor)
                .wakeUp();
        // The recovery runs just before a sleep, which takes the timers' monitor after its look for tasks.
        var progress = new ProgressThread("progress", reactor, () -> {
            thread.set(Thread.currentThread());
            proceed.acquireUninterruptibly();
        });
        Field timers = ProgressThread.class.getDeclaredField("timers");
        timers.setAccessible(true);
        try {
            progress.noteStarvation(new OutOfMemoryError("Java heap space"));
            Deadline.await("the recovery", () -> thread.get() != null);
            synchronized (timers.get(progress)) {
                wakeUps.drainPermits();
                proceed.release();
                Deadline.await("the sleep", () -> thread.get().getState() == Thread.State.BLOCKED);
                progress.execute(ran::release);
            }
            Deadline.await("the task", ran::tryAcquire);
        } finally {
            progress.stop();
        }
        Bytecode.assertVolatile(ProgressThread.class, "sleepsUntilNs");
    }

    @Test
    void anErrorOtherThanALackOfMemoryIsLoggedAndEndsNoConnection() {
        var recoveries = new AtomicInteger();
        var turns = new Semaphore(0);
        LoggedErrors.watch();
        var progress = new ProgressThread("progress", mock(Reactor.class), recoveries::incrementAndGet);
        try {
            var error = new StackOverflowError();
            progress.execute(() -> {
                throw error;
            });
            progress.execute(turns::release);
            Deadline.await("the next task", turns::tryAcquire);

            assertEquals(0, recoveries.get());
            assertSame(
                    error,
                    assertThrows(AssertionError.class, LoggedErrors::assertNone).getCause());
        } finally {
            progress.stop();
        }
    }
}
