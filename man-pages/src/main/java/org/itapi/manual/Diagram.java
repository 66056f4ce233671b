package org.itapi.manual;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.itapi.cm.StateTable;
import org.itapi.cm.Transition;

/** Draws a state table, as text and as SVG. Rows that change nothing and do nothing are left out. */
final class Diagram {
    private static final int BOX = 170;
    private static final int ROW = 22;
    private static final int GAP = 40;
    private static final int LETTER = 7;

    private final StateTable<?, ?, ?> table;
    private final List<Row> rows = new ArrayList<>();
    private final List<String> states;

    private record Row(String from, String on, String to, String action) {}

    Diagram(StateTable<?, ?, ?> table) {
        this.table = table;
        states = table.rows().stream().map(row -> row.from().name()).distinct().toList();
        for (Transition<?, ?, ?> each : table.rows()) {
            var row = new Row(
                    each.from().name(),
                    each.on().name(),
                    each.to().name(),
                    each.action().name());
            if (!row.from.equals(row.to) || !Set.of("NONE", "REFUSE").contains(row.action)) {
                rows.add(row);
            }
        }
    }

    String fileName() {
        return table.name().toLowerCase(Locale.ROOT).replace(' ', '-') + ".svg";
    }

    String text() {
        var out = new StringBuilder();
        for (String state : states) {
            out.append(state).append('\n');
            var outcomes = new LinkedHashMap<String, List<String>>();
            rows.stream()
                    .filter(row -> row.from.equals(state))
                    .forEach(row -> outcomes.computeIfAbsent(
                                    "--> " + (row.to.equals(state) ? "(stays)" : row.to)
                                            + (row.action.equals("NONE") ? "" : " / " + row.action),
                                    _ -> new ArrayList<>())
                            .add(row.on));
            outcomes.forEach((outcome, events) -> {
                var words = new ArrayList<>(List.of(String.join(", ", events).split(" ", -1)));
                words.add(outcome);
                out.append(Format.wrap("  +-- ", words, "  |     ")).append('\n');
            });
        }
        return out.toString();
    }

    /** States stand in a column. A step to the next goes straight down; all other steps to a state share its lane. */
    String svg() {
        List<String> lanes = states.stream()
                .filter(to -> states.stream().anyMatch(from -> jumps(from).contains(to)))
                .toList();
        int firstLane = BOX
                + 40
                + LETTER
                        * rows.stream()
                                .mapToInt(row -> events(row.from, row.to).length())
                                .max()
                                .orElse(0);
        var out = new StringBuilder();
        var joints = new TreeMap<Integer, TreeSet<Integer>>();
        int top = 4;
        for (String state : states) {
            int y = top + ROW - 4;
            if (lanes.contains(state)) {
                int x = firstLane + 20 * lanes.indexOf(state);
                out.append("<path class='to' d='M%s %sH%s'/>\n".formatted(x, y, BOX + 4));
                joints.computeIfAbsent(x, _ -> new TreeSet<>()).add(y);
                y += ROW;
            }
            for (String to : jumps(state)) {
                int x = firstLane + 20 * lanes.indexOf(to);
                out.append("<path d='M%s %sH%s'/><circle cx='%s' cy='%s' r='3'/>".formatted(BOX + 2, y, x, x, y));
                out.append(label(BOX + 16, y - 4, events(state, to)));
                joints.computeIfAbsent(x, _ -> new TreeSet<>()).add(y);
                y += ROW;
            }
            int height = Math.max(36, y - top - 8);
            out.append("<rect x='2' y='%s' width='%s' height='%s' rx='8'/>".formatted(top, BOX, height));
            out.append("<text class='state' x='%s' y='%s'>%s</text>\n".formatted(BOX / 2, top + height / 2 + 4, state));
            top += height + GAP;
            String down = events(state, next(state));
            if (!down.isEmpty()) {
                out.append("<path class='to' d='M40 %sV%s'/>".formatted(top - GAP, top - 2))
                        .append(label(50, top - GAP / 2 + 2, down));
            }
        }
        joints.forEach((x, ys) -> out.append("<path d='M%s %sV%s'/>\n".formatted(x, ys.first(), ys.last())));
        return """
                <svg xmlns='http://www.w3.org/2000/svg' width='%1$s' height='%2$s' viewBox='0 0 %1$s %2$s'>
                <style>text{font:11px monospace}.state{font-weight:bold;font-size:13px;text-anchor:middle}
                path{fill:none;stroke:#345}.to{marker-end:url(#tip)}rect{fill:#e6eef7;stroke:#345}circle{fill:#345}</style>
                <marker id='tip' markerWidth='10' markerHeight='8' refX='9' refY='4' orient='auto'>
                <polygon points='0,0 10,4 0,8' fill='#345'/></marker>
                %3$s</svg>
                """.formatted(firstLane + 20 * lanes.size(), top - GAP + 4, out);
    }

    private static String label(int x, int y, String text) {
        return "<text x='%s' y='%s'>%s</text>\n".formatted(x, y, text);
    }

    private String next(String state) {
        int index = states.indexOf(state) + 1;
        return index < states.size() ? states.get(index) : "";
    }

    private List<String> jumps(String from) {
        return states.stream()
                .filter(to -> !to.equals(from)
                        && !to.equals(next(from))
                        && !events(from, to).isEmpty())
                .toList();
    }

    private String events(String from, String to) {
        return rows.stream()
                .filter(row -> row.from.equals(from) && row.to.equals(to))
                .map(Row::on)
                .collect(Collectors.joining(", "));
    }
}
