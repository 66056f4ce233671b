package org.itapi.conformance.report;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.itapi.conformance.RuleInfo;
import org.itapi.conformance.RuleResult;
import org.itapi.conformance.RuleResult.Outcome;

/** The report for a terminal. Foreign text never starts a line. */
final class TextReport {
    private static final int REASON_IN_A_LINE = 100;

    private TextReport() {}

    static String of(Report report) {
        var out = new StringBuilder();
        Map<String, List<String>> skips = new LinkedHashMap<>();
        report.with(Outcome.SKIPPED)
                .forEach(skip -> skips.computeIfAbsent(skip.reason(), _ -> new ArrayList<>())
                        .add(skip.id()));
        skips.forEach((reason, ids) ->
                out.append("Skipped: %s\n  %s\n".formatted(Escape.line(reason), Escape.line(String.join(" ", ids)))));
        out.append(skips.isEmpty() ? "" : "\n");
        report.with(Outcome.FAILED)
                .forEach(failed -> out.append(failure(failed)).append('\n'));

        String row = "%-12s %7s %7s %7s\n";
        out.append(row.formatted("Group", "Passed", "Failed", "Skipped"));
        for (Group group : report.groups()) {
            out.append(row.formatted(
                    Escape.line(group.name()),
                    group.count(Outcome.PASSED),
                    group.count(Outcome.FAILED),
                    group.count(Outcome.SKIPPED)));
        }
        String part = report.selection.isEmpty() ? "" : ", only " + String.join(", ", report.selection);
        return out
                + "\n%s: %s in %s s.\n"
                        .formatted(
                                Escape.line(report.title() + part),
                                report.totals(),
                                Report.seconds(report.duration, 1));
    }

    static String line(RuleResult result) {
        String reason = result.outcome() == Outcome.PASSED
                ? ""
                : result.reason().lines().findFirst().orElse("");
        if (reason.length() > REASON_IN_A_LINE) {
            reason = reason.substring(0, REASON_IN_A_LINE) + "...";
        }
        String verdict = result.outcome() == Outcome.FAILED ? "FAILED" : Report.name(result.outcome());
        return Escape.line("%-7s %s%s".formatted(verdict, result.id(), reason.isEmpty() ? "" : ": " + reason));
    }

    static String failure(RuleResult result) {
        RuleInfo rule = result.rule();
        return "FAILED %s (%s)\n".formatted(Escape.line(rule.id()), rule.strength())
                + field("Rule", rule.text())
                + field("Source", rule.source())
                + result.expected().map(value -> field("Expected", value)).orElse("")
                + result.actual().map(value -> field("Actual", value)).orElse("")
                + field("Reason", Finding.reason(result));
    }

    private static String field(String label, String text) {
        return "  %-9s %s\n".formatted(label + ":", String.join("\n" + " ".repeat(12), Escape.lines(text)));
    }
}
