package org.itapi.tools.status;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;

/** An adapter's status for people: the totals, and then a table of the endpoints that matter most. */
final class StatusText {
    private static final int WIDTH = 110;
    private static final int INDENT = 13;

    private final StringBuilder out = new StringBuilder();

    /** Most endpoints have the same terms, so the table only numbers them. */
    private final List<List<String>> terms = new ArrayList<>();

    private final int mostOthers;

    private StatusText(int mostOthers) {
        this.mostOthers = mostOthers;
    }

    /** @param mostOthers how many dispatchers, regions and failures to list */
    static String of(Item adapter, int mostOthers) {
        var text = new StatusText(mostOthers);
        text.summary(adapter);
        text.endpoints(adapter);
        text.others(adapter);
        return text.out.toString();
    }

    private void summary(Item adapter) {
        out.append(adapter.text("name")).append('\n');
        line("settings", adapter.item("settings").pairs());
        line("listening", adapter.texts("listeners"));
        List<String> states = adapter.item("endpoint_states").pairs();
        line("endpoints", states.isEmpty() ? List.of("none") : states);
        line("waiting", adapter.item("waits").pairs());
        Item rates = adapter.item("rates");
        line(
                "rates",
                List.of("sends %s/s, %s/s; receives %s/s, %s/s"
                        .formatted(
                                count(rates.number("operations")), bytes(rates.number("bytes")),
                                count(rates.number("receives")), bytes(rates.number("received_bytes")))));
        line("counters", adapter.item("counters").pairs());
    }

    private void endpoints(Item adapter) {
        List<Item> endpoints = adapter.items("endpoints");
        table(
                List.of(
                        "ENDPOINT",
                        "STATE",
                        "LOCAL",
                        "PEER",
                        "SENDS",
                        "RECEIVES",
                        "OUT/S",
                        "IN/S",
                        "OLDEST",
                        "DISPATCHER",
                        "TERMS"),
                endpoints.stream().map(this::endpoint).toList(),
                endpoints.stream().map(StatusText::why).toList());
        more(adapter.number("matching_endpoints") - endpoints.size(), "see --limit and --peer");
        IntStream.range(0, terms.size()).forEach(i -> line("terms " + (i + 1), terms.get(i)));
    }

    private List<String> endpoint(Item endpoint) {
        List<String> negotiated = endpoint.item("negotiated").pairs();
        if (!negotiated.isEmpty() && !terms.contains(negotiated)) {
            terms.add(negotiated);
        }
        Item rates = endpoint.item("rates");
        return List.of(
                endpoint.text("id"),
                endpoint.text("state"),
                endpoint.text("local"),
                endpoint.text("peer"),
                endpoint.text("sends") + "/" + endpoint.text("send_depth"),
                endpoint.text("receives") + "/" + endpoint.text("receive_depth"),
                rate(rates.number("operations"), rates.number("bytes")),
                rate(rates.number("receives"), rates.number("received_bytes")),
                endpoint.number("sends") == 0 ? "" : age(endpoint.number("oldest_ms")),
                endpoint.text("dispatcher"),
                negotiated.isEmpty() ? "" : Integer.toString(terms.indexOf(negotiated) + 1));
    }

    private static String why(Item endpoint) {
        List<String> waits = endpoint.texts("waits");
        return waits.isEmpty() ? endpoint.text("why") : String.join(", ", waits) + ": " + endpoint.text("why");
    }

    private void others(Item adapter) {
        List<Item> dispatchers = first(adapter.items("dispatchers"));
        table(
                List.of("DISPATCHER", "KIND", "SIZE", "IN USE", "PENDING", "WAITED ON"),
                dispatchers.stream()
                        .map(each -> List.of(
                                each.text("id"),
                                each.text("kind"),
                                each.text("size"),
                                each.text("in_use"),
                                each.text("pending"),
                                each.text("waited_on")))
                        .toList(),
                List.of());
        more(adapter.number("dispatcher_count") - dispatchers.size(), "none fuller");
        List<Item> regions = first(adapter.items("regions"));
        table(
                List.of("REGION", "SIZE", "REMOTE ACCESS"),
                regions.stream()
                        .map(each -> List.of(
                                each.text("id"), bytes(each.number("bytes")), String.join(" ", each.texts("access"))))
                        .toList(),
                List.of());
        more(adapter.number("region_count") - regions.size(), bytes(adapter.number("registered_bytes")) + " in all");
        List<Item> failures = first(adapter.items("recent_failures"));
        table(
                List.of("FAILED AT", "LOCAL", "PEER", "STATUS"),
                failures.stream()
                        .map(each ->
                                List.of(each.text("time"), each.text("local"), each.text("peer"), each.text("status")))
                        .toList(),
                failures.stream().map(each -> each.text("message")).toList());
    }

    private List<Item> first(List<Item> items) {
        return items.stream().limit(mostOthers).toList();
    }

    private void line(String label, List<String> words) {
        var line = new StringBuilder("  %-11s".formatted(label));
        for (String word : words) {
            if (line.length() > INDENT && line.length() + word.length() >= WIDTH) {
                out.append(line).append('\n');
                line = new StringBuilder(" ".repeat(INDENT));
            }
            line.append(' ').append(word);
        }
        if (!words.isEmpty()) {
            out.append(line).append('\n');
        }
    }

    private void more(long unlisted, String remark) {
        if (unlisted > 0) {
            out.append(String.format(Locale.ROOT, "  and %,d more; %s\n", unlisted, remark));
        }
    }

    /** Prints aligned rows, each with its note below it if it has one. */
    private void table(List<String> titles, List<List<String>> rows, List<String> notes) {
        if (rows.isEmpty()) {
            return;
        }
        int[] widths = titles.stream().mapToInt(String::length).toArray();
        rows.forEach(row -> IntStream.range(0, widths.length)
                .forEach(i -> widths[i] = Math.max(widths[i], row.get(i).length())));
        out.append('\n');
        row(titles, widths);
        for (int i = 0; i < rows.size(); i++) {
            row(rows.get(i), widths);
            if (i < notes.size() && !notes.get(i).isEmpty()) {
                out.append("      ").append(notes.get(i)).append('\n');
            }
        }
    }

    private void row(List<String> cells, int[] widths) {
        var line = new StringBuilder();
        for (int i = 0; i < widths.length; i++) {
            String cell = cells.get(i).isEmpty() ? "-" : cells.get(i);
            line.append("  ").append(cell).repeat(' ', widths[i] - cell.length());
        }
        out.append(line.toString().stripTrailing()).append('\n');
    }

    private static String rate(long operations, long bytes) {
        return operations == 0 ? "0" : count(operations) + " (" + bytes(bytes) + ")";
    }

    private static String count(long value) {
        return scaled(value, 1000, List.of("", "k", "M", "G"));
    }

    private static String bytes(long value) {
        return scaled(value, 1024, List.of("B", "KiB", "MiB", "GiB", "TiB"));
    }

    private static String age(long millis) {
        return millis < 1000 ? millis + "ms" : scaled(millis / 1000, 60, List.of("s", "min", "h"));
    }

    private static String scaled(long value, int step, List<String> units) {
        double amount = (double) value;
        int unit = 0;
        for (; amount >= step && unit < units.size() - 1; unit++) {
            amount /= step;
        }
        return String.format(Locale.ROOT, unit == 0 ? "%.0f%s" : "%.1f%s", amount, units.get(unit));
    }
}
