package org.itapi.bench;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.itapi.tools.support.Text;

/** A figure against message size or connections, on logarithmic axes, as SVG. Every second line is a rival's. */
record Plot(String name, String title, Metric metric, Across across, List<Line> lines) {
    private static final int WIDTH = 720;
    private static final int HEIGHT = 400;
    private static final int LEFT = 70;
    private static final int RIGHT = 530;
    private static final int TOP = 45;
    private static final int BOTTOM = 345;
    private static final List<String> COLOURS = List.of("#0072b2", "#d55e00");

    /** What the horizontal axis counts. */
    enum Across {
        SIZE("Message size"),
        CONNECTIONS("Connections");

        final String label;

        Across(String label) {
            this.label = label;
        }
    }

    /** The best of some probes, at one size or number of connections. */
    record Point(int size, List<Probe> probes) {}

    record Line(String label, List<Point> points) {}

    /** Maps a range of logarithms onto a range of pixels. */
    private record Axis(double least, double most, int from, int to) {
        double at(double value) {
            return from + (to - from) * (Math.log10(value) - least) / (most - least);
        }
    }

    String id() {
        return "plot-" + name;
    }

    String caption() {
        return title + " against " + across.label.toLowerCase(Locale.ROOT);
    }

    Stream<Probe> probes() {
        return points().flatMap(point -> point.probes.stream());
    }

    String svg() {
        List<Integer> sizes = points().map(Point::size).distinct().sorted().toList();
        var logs = points().flatMap(point -> value(point).stream())
                .mapToDouble(Math::log10)
                .summaryStatistics();
        int lowest = logs.getCount() == 0 ? 0 : (int) Math.floor(logs.getMin());
        int highest = logs.getCount() == 0 ? 1 : (int) Math.floor(logs.getMax()) + 1;
        var x = new Axis(Math.log10(sizes.getFirst()), Math.log10(sizes.getLast()), LEFT, RIGHT);
        var y = new Axis(lowest, highest, BOTTOM, TOP);

        var svg = new ArrayList<String>();
        svg.add(("<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" font-family=\"sans-serif\""
                        + " font-size=\"13\">")
                .formatted(WIDTH, HEIGHT));
        svg.add("<rect width=\"100%\" height=\"100%\" fill=\"white\"/>");
        String better = metric.lowerIsBetter ? "lower" : "higher";
        svg.add(text(LEFT, TOP - 20, "start", "%s, in %s (%s is better)".formatted(title, metric.unit, better)));
        svg.add(text((LEFT + RIGHT) / 2.0, BOTTOM + 42, "middle", across.label));
        for (int power = lowest; power <= highest; power++) {
            double at = y.at(Math.pow(10, power));
            svg.add(polyline(xy(LEFT, at) + " " + xy(RIGHT, at), "stroke=\"#ddd\""));
            svg.add(text(LEFT - 8, at + 4, "end", Spread.digits(Math.pow(10, power))));
        }
        for (int size : sizes) {
            svg.add(polyline(xy(x.at(size), TOP) + " " + xy(x.at(size), BOTTOM), "stroke=\"#ddd\""));
            svg.add(text(
                    x.at(size),
                    BOTTOM + 20,
                    "middle",
                    across == Across.SIZE ? Text.bytes(size) : Integer.toString(size)));
        }
        for (int i = 0; i < lines.size(); i++) {
            String style = "stroke=\"%s\" stroke-width=\"2\"%s"
                    .formatted(COLOURS.get(i / 2 % COLOURS.size()), i % 2 == 0 ? "" : " stroke-dasharray=\"5 4\"");
            String points = lines.get(i).points.stream()
                    .flatMap(point -> value(point).map(v -> xy(x.at(point.size), y.at(v))).stream())
                    .collect(Collectors.joining(" "));
            int legend = TOP + 10 + 22 * i;
            svg.add(polyline(points, style));
            svg.add(polyline(xy(RIGHT + 14, legend) + " " + xy(RIGHT + 38, legend), style));
            svg.add(text(RIGHT + 44, legend + 4, "start", lines.get(i).label));
        }
        svg.add("</svg>\n");
        return String.join("\n", svg);
    }

    private Stream<Point> points() {
        return lines.stream().flatMap(line -> line.points.stream());
    }

    private Optional<Double> value(Point point) {
        return metric.best(point.probes)
                .flatMap(best -> best.figure(metric))
                .map(Spread::median)
                .filter(v -> v > 0);
    }

    private static String polyline(String points, String style) {
        return "<polyline points=\"%s\" fill=\"none\" %s/>".formatted(points, style);
    }

    private static String text(double x, double y, String anchor, String text) {
        return String.format(
                Locale.ROOT, "<text x=\"%.1f\" y=\"%.1f\" text-anchor=\"%s\">%s</text>", x, y, anchor, text);
    }

    private static String xy(double x, double y) {
        return String.format(Locale.ROOT, "%.1f,%.1f", x, y);
    }
}
