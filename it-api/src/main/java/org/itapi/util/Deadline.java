package org.itapi.util;

import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.itapi.Handle;
import org.itapi.ItException;
import org.itapi.Status;
import org.itapi.runtime.jvm.RunClock;
import org.jspecify.annotations.Nullable;

/** A wait that ends at its time, at an interrupt, or soon after a handle closes. */
final class Deadline {
    static final String CHECK_PEER = "Check that the peer runs, or wait longer.";

    /** A handle does not tell of its close, so waits look this often. */
    private static final long SLICE_NS = 50_000_000;

    /** One bounded try, which returns null if it should be tried again. */
    interface Attempt<T> {
        @Nullable
        T within(long nanos) throws InterruptedException;
    }

    private final Duration timeout;
    private final @Nullable Handle handle;
    private final long startNs = RunClock.nanos();

    Deadline(Duration timeout, @Nullable Handle handle) {
        this.timeout = timeout;
        this.handle = handle;
    }

    <T> T await(String what, String remedy, Attempt<T> attempt) {
        try {
            while (true) {
                if (handle != null && !handle.isOpen()) {
                    throw new ItException(
                            Status.CLOSED, "The " + handle + " was closed during a wait for " + what + ".");
                }
                long left = Math.max(0, TimeUnit.NANOSECONDS.convert(timeout)) - RunClock.since(startNs);
                T result = attempt.within(Math.clamp(left, 0, SLICE_NS));
                if (result != null) {
                    return result;
                }
                if (left <= 0) {
                    throw new ItException(Status.TIMED_OUT, "Waited %s for %s. %s".formatted(timeout, what, remedy));
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new ItException(Status.INTERRUPTED, "The wait for " + what + " was interrupted.", e);
        }
    }
}
