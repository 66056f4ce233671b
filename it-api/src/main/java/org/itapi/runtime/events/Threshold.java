package org.itapi.runtime.events;

import java.util.function.IntSupplier;

/** Readiness by count: reached at the threshold, and kept until nothing is left. */
final class Threshold {
    private boolean reached;

    /** Reads the count under the monitor, so that a stale one never clears a newer result. */
    synchronized boolean test(IntSupplier count, int threshold) {
        int queued = count.getAsInt();
        reached = queued > 0 && (reached || queued >= threshold);
        return reached;
    }

    synchronized void reset() {
        reached = false;
    }
}
