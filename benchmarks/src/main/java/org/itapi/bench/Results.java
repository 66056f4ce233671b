package org.itapi.bench;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The parts of the report, to and from Markdown. Each table is a list of lines of cells, and each line starts with its row.
 *
 * @param notes the conditions of rows that were kept from another run
 */
record Results(
        String conditions,
        List<String> notes,
        List<List<String>> rows,
        List<String> images,
        List<List<String>> echoes,
        List<List<String>> others,
        List<String> problems) {
    private static final List<String> ROWS =
            List.of("Row", "Test", "Unit", "itapi", "Reference", "Ratio", "Target", "Met");
    private static final List<String> ECHOES =
            List.of("Row", "Program", "p99, µs", "Server's memory, MiB", "Least share");
    private static final List<String> OTHERS = List.of("Row", "Program", "Unit", "Figure");

    /** The rows that decide a choice, which come first. */
    private static final Pattern LEADING = Pattern.compile("`(shm-(send-lat|send-rate|read-lat|write-bw|send-bw)"
            + "|iwarp-(send-lat|write-bw-crc)|.*-echo-(poll-1000|block-64|virtual-64)|.*-socket-(latency|bulk)"
            + "|.*-netty-(echo|bulk))`");

    static Results parse(String markdown) {
        List<String> blocks = List.of(markdown.strip().split("\n\n"));
        return new Results(
                blocks.getFirst(),
                starting(blocks, "[")
                        .map(note -> note.substring(note.indexOf(' ') + 1))
                        .toList(),
                lines(blocks, ROWS),
                starting(blocks, "![").toList(),
                lines(blocks, ECHOES),
                lines(blocks, OTHERS),
                starting(blocks, "- ").flatMap(String::lines).toList());
    }

    String markdown() {
        var parts = new ArrayList<>(List.of(conditions));
        Predicate<List<String>> leads = row -> LEADING.matcher(row.getFirst()).matches();
        addTable(
                parts,
                "The rows that decide a choice",
                ROWS,
                rows.stream().filter(leads).toList());
        parts.addAll(images);
        addTable(
                parts,
                "The other rows",
                ROWS,
                rows.stream().filter(leads.negate()).toList());
        IntStream.range(0, notes.size()).forEach(i -> parts.add("[%d] %s".formatted(i + 1, notes.get(i))));
        addTable(parts, "Tails, memory and fairness of the busy connections", ECHOES, echoes);
        addTable(parts, "Other programs in the same run", OTHERS, others);
        if (!problems.isEmpty()) {
            parts.add("### Not measured\n\n" + String.join("\n", problems));
        }
        return String.join("\n\n", parts) + "\n";
    }

    private static void addTable(List<String> parts, String title, List<String> header, List<List<String>> lines) {
        if (!lines.isEmpty()) {
            parts.add("### " + title + "\n\n" + table(header, lines));
        }
    }

    private static Stream<String> starting(List<String> blocks, String prefix) {
        return blocks.stream().filter(block -> block.startsWith(prefix));
    }

    private static List<List<String>> lines(List<String> blocks, List<String> header) {
        return starting(blocks, "| ")
                .map(block -> block.lines().map(Results::cells).toList())
                .filter(table -> table.getFirst().equals(header))
                .flatMap(table -> table.stream().skip(2))
                .toList();
    }

    private static List<String> cells(String line) {
        return Stream.of(line.substring(1, line.length() - 1).split("\\|", -1))
                .map(String::strip)
                .toList();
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
