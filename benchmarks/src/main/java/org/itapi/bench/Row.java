package org.itapi.bench;

import java.util.List;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.stream.Stream;

/**
 * One line of the table.
 *
 * @param references ours is compared with the best of these
 * @param target a bound on the ratio, or on our own figure if there are no references
 * @param others measured beside it, for context
 */
record Row(
        String id,
        String title,
        Metric metric,
        Probe ours,
        List<Probe> references,
        OptionalDouble target,
        List<Probe> others) {
    Row(String id, String title, Metric metric, Probe ours) {
        this(id, title, metric, ours, List.of(), OptionalDouble.empty(), List.of());
    }

    Row against(List<Probe> probes) {
        return new Row(id, title, metric, ours, probes, target, others);
    }

    Row against(Probe probe) {
        return against(List.of(probe));
    }

    Row target(double bound) {
        return new Row(id, title, metric, ours, references, OptionalDouble.of(bound), others);
    }

    Row beside(Probe... probes) {
        return new Row(id, title, metric, ours, references, target, List.of(probes));
    }

    /** Drops all references but the two best so far, because only the best counts and time is short. */
    Row shortlisted() {
        List<Probe> leaders = metric.bestTwo(references);
        return against(references.stream()
                .filter(probe -> probe.problem != null || leaders.contains(probe))
                .toList());
    }

    Stream<Probe> probes() {
        return Stream.of(List.of(ours), references, others).flatMap(List::stream);
    }

    /** Returns our median over the best reference's. A reference of zero has measured nothing, and gives none. */
    Optional<Double> ratio() {
        return metric.best(references)
                .flatMap(best -> best.figure(metric))
                .flatMap(theirs -> ours.figure(metric).map(own -> own.median() / theirs.median()))
                .filter(Double::isFinite);
    }

    /** Tells whether the target is met, if there is one and all that it needs was measured. */
    Optional<Boolean> isMet() {
        Optional<Double> value = references.isEmpty() ? ours.figure(metric).map(Spread::median) : ratio();
        return value.filter(_ -> target.isPresent())
                .map(v -> metric.lowerIsBetter ? v <= target.getAsDouble() : v >= target.getAsDouble());
    }
}
