package org.itapi.tools.support;

import org.HdrHistogram.AtomicHistogram;

/** Counts durations without allocating: exactly below 2048 ns, and to 1 part in 1024 above. */
public final class Histogram {
    private static final int DIGITS = 3;

    private final org.HdrHistogram.Histogram own = new org.HdrHistogram.Histogram(Long.MAX_VALUE, DIGITS);
    private final AtomicHistogram shared = new AtomicHistogram(Long.MAX_VALUE, DIGITS);

    /** Records for a histogram that one thread has to itself. */
    public void record(long nanos) {
        own.recordValue(Math.max(nanos, 0));
    }

    /** Records beside other threads that call this method. */
    public void recordAtomically(long nanos) {
        shared.recordValue(Math.max(nanos, 0));
    }

    public void clear() {
        own.reset();
        shared.reset();
    }

    /** Returns the least duration that so many percent of the samples do not exceed, or 0 if there are none. */
    public long percentile(double percent) {
        var all = own.copy();
        all.add(shared);
        return all.getValueAtPercentile(percent);
    }
}
