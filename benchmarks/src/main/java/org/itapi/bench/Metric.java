package org.itapi.bench;

import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;

/** A figure that probes report, and the unit that the report shows it in. */
enum Metric {
    P50("p50_us", "µs", 1, true),
    P99("p99_us", "µs", 1, true),
    P999("p999_us", "µs", 1, true),
    RATE("messages_per_s", "M/s", 1e-6, false),
    BANDWIDTH("mib_per_s", "GiB/s", 1.0 / 1024, false),
    ALLOCATION("allocated_bytes_per_op", "B", 1, true),
    MEMORY("kib_per_endpoint", "KiB", 1, true),
    CONNECTIONS("connections_per_s", "1/s", 1, false),
    IDLE_CPU("idle_cpu_percent", "%", 1, true),
    LATER_CPU("later_cpu_percent", "%", 1, true),
    ROUND_TRIPS("round_trips_per_s", "k/s", 1e-3, false),
    LEAST_SHARE("least_share", "of the mean", 1, false),
    RESIDENT("resident_mib", "MiB", 1, true),
    CPU("cpu_us", "µs", 1, true),
    CLOSE("close_s", "s", 1, true),
    NANOS("ns", "ns", 1, true);

    final String field;
    final String unit;
    final double scale;
    final boolean lowerIsBetter;

    Metric(String field, String unit, double scale, boolean lowerIsBetter) {
        this.field = field;
        this.unit = unit;
        this.scale = scale;
        this.lowerIsBetter = lowerIsBetter;
    }

    /** Returns the probe with the best median, among those that have one. */
    Optional<Probe> best(List<Probe> probes) {
        return ranked(probes, Spread::median).findFirst();
    }

    /** Returns the two probes with the best single runs. */
    List<Probe> bestTwo(List<Probe> probes) {
        return ranked(probes, lowerIsBetter ? Spread::lowest : Spread::highest)
                .limit(2)
                .toList();
    }

    private Stream<Probe> ranked(List<Probe> probes, ToDoubleFunction<Spread> key) {
        return probes.stream()
                .filter(probe -> probe.figure(this).isPresent())
                .sorted(Comparator.comparingDouble(
                        probe -> key.applyAsDouble(probe.figure(this).orElseThrow()) * (lowerIsBetter ? 1 : -1)));
    }
}
