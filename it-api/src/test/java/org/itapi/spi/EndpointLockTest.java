package org.itapi.spi;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.itapi.testing.Background;
import org.itapi.testing.Bytecode;
import org.itapi.testing.Deadline;
import org.junit.jupiter.api.Test;

class EndpointLockTest {
    private final EndpointLock lock = new EndpointLock();
    private long guarded;

    @Test
    void isHeldUntilEachLockHasItsUnlock() {
        lock.lock();
        lock.lock();
        lock.unlock();
        assertTrue(lock.isHeld());
        assertFalse(Background.call(lock::isHeld).join());
        assertFalse(Background.call(lock::tryLock).join());

        lock.unlock();
        assertTrue(lock.isFree());
    }

    @Test
    void tryLockRefusesTheHolder() {
        assertTrue(lock.tryLock());
        assertFalse(lock.tryLock());
        lock.unlock();
        assertTrue(lock.isFree());
    }

    @Test
    void tryLockNeverOvertakesAWaiter() {
        var served = new AtomicBoolean();
        lock.lock();
        var waiter = Background.run(() -> {
            lock.lock();
            served.set(true);
            lock.unlock();
        });
        assertTrue(waiter.waits());

        lock.unlock();
        assertTrue(!lock.tryLock() || served.get());
        waiter.join();
    }

    @Test
    void admitsOneThreadAtATime() {
        List<Background<Void>> threads = Stream.generate(() -> Background.run(() -> {
                    for (int i = 0; i < 50_000; i++) {
                        lock.lock();
                        guarded++;
                        lock.unlock();
                    }
                }))
                .limit(4)
                .toList();

        threads.forEach(Background::join);
        assertEquals(200_000, guarded);
        assertTrue(lock.tryLock());
    }

    @Test
    void awaitReleaseWaitsForTheOutermostUnlock() {
        var looks = new AtomicInteger();
        lock.lock();
        lock.lock();
        var waiter = Background.run(() -> lock.awaitRelease(() -> looks.incrementAndGet() < 0));
        assertTrue(waiter.waits());

        lock.unlock();
        int before = looks.get();
        Deadline.await("two more looks", () -> waiter.isDone() || looks.get() > before + 1);
        assertFalse(waiter.isDone());

        lock.unlock();
        waiter.join();
    }

    @Test
    void awaitReleaseDoesNotWaitForTheNextHolder() {
        var looks = new AtomicInteger();
        var looked = new Semaphore(0);
        var retaken = new Semaphore(0);
        lock.lock();
        var waiter = Background.run(() -> lock.awaitRelease(() -> {
            looked.release();
            if (looks.incrementAndGet() == 1) {
                retaken.acquireUninterruptibly();
            }
            return looks.get() > 1;
        }));
        Deadline.await("the first look", looked::tryAcquire);

        lock.unlock();
        lock.lock();
        retaken.release();
        waiter.join();
        assertEquals(1, looks.get());
    }

    @Test
    void awaitReleaseSkipsAFreeLockAndTheCallersOwn() {
        var looks = new AtomicInteger();
        lock.awaitRelease(() -> looks.incrementAndGet() > 0);
        lock.lock();
        lock.awaitRelease(() -> looks.incrementAndGet() > 0);
        assertEquals(0, looks.get());
    }

    @Test
    void awaitReleaseGivesUpWhenTold() {
        lock.lock();
        assertFalse(Background.run(() -> lock.awaitRelease(() -> true)).waits());
    }

    /** On x86 every store is a release, so no run there would notice. */
    @Test
    void aTurnEndsWithReleaseStores() throws Exception {
        Bytecode.assertSteps(EndpointLock.class, "unlock", "TURNS.setRelease", "OWNER.setRelease");
        Bytecode.assertSteps(EndpointLock.class, "awaitRelease", "TURNS.getVolatile", "TURNS.getVolatile");
        Bytecode.assertVolatile(EndpointLock.class, "owner", "listed", "awaitingGroup");
    }
}
