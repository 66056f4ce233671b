package org.itapi.sockets.core;

import java.util.concurrent.locks.Condition;

/** Waiting as the JDK's sockets do it: an interrupt ends some waits, and is put aside during others. The flag is kept. */
final class Interrupts {
    private Interrupts() {}

    /** Sleeps until a signal or the time, and tells whether an interrupt was put aside. */
    @SuppressWarnings("WaitNotInLoop") // The callers loop.
    static boolean sleep(Condition condition, long nanos, boolean interruptible) throws InterruptedException {
        try {
            condition.awaitNanos(nanos);
            return false;
        } catch (InterruptedException e) {
            if (interruptible) {
                Thread.currentThread().interrupt();
                throw e;
            }
            return true;
        }
    }

    static void restore(boolean putAside) {
        if (putAside) {
            Thread.currentThread().interrupt();
        }
    }
}
