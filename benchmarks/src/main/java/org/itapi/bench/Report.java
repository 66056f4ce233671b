package org.itapi.bench;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.itapi.tools.support.CommandFailure;

/** The results as Markdown, in the form that {@code docs/performance.md} holds. */
final class Report {
    static final String BEGIN = "<!-- results: begin -->";
    static final String END = "<!-- results: end -->";

    private Report() {}

    static String markdown(String conditions, List<Row> rows, List<Plot> plots) {
        var parts = new ArrayList<>(List.of(conditions));
        if (!rows.isEmpty()) {
            parts.add(table(
                    List.of("Row", "Test", "Unit", "itapi", "Reference", "Ratio", "Target", "Met"),
                    rows.stream().map(Report::cells).toList()));
        }
        plots.forEach(
                plot -> parts.add("![%s against message size](images/%s.svg)".formatted(plot.title(), plot.name())));
        List<List<String>> rest = rows.stream().flatMap(Report::rest).toList();
        if (!rest.isEmpty()) {
            parts.add("Also measured in the same run:");
            parts.add(table(List.of("Row", "Program", "Unit", "Figure"), rest));
        }
        String problems = Stream.concat(
                        rows.stream().flatMap(row -> problems(row.id(), row.probes())),
                        plots.stream().flatMap(plot -> problems(plot.id(), plot.probes())))
                .distinct()
                .collect(Collectors.joining("\n"));
        if (!problems.isEmpty()) {
            parts.add("Not measured:\n\n" + problems);
        }
        return String.join("\n\n", parts) + "\n";
    }

    /** Returns a document with the text between its two markers replaced. */
    static String splice(String document, String results) {
        int begin = document.indexOf(BEGIN);
        int end = document.indexOf(END);
        if (begin < 0 || end < begin) {
            throw new CommandFailure("The document needs a line %s, and later a line %s.".formatted(BEGIN, END));
        }
        return document.substring(0, begin) + BEGIN + "\n" + results + document.substring(end);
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

    /** Pads the cells, so that the table also reads well in a terminal. */
    private static String table(List<String> header, List<List<String>> rows) {
        var all = new ArrayList<>(List.of(header));
        all.addAll(rows);
        List<Integer> widths = IntStream.range(0, header.size())
                .mapToObj(column -> all.stream()
                        .mapToInt(row -> row.get(column).length())
                        .max()
                        .orElseThrow())
                .toList();
        all.add(1, widths.stream().map("-"::repeat).toList());
        return all.stream()
                .map(row -> IntStream.range(0, row.size())
                        .mapToObj(column -> row.get(column)
                                + " "
                                        .repeat(widths.get(column)
                                                - row.get(column).length()))
                        .collect(Collectors.joining(" | ", "| ", " |")))
                .collect(Collectors.joining("\n"));
    }
}
