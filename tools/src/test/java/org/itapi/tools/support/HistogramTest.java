package org.itapi.tools.support;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.Arrays;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class HistogramTest {
    private final Histogram histogram = new Histogram();

    @Test
    void shortDurationsAreExact() {
        IntStream.rangeClosed(1, 2000).forEach(histogram::record);

        assertEquals(1000, histogram.percentile(50));
        assertEquals(1980, histogram.percentile(99));
        assertEquals(2000, histogram.percentile(100));
    }

    @Test
    void longDurationsAreNeverUnderstatedAndAtMostAThousandthTooHigh() {
        var random = new SplittableRandom(1);
        long[] samples = new long[10_000];
        Arrays.setAll(samples, _ -> random.nextLong(Long.MAX_VALUE) >>> random.nextInt(60));
        Arrays.stream(samples).forEach(histogram::record);
        Arrays.sort(samples);

        for (int percent = 1; percent <= 100; percent++) {
            long exact = samples[percent * 100 - 1];
            long excess = histogram.percentile(percent) - exact;
            assertTrue(excess >= 0 && excess <= exact / 1024, percent + "% is off by " + excess + " at " + exact);
        }
    }

    @Test
    void clearingForgetsTheWarmUp() {
        histogram.record(Long.MAX_VALUE);
        histogram.clear();
        histogram.record(7);

        assertEquals(7, histogram.percentile(100));
    }
}
