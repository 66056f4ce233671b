package org.itapi.bench;

import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.itapi.tools.support.CommandFailure;

/** Turns rows and plots into results, in the form that {@code docs/performance.md} holds. */
final class Report {
    static final String BEGIN = "<!-- results: begin -->";
    static final String END = "<!-- results: end -->";

    private Report() {}

    static Results of(String conditions, List<Row> rows, List<Plot> plots) {
        return new Results(
                conditions,
                List.of(),
                rows.stream().map(Report::cells).toList(),
                plots.stream()
                        .map(plot -> "![%s](images/%s.svg)".formatted(plot.caption(), plot.name()))
                        .toList(),
                rows.stream()
                        .filter(row -> row.id().matches("[a-z]+-echo-.*"))
                        .flatMap(Report::echoes)
                        .toList(),
                rows.stream().flatMap(Report::rest).toList(),
                Stream.concat(
                                rows.stream().flatMap(row -> problems(row.id(), row.probes())),
                                plots.stream().flatMap(plot -> problems(plot.id(), plot.probes())))
                        .distinct()
                        .toList());
    }

    /** Returns a document in which fresh results have replaced those of the same rows. */
    static String splice(String document, Results fresh, List<String> ids) {
        int begin = document.indexOf(BEGIN);
        int end = document.indexOf(END);
        if (begin < 0 || end < begin) {
            throw new CommandFailure("The document needs a line %s, and later a line %s.".formatted(BEGIN, END));
        }
        Results old = Results.parse(document.substring(begin + BEGIN.length(), end));
        return document.substring(0, begin) + BEGIN + "\n"
                + Refresh.merge(old, fresh, ids).markdown() + document.substring(end);
    }

    private static Stream<List<String>> echoes(Row row) {
        return row.probes()
                .map(probe -> List.of(
                        "`" + row.id() + "`",
                        probe.name,
                        figure(probe, Metric.P99),
                        probe.figure(Metric.RESIDENT)
                                .map(once -> Spread.digits(once.median()))
                                .orElse(""),
                        figure(probe, Metric.LEAST_SHARE)));
    }

    private static List<String> cells(Row row) {
        Metric metric = row.metric();
        String target = row.target().isEmpty()
                ? ""
                : (metric.lowerIsBetter ? "≤ " : "≥ ")
                        + Spread.digits(row.target().getAsDouble())
                        + (row.references().isEmpty() ? " " + metric.unit : "");
        return List.of(
                "`" + row.id() + "`",
                row.title(),
                metric.unit,
                figure(row.ours(), metric),
                metric.best(row.references())
                        .map(best -> figure(best, metric) + ", " + best.name)
                        .orElse(""),
                row.ratio().filter(Double::isFinite).map(Spread::digits).orElse(""),
                target,
                row.isMet().map(met -> met ? "yes" : "**no**").orElse(target.isEmpty() ? "" : "not measured"));
    }

    private static Stream<List<String>> rest(Row row) {
        Optional<Probe> best = row.metric().best(row.references());
        return row.probes()
                .skip(1)
                .filter(probe -> probe.problem == null && !best.equals(Optional.of(probe)))
                .map(probe ->
                        List.of("`" + row.id() + "`", probe.name, row.metric().unit, figure(probe, row.metric())));
    }

    /** A skip has the same reason in every row, so it is listed once. */
    private static Stream<String> problems(String id, Stream<Probe> probes) {
        return probes.filter(probe -> probe.problem != null)
                .map(probe -> "- " + probe.name + (probe.failed ? " in `" + id + "` " : " was ") + probe.problem);
    }

    private static String figure(Probe probe, Metric metric) {
        return probe.figure(metric).map(Spread::toString).orElse(probe.failed ? "failed" : "skipped");
    }
}
