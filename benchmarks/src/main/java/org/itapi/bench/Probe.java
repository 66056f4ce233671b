package org.itapi.bench;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.itapi.tools.support.CommandFailure;
import org.jspecify.annotations.Nullable;

/** One program with one set of arguments, and the figures that its runs have given so far. Rows may share it. */
final class Probe {
    /** The program and its settings, as the report names them. */
    final String name;

    /** Why there are no figures, if that is so. A probe that fails once is not run again, and keeps none. */
    @Nullable
    String problem;

    boolean failed;

    private final Supplier<List<Map<String, Double>>> run;
    private final List<Map<String, Double>> samples = new ArrayList<>();

    /** Makes a probe whose every run gives one or more samples, each with named figures. */
    Probe(String name, Supplier<List<Map<String, Double>>> run) {
        this.name = name;
        this.run = run;
    }

    void add(List<Map<String, Double>> earlier) {
        samples.addAll(earlier);
    }

    /** Returns the figures whose names have a prefix, as another probe. For a program that gives all samples in one run. */
    Probe part(String prefix, String partName) {
        return new Probe(partName, () -> {
            sampleUpTo(1);
            if (problem != null) {
                throw new Skipped("its program gave no figures");
            }
            return samples.stream()
                    .map(sample -> sample.entrySet().stream()
                            .filter(figure -> figure.getKey().startsWith(prefix))
                            .collect(Collectors.toMap(
                                    figure -> figure.getKey().substring(prefix.length()), Map.Entry::getValue)))
                    .toList();
        });
    }

    /** Runs the program once, unless there are so many samples already. */
    void sampleUpTo(int count) {
        if (problem != null || samples.size() >= count) {
            return;
        }
        try {
            samples.addAll(run.get());
        } catch (Skipped e) {
            problem = "skipped: " + e.getMessage();
        } catch (CommandFailure e) {
            problem = "failed: " + CommandFailure.describe(e);
            failed = true;
            samples.clear();
        }
    }

    Optional<Spread> figure(Metric metric) {
        return Spread.of(samples.stream()
                .map(sample -> sample.get(metric.field))
                .filter(Objects::nonNull)
                .map(value -> value * metric.scale)
                .toList());
    }
}
