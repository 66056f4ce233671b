package org.itapi.testing;

import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/** Turns an endless wait into a failure. */
public final class Deadline {
    private final long endNs = System.nanoTime() + Node.WAIT.toNanos();
    private final String awaited;

    public Deadline(String awaited) {
        this.awaited = awaited;
    }

    /** Waits for a condition that no event announces. */
    public static void await(String awaited, BooleanSupplier condition) {
        for (var deadline = new Deadline(awaited); !condition.getAsBoolean(); deadline.check()) {
            LockSupport.parkNanos(200_000);
        }
    }

    public void check() {
        if (System.nanoTime() - endNs > 0) {
            throw new AssertionError("Hang: waited " + Node.WAIT + " for " + awaited);
        }
    }
}
