package org.itapi.spark;

import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/** A wait that fails instead of hanging. */
final class Await {
    private Await() {}

    static void until(String what, BooleanSupplier condition) {
        long start = System.nanoTime();
        while (!condition.getAsBoolean()) {
            if (System.nanoTime() - start > Duration.ofSeconds(45).toNanos()) {
                throw new IllegalStateException("Timed out waiting until " + what);
            }
            LockSupport.parkNanos(2_000_000);
        }
    }
}
