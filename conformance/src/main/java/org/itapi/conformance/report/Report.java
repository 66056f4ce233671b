package org.itapi.conformance.report;

import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.itapi.conformance.RuleResult;
import org.itapi.conformance.RuleResult.Outcome;
import org.itapi.conformance.Suite;
import org.itapi.conformance.Target;

/**
 * The results of one run, in four formats. Immutable.
 *
 * <p>What a provider or a peer said stays text in each: it cannot become markup, steer a terminal or pass for a line
 * of the report.
 */
public final class Report {
    final Target target;
    final Suite suite;
    final List<RuleResult> results;
    final Instant start;
    final Duration duration;
    /** The filter as the user gave it, so that part of a suite is not taken for the whole. */
    final List<String> selection;

    private Report(
            Target target,
            Suite suite,
            List<RuleResult> results,
            Instant start,
            Duration duration,
            List<String> selection) {
        this.target = target;
        this.suite = suite;
        this.results = List.copyOf(results);
        this.start = start.truncatedTo(ChronoUnit.SECONDS);
        this.duration = duration;
        this.selection = List.copyOf(selection);
    }

    /** Reports a run of a whole suite. The results keep their order. */
    public static Report of(Target target, Suite suite, List<RuleResult> results, Instant start, Duration duration) {
        return new Report(target, suite, results, start, duration, List.of());
    }

    /** Records that only these rules or groups were asked for. */
    public Report withSelection(List<String> names) {
        return new Report(target, suite, results, start, duration, names);
    }

    /** Returns how many rules ended in this way. */
    public int count(Outcome outcome) {
        return Group.count(results, outcome);
    }

    /** Returns one line for a progress display, with the verdict, the ID and the start of any reason. */
    public static String line(RuleResult result) {
        return TextReport.line(result);
    }

    /** Returns the skips, the failures in full and the totals of each group, for a terminal. */
    public String text() {
        return TextReport.of(this);
    }

    /**
     * Returns one JSON object on one line, in ASCII. It has the counts {@code passed}, {@code failed} and {@code
     * skipped}, and {@code results}, whose entries have {@code id}, {@code outcome} and {@code reason}, among others.
     */
    public String json() {
        return JsonReport.of(this);
    }

    /** Returns the XML that CI servers read, with a test suite for each group. Write it as UTF-8. */
    public String junitXml() {
        return JunitReport.of(this);
    }

    /** Returns a page that runs no script and loads nothing. Write it as UTF-8. */
    public String html() {
        return HtmlReport.of(this);
    }

    List<Group> groups() {
        return Group.of(results);
    }

    List<RuleResult> with(Outcome outcome) {
        return results.stream().filter(result -> result.outcome() == outcome).toList();
    }

    String title() {
        return "%s suite on %s".formatted(suite == Suite.API ? "API" : "Wire", target.adapter());
    }

    String totals() {
        return "%d passed, %d failed, %d skipped"
                .formatted(count(Outcome.PASSED), count(Outcome.FAILED), count(Outcome.SKIPPED));
    }

    /** Returns what someone needs to repeat the run. */
    Map<String, String> settings() {
        var settings = new LinkedHashMap<String, String>();
        settings.put("address", target.address().getHostAddress());
        settings.put("memory", name(target.memory()));
        settings.put("timeout_scale", Double.toString(target.timeoutScale()));
        target.options().iwarp().ifPresent(iwarp -> {
            settings.put("revision", name(iwarp.revision()));
            settings.put("crc", Boolean.toString(iwarp.crc()));
            settings.put("markers", Boolean.toString(iwarp.markers()));
            settings.put(
                    "rtr", iwarp.readyToReceive().stream().map(Report::name).collect(Collectors.joining(",")));
            settings.put("segment_size", Integer.toString(iwarp.segmentSize()));
        });
        target.options().tls().ifPresent(_ -> settings.put("tls", "true"));
        new TreeMap<>(target.options().settings()).forEach((name, value) -> settings.put("setting." + name, value));
        if (!selection.isEmpty()) {
            settings.put("rules", String.join(",", selection));
        }
        return settings;
    }

    static String name(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT);
    }

    static String seconds(Duration time, int decimals) {
        return String.format(Locale.ROOT, "%." + decimals + "f", time.toNanos() / 1e9);
    }
}
