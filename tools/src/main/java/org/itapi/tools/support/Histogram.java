package org.itapi.tools.support;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.Arrays;

/** Counts durations without allocating: exactly below 2048 ns, and to 1 part in 1024 above. */
public final class Histogram {
    private static final int PRECISION_BITS = 10;
    private static final VarHandle COUNT = MethodHandles.arrayElementVarHandle(long[].class);

    private final long[] counts = new long[(Long.SIZE - PRECISION_BITS) << PRECISION_BITS];

    /** Records for a histogram that one thread has to itself. */
    public void record(long nanos) {
        counts[bucket(nanos)]++;
    }

    /** Records beside other threads that call this method. */
    public void recordAtomically(long nanos) {
        long _ = (long) COUNT.getAndAdd(counts, bucket(nanos), 1L);
    }

    private static int bucket(long nanos) {
        long value = Math.max(nanos, 0);
        int shift = Math.max(0, Long.SIZE - 1 - PRECISION_BITS - Long.numberOfLeadingZeros(value));
        return (shift << PRECISION_BITS) + (int) (value >>> shift);
    }

    public void clear() {
        Arrays.fill(counts, 0);
    }

    /** Returns the least duration that so many percent of the samples do not exceed, or 0 if there are none. */
    public long percentile(double percent) {
        long rank = (long) Math.ceil(Arrays.stream(counts).sum() * percent / 100);
        int bucket = 0;
        for (long seen = counts[0]; seen < rank; seen += counts[bucket]) {
            bucket++;
        }
        int shift = Math.max(0, (bucket >>> PRECISION_BITS) - 1);
        long lowest = (long) (bucket - (shift << PRECISION_BITS)) << shift;
        return lowest + ((1L << shift) - 1);
    }
}
