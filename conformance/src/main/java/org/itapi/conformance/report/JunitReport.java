package org.itapi.conformance.report;

import static org.itapi.conformance.report.Escape.markup;

import java.time.Duration;
import java.util.List;
import org.itapi.conformance.RuleResult;
import org.itapi.conformance.RuleResult.Outcome;

/** The report for CI servers, in the XML of Ant's JUnit task. */
final class JunitReport {
    private JunitReport() {}

    static String of(Report report) {
        var out = new StringBuilder("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
        out.append("<testsuites name=\"%s\" %s>\n"
                .formatted(markup(report.title()), counts(report.results, report.duration)));
        for (Group group : report.groups()) {
            String name = markup(report.target.adapter() + "." + group.name());
            Duration time = group.results().stream().map(RuleResult::duration).reduce(Duration.ZERO, Duration::plus);
            out.append("  <testsuite name=\"%s\" %s>\n".formatted(name, counts(group.results(), time)));
            group.results().forEach(result -> out.append(testCase(name, result)));
            out.append("  </testsuite>\n");
        }
        return out.append("</testsuites>\n").toString();
    }

    private static String counts(List<RuleResult> results, Duration time) {
        return "tests=\"%s\" failures=\"%s\" errors=\"0\" skipped=\"%s\" time=\"%s\""
                .formatted(
                        results.size(),
                        Group.count(results, Outcome.FAILED),
                        Group.count(results, Outcome.SKIPPED),
                        Report.seconds(time, 3));
    }

    private static String testCase(String suite, RuleResult result) {
        String reason = markup(result.reason());
        String body = switch (result.outcome()) {
            case PASSED -> reason.isEmpty() ? "" : "<system-out>%s</system-out>".formatted(reason);
            case SKIPPED -> "<skipped message=\"%s\"/>".formatted(reason);
            case FAILED ->
                "<failure message=\"%s\" type=\"%s\">%s</failure>"
                        .formatted(
                                reason,
                                result.rule().strength(),
                                markup(TextReport.failure(result) + "\n"
                                        + Finding.stackTrace(result).orElse("")));
        };
        return "    <testcase classname=\"%s\" name=\"%s\" time=\"%s\">%s</testcase>\n"
                .formatted(suite, markup(result.id()), Report.seconds(result.duration(), 3), body);
    }
}
