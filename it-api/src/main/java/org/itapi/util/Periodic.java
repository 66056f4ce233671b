package org.itapi.util;

import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/** Housekeeping that has a thread only while there is something to do. */
final class Periodic {
    private Periodic() {}

    /** Runs a step after each pause, until it returns false. */
    static void start(String name, Duration pause, BooleanSupplier step) {
        Thread thread = Thread.ofVirtual()
                .name(name)
                .inheritInheritableThreadLocals(false)
                .unstarted(() -> {
                    do {
                        // A step runs the application's code, which may have set the flag.
                        Thread.interrupted();
                        LockSupport.parkNanos(pause.toNanos());
                    } while (step.getAsBoolean());
                });
        thread.setContextClassLoader(null);
        thread.start();
    }
}
