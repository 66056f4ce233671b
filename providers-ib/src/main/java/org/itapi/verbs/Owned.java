package org.itapi.verbs;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.LongConsumer;
import java.util.function.LongSupplier;
import org.itapi.ItException;
import org.itapi.Status;
import org.itapi.spi.EndpointLock;

/**
 * A native object that is freed when its maker has closed it and nobody holds it. It holds its parents in turn. So
 * whatever races with a close, no pointer is used after it is freed, and objects go in an order that verbs accepts.
 */
final class Owned implements AutoCloseable {
    private final long address;
    private final LongConsumer free;
    private final List<Owned> parents;
    private final AtomicInteger holds = new AtomicInteger(1);
    private final AtomicBoolean closed = new AtomicBoolean();

    private Owned(long address, LongConsumer free, List<Owned> parents) {
        this.address = address;
        this.free = free;
        this.parents = parents;
    }

    /** Runs {@code make} while holding the parents, and lets them go again if it throws. */
    static Owned create(LongSupplier make, LongConsumer free, Owned... parents) {
        var held = new ArrayList<Owned>();
        try {
            for (Owned parent : parents) {
                parent.hold();
                held.add(parent);
            }
            return new Owned(make.getAsLong(), free, held);
        } catch (RuntimeException | Error e) {
            held.forEach(Owned::release);
            throw e;
        }
    }

    /** Returns the pointer or descriptor, which is good while the caller holds it or keeps it from being closed. */
    long address() {
        return address;
    }

    /** Holds the object, unless it is closed. */
    boolean tryHold() {
        for (int count = holds.get(); count > 0 && !closed.get(); count = holds.get()) {
            if (holds.compareAndSet(count, count + 1)) {
                return true;
            }
        }
        return false;
    }

    void hold() {
        if (!tryHold()) {
            throw new ItException(Status.CLOSED, "The call needs a verbs object that has been closed.");
        }
    }

    void release() {
        if (holds.decrementAndGet() == 0) {
            destroy();
        }
    }

    /** Frees the object now, or when the last holder lets go. */
    @Override
    public void close() {
        if (closed.compareAndSet(false, true)) {
            release();
        }
    }

    /** Frees the object before it returns. For one that is held only briefly, and is nobody's parent. */
    void closeNow() {
        if (closed.compareAndSet(false, true)) {
            for (int tries = 0; !holds.compareAndSet(1, 0); tries++) {
                EndpointLock.pause(tries);
            }
            destroy();
        }
    }

    private void destroy() {
        try {
            free.accept(address);
        } finally {
            parents.forEach(Owned::release);
        }
    }
}
