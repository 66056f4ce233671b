package org.itapi.conformance.report;

import static org.itapi.conformance.report.Escape.markup;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Objects;
import org.itapi.conformance.RuleInfo;
import org.itapi.conformance.RuleResult;
import org.itapi.conformance.RuleResult.Outcome;

/** The report as one page: the verdict, the groups, each failure in full, and then every rule. */
final class HtmlReport {
    private final Report report;
    private final StringBuilder out = new StringBuilder();

    private HtmlReport(Report report) {
        this.report = report;
    }

    static String of(Report report) {
        var page = new HtmlReport(report);
        page.head();
        page.overview();
        page.failures();
        page.rules();
        return page.out.append("</main>\n</body>\n</html>\n").toString();
    }

    private void head() {
        out.append("""
                <!DOCTYPE html>
                <html lang="en">
                <head>
                <meta charset="utf-8">
                <meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
                <meta name="viewport" content="width=device-width, initial-scale=1">
                <title>%s: %s</title>
                <style>
                %s</style>
                </head>
                <body>
                <main>
                <p class="kicker">itapi conformance kit</p>
                <h1>%1$s</h1>
                """.formatted(markup(report.title()), report.totals(), style()));
    }

    private void overview() {
        int failed = report.count(Outcome.FAILED);
        Outcome overall =
                failed > 0 ? Outcome.FAILED : report.count(Outcome.PASSED) > 0 ? Outcome.PASSED : Outcome.SKIPPED;
        String verdict = switch (overall) {
            case FAILED -> failed == 1 ? "1 rule failed" : failed + " rules failed";
            case PASSED -> report.selection.isEmpty() ? "No rule failed" : "None of the chosen rules failed";
            case SKIPPED -> "Nothing was tested";
        };
        out.append("<p class=\"verdict %s\"><strong>%s</strong> <span>%s</span></p>\n<dl class=\"settings\">"
                .formatted(Report.name(overall), verdict, report.totals()));
        var facts = new LinkedHashMap<String, String>();
        facts.put("started", report.start.toString());
        facts.put("took", Report.seconds(report.duration, 1) + " s");
        facts.putAll(report.settings());
        facts.forEach((name, value) -> out.append(
                "<div><dt>%s</dt><dd>%s</dd></div>".formatted(markup(name.replace('_', ' ')), markup(value))));
        out.append("</dl>\n<nav class=\"groups\" aria-label=\"Groups\">\n");
        for (Group group : report.groups()) {
            out.append("<a href=\"#group-%s\"><b>%s</b><span class=\"bar\">"
                    .formatted(anchor(group.name()), markup(group.name())));
            var counts = new ArrayList<String>();
            for (Outcome outcome : Outcome.values()) {
                int count = group.count(outcome);
                if (count > 0) {
                    out.append("<i class=\"%s\" style=\"flex:%s\"></i>".formatted(Report.name(outcome), count));
                    counts.add("<span class=\"%s\">%s %1$s</span>".formatted(Report.name(outcome), count));
                }
            }
            out.append("</span><small>%s</small></a>\n".formatted(String.join(", ", counts)));
        }
        out.append("</nav>\n");
    }

    private void failures() {
        List<RuleResult> failures = report.with(Outcome.FAILED);
        out.append(failures.isEmpty() ? "" : "<h2>Failures</h2>\n");
        for (RuleResult failure : failures) {
            RuleInfo rule = failure.rule();
            out.append("<article id=\"failure-%s\">\n<h3>%s <small>%s</small></h3>\n%s\n"
                    .formatted(anchor(rule.id()), markup(rule.id()), rule.strength(), statement(rule)));
            if (failure.expected().isPresent() && failure.actual().isPresent()) {
                String expected = failure.expected().get();
                String actual = failure.actual().get();
                out.append("<div class=\"compare\"><div><h4>Expected</h4><pre class=\"passed\">%s</pre></div>"
                        .formatted(marked(expected, actual)));
                out.append("<div><h4>Actual</h4><pre class=\"failed\">%s</pre></div></div>\n"
                        .formatted(marked(actual, expected)));
            }
            String reason = Finding.reason(failure);
            out.append("<h4>Reason</h4><pre class=\"%s\">%s</pre>\n"
                    .formatted(reason.contains("\n") ? "dump" : "prose", markup(reason)));
            Finding.stackTrace(failure)
                    .ifPresent(trace ->
                            out.append("<details><summary>Stack trace</summary><pre class=\"dump\">%s</pre></details>\n"
                                    .formatted(markup(trace))));
            out.append("</article>\n");
        }
    }

    private void rules() {
        out.append("<h2>Rules</h2>\n<fieldset><legend>Show</legend>");
        for (Outcome outcome : Outcome.values()) {
            out.append("<label><input type=\"checkbox\" id=\"show-%s\" checked> %1$s (%s)</label>"
                    .formatted(Report.name(outcome), report.count(outcome)));
        }
        out.append("</fieldset>\n");
        for (Group group : report.groups()) {
            out.append("<section id=\"group-%s\"><h3>%s</h3>\n<table>\n"
                    .formatted(anchor(group.name()), markup(group.name())));
            group.results().forEach(this::row);
            out.append("</table></section>\n");
        }
    }

    private void row(RuleResult result) {
        String note = result.outcome() == Outcome.FAILED
                ? "<a href=\"#failure-%s\">See the failure</a>".formatted(anchor(result.id()))
                : markup(result.reason());
        out.append(
                "<tr class=\"%s\"><td class=\"outcome\"><span>%1$s</span></td><th scope=\"row\">%s <small>%s</small></th>"
                        .formatted(
                                Report.name(result.outcome()),
                                markup(result.id()),
                                result.rule().strength()));
        out.append("<td>%s%s</td></tr>\n"
                .formatted(statement(result.rule()), note.isEmpty() ? "" : "<p class=\"note\">" + note + "</p>"));
    }

    private static String statement(RuleInfo rule) {
        return "<p>%s</p><p class=\"source\">%s</p>".formatted(markup(rule.text()), markup(rule.source()));
    }

    /** Marks the words that differ, if both texts have as many: two dumps then show which bytes are wrong. */
    private static String marked(String text, String other) {
        String[] words = text.splitWithDelimiters("[\\s\\[\\],]+", -1);
        String[] others = other.splitWithDelimiters("[\\s\\[\\],]+", -1);
        var out = new StringBuilder();
        for (int i = 0; i < words.length; i++) {
            boolean differs = words.length > 1 && words.length == others.length && !words[i].equals(others[i]);
            out.append(differs ? "<mark>" + markup(words[i]) + "</mark>" : markup(words[i]));
        }
        return out.toString();
    }

    private static String anchor(String name) {
        return URLEncoder.encode(name, StandardCharsets.UTF_8).replace('%', '_');
    }

    private static String style() {
        try (InputStream in = Objects.requireNonNull(HtmlReport.class.getResourceAsStream("report.css"))) {
            return new String(in.readAllBytes(), StandardCharsets.UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
