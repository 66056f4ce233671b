package org.itapi.bench;

import static org.itapi.bench.Metric.BANDWIDTH;
import static org.itapi.bench.Metric.P50;
import static org.itapi.bench.Metric.RATE;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;

/** What is measured, against what, and the targets. */
final class Rows {
    private static final int MIB = 1 << 20;
    static final List<String> ADAPTERS = List.of("shm", "iwarp");
    private static final List<Integer> PLOTTED_SIZES = List.of(8, 128, 1 << 10, 8 << 10, 128 << 10, MIB);

    /** Names for the rows that are often run together. */
    static final Map<String, String> GROUPS = Map.of(
            "data-path",
            "shm-(send-lat|send-rate|send-rate-single|write-bw|read-bw|read-lat)(-exclusive)?|verbs-post-poll",
            "server",
            ".*-(echo-.*|one-core|crowd-.*|wake-.*|bystander|takers|close-.*|idle-cpu)|iwarp-.*-bw-.*|plot-connections-.*");

    private final OwnProbes own;
    private final OtherProbes others;
    private final List<Row> rows = new ArrayList<>();

    Rows(OwnProbes own, OtherProbes others) {
        this.own = own;
        this.others = others;
    }

    List<Row> table() {
        if (rows.isEmpty()) {
            shm();
            iwarp();
            ADAPTERS.forEach(this::tailsAndWaits);
            registered();
            ADAPTERS.forEach(this::growth);
            rows.addAll(new ServerRows(own).table());
            rows.addAll(new SocketRows(own).table());
            rows.addAll(new NettyRows(own).table());
            rows.addAll(DiskRows.table(own));
            rows.addAll(TlsRows.table(own, others));
            rows.addAll(RoceRows.table(own, others));
            providers();
        }
        return List.copyOf(rows);
    }

    List<Plot> plots() {
        var plots = new ArrayList<>(new ServerRows(own).plots());
        plots.add(plot("latency", "Send latency, one way", P50, "send-lat"));
        plots.add(plot("bandwidth", "Send bandwidth", BANDWIDTH, "send-bw"));
        return plots;
    }

    private void shm() {
        rows.add(plain("send-lat", "8-byte send latency", P50, "send-lat", 8)
                .target(1.2)
                .beside(
                        others.libfabric("shm"),
                        others.jucx("shm", "latency"),
                        others.aeron("latency"),
                        others.bare("cache-line")));
        rows.add(
                exclusive("send-lat", "8-byte send latency", P50, "send-lat", 8).target(1.0));
        String rate = "8-byte send rate, coalesced";
        rows.add(plain("send-rate", rate, RATE, "send-bw", 8)
                .target(1.2)
                .beside(others.jucx("shm", "rate"), others.aeron("rate")));
        rows.add(exclusive("send-rate", rate, RATE, "send-bw", 8).target(2));
        String single = "8-byte send rate, not coalesced";
        rows.add(plain("send-rate-single", single, RATE, "send-bw", 8, "--batch=1"));
        rows.add(exclusive("send-rate-single", single, RATE, "send-bw", 8, "--batch=1")
                .target(1.0));
        rows.add(bulk("shm", "send", "").target(1.2).beside(others.copy()));
        for (String operation : List.of("write", "read")) {
            String test = operation + "-bw";
            rows.add(plain(test, "1 MiB " + operation, BANDWIDTH, test, MIB)
                    .target(0.95)
                    .beside(others.copy()));
            rows.add(exclusive(test, "1 MiB " + operation, BANDWIDTH, test, MIB).target(0.95));
        }
        rows.add(plain("read-lat", "8-byte read", P50, "read-lat", 8).target(1.5));
        rows.add(exclusive("read-lat", "8-byte read", P50, "read-lat", 8).target(1.0));
    }

    /** What a program gets on shm without a change. */
    private Row plain(String id, String title, Metric metric, String test, int size, String... options) {
        return new Row("shm-" + id, title + own.releasedNote(), metric, own.released("shm", test, size, options))
                .against(others.ucx("shm", ucxTest(test), size));
    }

    private Row exclusive(String id, String title, Metric metric, String test, int size, String... options) {
        String[] all = Program.join(List.of(options), List.of("--exclusive")).toArray(String[]::new);
        return new Row("shm-" + id + "-exclusive", title + ", exclusive", metric, own.fresh("shm", test, size, all))
                .against(others.ucx("shm", ucxTest(test), size));
    }

    private static String ucxTest(String test) {
        return Map.of("send-lat", "tag_lat", "send-bw", "tag_bw", "write-bw", "ucp_put_bw")
                .getOrDefault(test, "ucp_get");
    }

    private void iwarp() {
        List<Probe> rate = others.ucx("iwarp", "tag_bw", 8);
        rows.add(new Row("iwarp-send-lat", "8-byte send latency, CRC on", P50, own.fresh("iwarp", "send-lat", 8))
                .against(others.ucx("iwarp", "tag_lat", 8))
                .target(0.9)
                .beside(others.libfabric("tcp"), others.jucx("iwarp", "latency"), others.bare("socket")));
        rows.add(new Row(
                        "iwarp-send-rate",
                        "8-byte send rate, coalesced, CRC on",
                        RATE,
                        own.fresh("iwarp", "send-bw", 8))
                .against(rate)
                .target(10));
        rows.add(new Row(
                        "iwarp-send-rate-single",
                        "8-byte send rate, not coalesced, CRC on",
                        RATE,
                        own.fresh("iwarp", "send-bw", 8, "--batch=1"))
                .against(rate));
        for (String operation : List.of("send", "write", "read")) {
            rows.add(bulk("iwarp", operation, "--crc").target(0.8).beside(others.iperf()));
            rows.add(bulk("iwarp", operation, "--no-crc").target(1.0).beside(others.iperf()));
        }
        rows.add(new Row(
                        "iwarp-mtu-1500",
                        "1 MiB write between two namespaces at MTU 1500, CRC on",
                        BANDWIDTH,
                        own.acrossEthernet("itapi"))
                .against(own.acrossEthernet("itapi, largest segments", "--segment-size=65535"))
                .target(0.7));
    }

    private Row bulk(String adapter, String operation, String crc) {
        String test = operation + "-bw";
        return new Row(
                        adapter + "-" + test + crc.replace("--", "-"),
                        "1 MiB " + operation + (crc.isEmpty() ? "" : crc.equals("--crc") ? ", CRC on" : ", CRC off"),
                        BANDWIDTH,
                        crc.isEmpty() ? own.fresh(adapter, test, MIB) : own.fresh(adapter, test, MIB, crc))
                .against(others.ucx(adapter, ucxTest(test), MIB));
    }

    private void tailsAndWaits(String adapter) {
        Probe latency = own.fresh(adapter, "send-lat", 8);
        Probe bare = others.bare(adapter.equals("shm") ? "cache-line" : "socket");
        rows.add(new Row(adapter + "-p99", "8-byte send latency, p99", Metric.P99, latency).against(bare));
        rows.add(new Row(adapter + "-p999", "8-byte send latency, p99.9", Metric.P999, latency).against(bare));
        rows.add(new Row(adapter + "-allocation", "Heap allocated per send", Metric.ALLOCATION, latency).target(0));
        rows.add(sendLatency(adapter, "block", "with blocking waits", "--wait=block"));
        rows.add(sendLatency(adapter, "virtual", "with waits on virtual threads", "--wait=virtual"));
    }

    private void registered() {
        for (String test : List.of("write-bw", "read-lat")) {
            boolean write = test.equals("write-bw");
            int size = write ? MIB : 8;
            rows.add(new Row(
                            "shm-" + test + "-registered",
                            (write ? "1 MiB write" : "8-byte read") + " on registered memory",
                            write ? BANDWIDTH : P50,
                            own.warm("shm", test, size, "--registered"))
                    .against(own.fresh("shm", test, size)));
        }
    }

    private void growth(String adapter) {
        for (int idle : List.of(10, 1000, 10_000)) {
            String among = String.format(Locale.ROOT, "among %,d idle endpoints", idle);
            rows.add(sendLatency(adapter, "idle-" + idle, among, "--idle=" + idle)
                    .target(1.3));
        }
        Probe footprint = own.footprint(adapter, false);
        rows.add(new Row(adapter + "-endpoint-memory", "Resident memory of an idle endpoint", Metric.MEMORY, footprint)
                .target(adapter.equals("shm") ? 128 : 32));
        rows.add(new Row(adapter + "-connect-rate", "Connections accepted", Metric.CONNECTIONS, footprint));
        rows.add(
                new Row(adapter + "-idle-cpu", "Share of a core, with 4,000 idle endpoints", Metric.IDLE_CPU, footprint)
                        .target(1));
        if (adapter.equals("iwarp")) {
            rows.add(new Row(
                            "iwarp-idle-cpu-later",
                            "The same, 28 s later",
                            Metric.LATER_CPU,
                            own.footprint(adapter, true))
                    .target(1));
        }
    }

    /** Compares a variant with the plain test in the same pair of JVMs. */
    private Row sendLatency(String adapter, String id, String variant, String option) {
        return new Row(
                        adapter + "-" + id,
                        "8-byte send latency " + variant,
                        P50,
                        own.warm(adapter, "send-lat", 8, option))
                .against(own.warm(adapter, "send-lat", 8));
    }

    private void providers() {
        for (String adapter : ADAPTERS) {
            rows.add(new Row(
                            adapter + "-mixed",
                            "8-byte send latency, three providers in the JVM",
                            P50,
                            own.mixed(adapter))
                    .against(own.warm(adapter, "send-lat", 8)));
        }
        Probe downcall = own.jmh("bareDowncall", "one bare downcall");
        rows.add(new Row("verbs-poll", "An empty poll: one downcall", Metric.NANOS, own.jmh("emptyPoll", "itapi"))
                .against(downcall));
        rows.add(new Row(
                        "verbs-post-poll",
                        "A post and its poll: two downcalls",
                        Metric.NANOS,
                        own.jmh("postAndPoll", "itapi"))
                .target(60)
                .beside(downcall));
        rows.add(new Row("verbs-post-batch", "A post in a batch of 64", Metric.NANOS, own.jmh("postInBatch", "itapi"))
                .against(downcall));
    }

    private Plot plot(String name, String title, Metric metric, String test) {
        var lines = new ArrayList<Plot.Line>();
        for (String adapter : ADAPTERS) {
            String theirs = adapter.equals("shm") ? "UCX, shared memory" : "UCX, TCP";
            lines.add(line("itapi " + adapter, size -> List.of(own.warm(adapter, test, size))));
            lines.add(line(theirs, size -> others.ucx(adapter, ucxTest(test), size)));
        }
        return new Plot(name, title, metric, Plot.Across.SIZE, lines);
    }

    private static Plot.Line line(String label, Function<Integer, List<Probe>> probes) {
        return new Plot.Line(
                label,
                PLOTTED_SIZES.stream()
                        .map(size -> new Plot.Point(size, probes.apply(size)))
                        .toList());
    }
}
