package org.itapi.bench;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Joins the results of some rows with those that a document has for the others. */
final class Refresh {
    private static final Pattern MARK = Pattern.compile(" \\[(\\d+)]$");
    private static final int TITLE = 1;

    private Refresh() {}

    /**
     * Returns the fresh results with the old ones of every other row. An old row that was measured under other conditions
     * gets a numbered note that gives them.
     *
     * @param ids every row there is, in order
     */
    static Results merge(Results old, Results fresh, List<String> ids) {
        Set<String> measured = fresh.rows().stream().map(Refresh::id).collect(Collectors.toSet());
        List<String> keep = ids.stream().filter(id -> !measured.contains(id)).toList();
        var notes = new ArrayList<String>();
        List<List<String>> kept = old.rows().stream()
                .filter(row -> keep.contains(id(row)))
                .map(row -> renumbered(row, old, fresh.conditions(), notes))
                .toList();
        var images = new LinkedHashMap<String, String>();
        Stream.concat(old.images().stream(), fresh.images().stream())
                .forEach(image -> images.put(image.substring(image.lastIndexOf('(')), image));
        // A skip names no row, so it stays while a row that was kept lacks a figure.
        boolean gaps = kept.stream().anyMatch(row -> row.contains("skipped") || row.contains("not measured"));
        Stream<String> problems = old.problems().stream()
                .filter(line -> line.contains(" in `")
                        ? keep.stream().anyMatch(id -> line.contains(" in `" + id + "`"))
                        : gaps);
        return new Results(
                fresh.conditions(),
                notes,
                joined(kept, fresh.rows(), keep, ids),
                List.copyOf(images.values()),
                joined(old.echoes(), fresh.echoes(), keep, ids),
                joined(old.others(), fresh.others(), keep, ids),
                Stream.concat(problems, fresh.problems().stream()).distinct().toList());
    }

    private static List<String> renumbered(List<String> row, Results old, String now, List<String> notes) {
        Matcher mark = MARK.matcher(row.get(TITLE));
        String conditions = mark.find() ? old.notes().get(Integer.parseInt(mark.group(1)) - 1) : old.conditions();
        if (!conditions.equals(now) && !notes.contains(conditions)) {
            notes.add(conditions);
        }
        var cells = new ArrayList<>(row);
        cells.set(
                TITLE,
                mark.replaceFirst("") + (conditions.equals(now) ? "" : " [" + (notes.indexOf(conditions) + 1) + "]"));
        return cells;
    }

    private static List<List<String>> joined(
            List<List<String>> old, List<List<String>> fresh, List<String> keep, List<String> ids) {
        return Stream.concat(old.stream().filter(row -> keep.contains(id(row))), fresh.stream())
                .sorted(Comparator.comparingInt(row -> ids.indexOf(id(row))))
                .toList();
    }

    private static String id(List<String> row) {
        return row.getFirst().replace("`", "");
    }
}
