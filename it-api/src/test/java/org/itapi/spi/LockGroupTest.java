package org.itapi.spi;

import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.List;
import org.itapi.testing.Background;
import org.junit.jupiter.api.Test;

class LockGroupTest {
    private final LockGroup group = new LockGroup();
    private final EndpointLock lock = group.newLock();

    @Test
    void waitsForALockThatWasTakenEitherWay() {
        lock.lock();
        assertAwaitedUntilUnlock(lock);

        EndpointLock tried = group.newLock();
        assertTrue(tried.tryLock());
        assertAwaitedUntilUnlock(tried);
    }

    @Test
    void anIdleLockIsForgottenUntilItIsTakenAgain() {
        assertFalse(lock.linked);
        lock.lock();
        lock.unlock();
        group.awaitHolders();
        assertFalse(lock.linked);

        lock.lock();
        assertAwaitedUntilUnlock(lock);
    }

    @Test
    void aSecondWaitFindsALockThatTheFirstHasStruckOff() {
        lock.lock();
        var first = Background.run(group::awaitHolders);
        assertTrue(first.waits());

        assertAwaitedUntilUnlock(lock);
        first.join();
    }

    @Test
    void aLockThatListedItselfDuringAWaitIsNotForgotten() {
        lock.lock();
        var first = Background.run(group::awaitHolders);
        assertTrue(first.waits());
        // The monitor keeps the wait from its last look until the lock has been used again.
        synchronized (group) {
            lock.unlock();
            lock.lock();
            lock.unlock();
        }
        first.join();

        lock.lock();
        assertAwaitedUntilUnlock(lock);
    }

    @Test
    void aLockThatAWaitPassedOverWhileHeldIsNotForgotten() {
        lock.lock();
        group.awaitHoldersBeside(lock);

        assertAwaitedUntilUnlock(lock);
    }

    @Test
    void twoHoldersDoNotWaitForEachOther() {
        EndpointLock other = group.newLock();
        lock.lock();
        var second = Background.run(() -> {
            other.lock();
            group.awaitHoldersBeside(other);
            other.unlock();
        });
        assertTrue(second.waits());

        Background.run(() -> group.awaitHoldersBeside(lock)).join();
        lock.unlock();
        second.join();
        assertTrue(other.isFree());
    }

    @Test
    void aRemovedLockIsNotWaitedForAndItsNeighboursAre() {
        EndpointLock middle = group.newLock();
        EndpointLock last = group.newLock();
        List.of(lock, middle, last).forEach(EndpointLock::lock);
        group.remove(middle);
        middle.unlock();
        middle.lock();
        last.unlock();

        assertAwaitedUntilUnlock(lock);
    }

    private void assertAwaitedUntilUnlock(EndpointLock held) {
        var wait = Background.run(group::awaitHolders);
        assertTrue(wait.waits());
        held.unlock();
        wait.join();
    }
}
