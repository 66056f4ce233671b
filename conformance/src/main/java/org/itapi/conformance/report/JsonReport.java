package org.itapi.conformance.report;

import java.util.List;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.itapi.conformance.RuleResult;
import org.itapi.conformance.RuleResult.Outcome;

/** The report for programs. */
final class JsonReport {
    private JsonReport() {}

    static String of(Report report) {
        var settings = new Members();
        report.settings().forEach(settings::text);
        return new Members()
                .text("adapter", report.target.adapter())
                .text("suite", Report.name(report.suite))
                .raw("settings", settings)
                .text("started", report.start.toString())
                .raw("seconds", Report.seconds(report.duration, 3))
                .counts(report.results)
                .list(
                        "groups",
                        report.groups().stream()
                                .map(group ->
                                        new Members().text("name", group.name()).counts(group.results())))
                .list("results", report.results.stream().map(JsonReport::result))
                .toString();
    }

    private static Members result(RuleResult result) {
        var members = new Members()
                .text("id", result.id())
                .text("outcome", Report.name(result.outcome()))
                .text("reason", result.reason())
                .text("group", result.rule().group())
                .text("strength", Report.name(result.rule().strength()))
                .text("source", result.rule().source())
                .text("text", result.rule().text())
                .raw("seconds", Report.seconds(result.duration(), 3));
        result.expected().ifPresent(value -> members.text("expected", value));
        result.actual().ifPresent(value -> members.text("actual", value));
        return members;
    }

    private static final class Members {
        private final StringJoiner members = new StringJoiner(",", "{", "}");

        Members raw(String name, Object json) {
            members.add(Escape.json(name) + ":" + json);
            return this;
        }

        Members text(String name, String value) {
            return raw(name, Escape.json(value));
        }

        Members list(String name, Stream<Members> items) {
            return raw(name, items.map(Members::toString).collect(Collectors.joining(",", "[", "]")));
        }

        Members counts(List<RuleResult> results) {
            for (Outcome outcome : Outcome.values()) {
                raw(Report.name(outcome), Group.count(results, outcome));
            }
            return this;
        }

        @Override
        public String toString() {
            return members.toString();
        }
    }
}
