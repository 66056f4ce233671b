package org.itapi.bench;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import javax.xml.parsers.DocumentBuilderFactory;
import org.itapi.tools.support.CommandFailure;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.w3c.dom.Element;

class ReportTest {
    private static Probe probe(String name, Metric metric, Double... values) {
        var probe = new Probe(
                name,
                () -> Stream.of(values)
                        .map(v -> Map.of(metric.field, v / metric.scale))
                        .toList());
        probe.sampleUpTo(1);
        return probe;
    }

    private static String report(Row row) {
        return Report.of("", List.of(row), List.of()).markdown().replaceAll(" +", " ");
    }

    @Test
    void latencyIsComparedWithTheLowestMedian() {
        Row row = new Row("lat", "Latency", Metric.P50, probe("itapi", Metric.P50, 9.0, 2.0, 3.0))
                .against(List.of(probe("slow", Metric.P50, 1.0, 6.0, 7.0), probe("fast", Metric.P50, 2.0)))
                .target(1.0);

        assertTrue(report(row).contains("| 3 (2–9) | 2 (2–2), fast | 1.5 | ≤ 1 | **no** |"), report(row));
        assertTrue(report(row).contains("| `lat` | slow | µs | 6 (1–7) |"), report(row));
    }

    @Test
    void bandwidthIsComparedWithTheHighestMedian() {
        Row row = new Row("bw", "Bandwidth", Metric.BANDWIDTH, probe("itapi", Metric.BANDWIDTH, 12.0))
                .against(List.of(probe("slow", Metric.BANDWIDTH, 4.0), probe("fast", Metric.BANDWIDTH, 8.0)))
                .target(1.2);

        assertTrue(report(row).contains("8 (8–8), fast | 1.5 | ≥ 1.2 | yes |"), report(row));
    }

    @Test
    void oneGoodRunKeepsAReferenceOnTheShortlist() {
        Probe steady = probe("steady", Metric.P50, 2.0, 2.0);
        Probe disturbed = probe("disturbed", Metric.P50, 1.0, 90.0);
        Row row = new Row("lat", "Latency", Metric.P50, probe("itapi", Metric.P50, 1.0))
                .against(List.of(probe("slow", Metric.P50, 3.0, 3.0), steady, disturbed));

        assertEquals(List.of(steady, disturbed), row.shortlisted().references());
    }

    @Test
    void aTargetWithoutItsReferenceIsNotMet() {
        var missing = new Probe("UCX", () -> {
            throw new Skipped("it is not installed");
        });
        missing.sampleUpTo(1);
        Row row = new Row("lat", "Latency", Metric.P50, probe("itapi", Metric.P50, 0.5))
                .against(missing)
                .target(1.0);

        assertTrue(report(row).contains("| ≤ 1 | not measured |"), report(row));
        assertTrue(report(row).contains("- UCX was skipped: it is not installed"), report(row));
    }

    @Test
    void aReferenceThatMovedNothingIsNotBeaten() {
        Row row = new Row("bw", "Bandwidth", Metric.BANDWIDTH, probe("itapi", Metric.BANDWIDTH, 12.0))
                .against(probe("stuck", Metric.BANDWIDTH, 0.0))
                .target(1.5);

        assertTrue(report(row).contains("| ≥ 1.5 | not measured |"), report(row));
    }

    @Test
    void ucxColumnsAreTheMedianAndTheOverallFigures() {
        String output = """
                iterations,50.0_percentile_lat,avg_lat,overall_lat,avg_bw,overall_bw,avg_mr,overall_mr
                 200,0.175,0.180,0.185,41.00,41.29,5412000,5412005
                """;

        assertEquals(
                Map.of("p50_us", 0.175, "mib_per_s", 41.29, "messages_per_s", 5412005.0), OtherProbes.parseUcx(output));
        assertThrows(CommandFailure.class, () -> OtherProbes.parseUcx("UCX ERROR no transport"));
    }

    @Test
    void resultsReplaceOnlyTheirPartOfTheManual() throws IOException {
        String page = Files.readString(Path.of("../docs/performance.md"));

        String spliced = Report.splice(page, results("Here.", "lat", 2), List.of("lat"));

        assertTrue(spliced.startsWith(page.substring(0, page.indexOf(Report.BEGIN)) + Report.BEGIN + "\nHere.\n"));
        assertTrue(spliced.endsWith(page.substring(page.indexOf(Report.END))));
        assertThrows(CommandFailure.class, () -> Report.splice("no markers", results("", "lat", 2), List.of()));
    }

    @Test
    void theManualsResultsSurviveBeingRead() throws IOException {
        String page = Files.readString(Path.of("../docs/performance.md"));
        String results =
                page.substring(page.indexOf(Report.BEGIN) + Report.BEGIN.length() + 1, page.indexOf(Report.END));

        assertEquals(results, Results.parse(results).markdown());
    }

    @Test
    void aRefreshKeepsTheOtherRowsWithTheirOwnConditions() {
        List<String> ids = List.of("a", "b", "c");
        Results all = results("First.", "c", 1);
        for (Results fresh :
                List.of(results("First.", "a", 2), results("Second.", "b", 3), results("Third.", "a", 4))) {
            all = Results.parse(Refresh.merge(all, fresh, ids).markdown());
        }

        assertEquals("Third.", all.conditions());
        assertEquals(List.of("Second.", "First."), all.notes());
        assertEquals(
                List.of("`a` Test 4 (4–4)", "`b` Test [1] 3 (3–3)", "`c` Test [2] 1 (1–1)"),
                all.rows().stream()
                        .map(row -> row.get(0) + " " + row.get(1) + " " + row.get(3))
                        .toList());
        assertEquals(
                List.of("4 (4–4)", "3 (3–3)", "1 (1–1)"),
                all.others().stream().map(List::getLast).toList());
    }

    @Test
    void onlyAResumedRunKeepsEarlierSamples(@TempDir Path folder) throws IOException {
        Path file = folder.resolve("samples.txt");

        assertEquals(new Spread(1, 1, 1), journalled(file, false, 1, 1));
        assertEquals(new Spread(1, 1, 1), journalled(file, true, 1, 9));
        assertEquals(new Spread(2, 1, 3), journalled(file, true, 2, 3));
        assertEquals(new Spread(5, 5, 5), journalled(file, false, 1, 5));
        assertEquals(new Spread(5, 5, 5), journalled(file, true, 1, 9));
    }

    private static Spread journalled(Path file, boolean resume, int samples, double value) throws IOException {
        Probe probe = new Journal(file, resume).probe("key", "itapi", () -> List.of(Map.of(Metric.P50.field, value)));
        probe.sampleUpTo(samples);
        return probe.figure(Metric.P50).orElseThrow();
    }

    @Test
    void releasedToolsReplaceOursOnTheClassPath() {
        assertEquals(
                List.of("java", "-cp", "old.jar:lib/it-api-2.jar", "Main"),
                new ReleasedTools("old", Path.of("old.jar"))
                        .inPlaceOfOurs(List.of("java", "-cp", "lib/it-api-2.jar:lib/tools-2.jar", "Main")));
    }

    private static Results results(String conditions, String id, double value) {
        Row row = new Row(id, "Test", Metric.P50, probe("itapi", Metric.P50, value))
                .beside(probe("other", Metric.P50, value));
        return Report.of(conditions, List.of(row), List.of());
    }

    @Test
    void plotsHaveLogarithmicAxes() throws Exception {
        List<Plot.Point> points = Stream.of(8, 64, 512)
                .map(size -> new Plot.Point(
                        size, List.of(probe("itapi", Metric.P50, Math.pow(10, Math.log(size / 8.0) / Math.log(8))))))
                .toList();
        String svg = new Plot(
                        "latency", "Latency", Metric.P50, Plot.Across.SIZE, List.of(new Plot.Line("itapi", points)))
                .svg();

        var lines = DocumentBuilderFactory.newInstance()
                .newDocumentBuilder()
                .parse(new ByteArrayInputStream(svg.getBytes(StandardCharsets.UTF_8)))
                .getElementsByTagName("polyline");
        assertEquals(
                "70.0,345.0 300.0,245.0 530.0,145.0",
                ((Element) lines.item(lines.getLength() - 2)).getAttribute("points"));
    }
}
