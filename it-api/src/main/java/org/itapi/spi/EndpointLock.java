package org.itapi.spi;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The one lock on an endpoint's data path, shared by the runtime and the provider. Reentrant.
 *
 * <p>Taking it costs one atomic instruction and releasing it a plain store, because waiters spin and then nap rather than
 * queue. So never block while holding it, and never wait for one endpoint's lock while holding another's.
 */
public final class EndpointLock {
    private static final VarHandle OWNER = field("owner", long.class);
    private static final VarHandle TURNS = field("turns", int.class);

    // A thread ID rather than a reference, whose store would run the collector's barrier.
    @SuppressWarnings("UnusedVariable")
    private volatile long owner;

    @SuppressWarnings("UnusedVariable")
    private int turns;

    private volatile boolean wanted;
    private int depth;

    // The group's monitor guards these. The links are fields, so that taking a lock never allocates.
    @Nullable
    EndpointLock previous;

    @Nullable
    EndpointLock next;

    boolean linked;
    boolean removed;

    private final @Nullable LockGroup group;

    /** Whether the group knows that this lock may be held, or need not know. */
    volatile boolean listed;

    /** Whether the holder is waiting for other locks of its group, and so touches no memory. */
    volatile boolean awaitingGroup;

    /** Makes a free lock. */
    public EndpointLock() {
        group = null;
        listed = true;
    }

    EndpointLock(LockGroup group) {
        this.group = group;
    }

    /** Returns the group that made this lock, if one did. */
    public Optional<LockGroup> group() {
        return Optional.ofNullable(group);
    }

    /** Takes the lock. */
    public void lock() {
        long me = Thread.currentThread().threadId();
        if (owner != 0 || !OWNER.compareAndSet(this, 0L, me)) {
            lockSlowly(me);
        }
        if (!listed) {
            list();
        }
    }

    private void list() {
        Objects.requireNonNull(group).list(this);
    }

    private void lockSlowly(long me) {
        if (owner == me) {
            depth++;
            return;
        }
        for (int tries = 0; owner != 0 || !OWNER.compareAndSet(this, 0L, me); tries++) {
            wanted = true;
            pause(tries);
        }
        wanted = false;
    }

    /** Takes the lock if nobody, the caller included, holds it or waits for it. So a polling loop starves no post. */
    public boolean tryLock() {
        if (wanted || !OWNER.compareAndSet(this, 0L, Thread.currentThread().threadId())) {
            return false;
        }
        if (!listed) {
            list();
        }
        return true;
    }

    /** Releases the lock. */
    public void unlock() {
        if (depth > 0) {
            depth--;
        } else {
            // A release store, because awaitRelease takes a new turn as proof that the holder's accesses are over.
            TURNS.setRelease(this, turns + 1);
            OWNER.setRelease(this, 0L);
        }
    }

    /** Tells whether nobody holds the lock just now. */
    public boolean isFree() {
        return owner == 0;
    }

    /** Tells whether the calling thread holds the lock. */
    public boolean isHeld() {
        return owner == Thread.currentThread().threadId();
    }

    /**
     * Waits until another thread that holds the lock now has released it, or until {@code giveUp} is true. After a
     * volatile store that revokes some memory, this shows that nobody still uses it under this lock.
     */
    public void awaitRelease(BooleanSupplier giveUp) {
        int turn = (int) TURNS.getVolatile(this);
        for (int tries = 0;
                owner != 0 && (int) TURNS.getVolatile(this) == turn && !isHeld() && !giveUp.getAsBoolean();
                tries++) {
            pause(tries);
        }
    }

    /** Waits a little, and longer as {@code tries} grows: by spinning, then yielding, then napping. */
    @SuppressWarnings("ThreadPriorityCheck") // The holder may be waiting for this very core.
    public static void pause(int tries) {
        if (tries < 128) {
            Thread.onSpinWait();
        } else if (tries < 144) {
            Thread.yield();
        } else {
            LockSupport.parkNanos(20_000);
        }
    }

    private static VarHandle field(String name, Class<?> type) {
        try {
            return MethodHandles.lookup().findVarHandle(EndpointLock.class, name, type);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError(name, e);
        }
    }
}
