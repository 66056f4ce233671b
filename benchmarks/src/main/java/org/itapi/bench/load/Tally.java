package org.itapi.bench.load;

import java.util.Map;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.stream.IntStream;
import org.itapi.tools.support.Histogram;

/** The round trips that ended in one stretch of time. Any thread may add to it. */
final class Tally {
    private final Histogram times = new Histogram();
    private final AtomicLongArray trips;

    Tally(int connections) {
        trips = new AtomicLongArray(connections);
    }

    void record(int wire, long nanos) {
        times.recordAtomically(nanos);
        trips.incrementAndGet(wire);
    }

    Map<String, Double> figures(long nanos) {
        var counts = IntStream.range(0, trips.length()).mapToLong(trips::get).summaryStatistics();
        return Map.of(
                "round_trips_per_s", counts.getSum() * 1e9 / nanos,
                "p50_us", times.percentile(50) / 1e3,
                "p99_us", times.percentile(99) / 1e3,
                "least_share", counts.getSum() == 0 ? 0 : counts.getMin() / counts.getAverage());
    }
}
