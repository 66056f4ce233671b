package org.itapi.runtime.events;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import org.itapi.runtime.handle.FieldHandles;

/**
 * The places of a dispatcher that operations hold, from their post until their completion is consumed. Any thread may
 * reserve and release. One thread at a time consumes, and has counters of its own, which spares it atomic instructions.
 */
final class Room {
    private static final VarHandle SHARED = FieldHandles.of(MethodHandles.lookup(), "shared", long.class);
    private static final VarHandle CONSUMERS = FieldHandles.of(MethodHandles.lookup(), "consumers", long.class);

    private final int size;

    // The places in use are their sum.
    private volatile long shared;
    private long consumers;

    Room(int size) {
        this.size = size;
    }

    long inUse() {
        return shared + (long) CONSUMERS.getAcquire(this);
    }

    boolean has(int places) {
        return inUse() + places <= size;
    }

    /** Reserves some places, if there are as many as are needed. */
    boolean reserve(int needed, int places) {
        while (true) {
            long before = shared;
            if (before + (long) CONSUMERS.getAcquire(this) + needed > size) {
                if (before == shared) {
                    return false;
                }
            } else if (SHARED.compareAndSet(this, before, before + places)) {
                return true;
            }
        }
    }

    /** For the owner of an exclusive dispatcher, who is also its consumer. */
    boolean reserveAsConsumer(int needed, int places) {
        if (!has(needed)) {
            return false;
        }
        CONSUMERS.setRelease(this, consumers + places);
        return true;
    }

    /** Takes places even if there are none, or with a negative number gives some back. */
    void adjust(int places) {
        SHARED.getAndAdd(this, (long) places);
    }

    /** Frees the place of a completion that is being consumed. */
    void consumed() {
        CONSUMERS.setRelease(this, consumers - 1);
    }
}
