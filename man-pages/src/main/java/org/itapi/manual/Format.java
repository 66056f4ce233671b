package org.itapi.manual;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** What differs between the AsciiDoc for a terminal and that for a browser. */
enum Format {
    ROFF,
    HTML;

    /** The columns that an indented block has in a terminal of 80. */
    static final int WIDTH = 68;

    String folder() {
        return name().toLowerCase(Locale.ROOT);
    }

    /** A terminal has only one typeface, so code is bold there. */
    String code(String text) {
        String mark = this == ROFF ? "**" : "``";
        return mark + "++" + text + "++" + mark;
    }

    String link(Page page, String text) {
        return this == ROFF ? text : "link:../" + page.path() + ".html[" + text + "]";
    }

    /** Lays out rows under the first. In a terminal, a table that is too wide becomes a list. */
    String table(List<List<String>> rows) {
        var out = new StringBuilder("\n");
        if (this == HTML) {
            out.append("[%header%autowidth,cols=\"")
                    .append(rows.getFirst().size())
                    .append("*\"]\n|===\n");
            for (List<String> row : rows) {
                row.forEach(cell ->
                        out.append("| ").append(cell.replace("|", "\\|")).append('\n'));
            }
            return out + "|===\n\n";
        }
        int[] widths = new int[rows.getFirst().size()];
        for (List<String> row : rows) {
            Arrays.setAll(
                    widths, i -> Math.max(widths[i], row.get(i).replace("`", "").length() + 2));
        }
        return Arrays.stream(widths).sum() - 2 <= WIDTH ? aligned(rows, widths) : listed(rows);
    }

    private static String aligned(List<List<String>> rows, int[] widths) {
        var lines = new ArrayList<String>();
        for (List<String> row : rows) {
            var line = new StringBuilder();
            for (int i = 0; i < widths.length; i++) {
                String cell = row.get(i).replace("`", "");
                line.append(cell).append(" ".repeat(widths[i] - cell.length()));
            }
            lines.add(line.toString().stripTrailing());
        }
        lines.add(1, "-".repeat(Arrays.stream(widths).sum() - 2));
        return "\n....\n" + String.join("\n", lines) + "\n....\n\n";
    }

    private static String listed(List<List<String>> rows) {
        List<String> header = rows.getFirst();
        var out = new StringBuilder("\n");
        for (List<String> row : rows.subList(1, rows.size())) {
            out.append(row.getFirst().isEmpty() ? "-" : row.getFirst()).append("::\n");
            out.append(IntStream.range(1, row.size())
                    .filter(i -> !row.get(i).isEmpty())
                    .mapToObj(i -> "__" + header.get(i) + ":__ " + row.get(i))
                    .collect(Collectors.joining(" +\n", "", "\n\n")));
        }
        return out + "//-\n\n";
    }

    /** Joins words with spaces into lines that fit a terminal. */
    static String wrap(String start, List<String> words, String indent) {
        var out = new StringBuilder(start);
        String gap = "";
        for (String word : words) {
            boolean fits = out.length() - out.lastIndexOf("\n") - 1 + gap.length() + word.length() <= WIDTH;
            out.append(fits ? gap : "\n" + indent).append(word);
            gap = " ";
        }
        return out.toString();
    }
}
