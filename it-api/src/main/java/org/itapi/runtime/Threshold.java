package org.itapi.runtime;

/** Readiness by count: reached at the threshold, and kept until nothing is left. */
final class Threshold {
    private boolean reached;

    /** Reads the count under the monitor, so that a stale one never clears a newer result. */
    synchronized boolean test(java.util.function.IntSupplier count, int threshold) {
        int queued = count.getAsInt();
        reached = queued > 0 && (reached || queued >= threshold);
        return reached;
    }

    synchronized void reset() {
        reached = false;
    }
}
