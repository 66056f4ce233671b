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
    private static final List<String> ADAPTERS = List.of("shm", "iwarp");
    private static final List<Integer> PLOTTED_SIZES = List.of(8, 128, 1 << 10, 8 << 10, 128 << 10, MIB);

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
            providers();
        }
        return List.copyOf(rows);
    }

    List<Plot> plots() {
        return List.of(
                plot("latency", "Send latency, one way", P50, "send-lat", "tag_lat"),
                plot("bandwidth", "Send bandwidth", BANDWIDTH, "send-bw", "tag_bw"));
    }

    private void shm() {
        rows.add(new Row("shm-send-lat", "8-byte send latency", P50, own.fresh("shm", "send-lat", 8))
                .against(others.ucx("shm", "tag_lat", 8))
                .target(1.0)
                .beside(
                        others.libfabric("shm"),
                        others.jucx("shm", "latency"),
                        others.aeron("latency"),
                        others.bare("cache-line")));
        rows.add(new Row("shm-send-rate", "8-byte send rate", RATE, own.fresh("shm", "send-bw", 8))
                .against(others.ucx("shm", "tag_bw", 8))
                .target(1.5)
                .beside(others.jucx("shm", "rate"), others.aeron("rate")));
        rows.add(bulk("shm", "send", "").target(1.2).beside(others.copy()));
        rows.add(bulk("shm", "write", "").target(0.95).beside(others.copy()));
        rows.add(bulk("shm", "read", "").target(0.95).beside(others.copy()));
        rows.add(new Row("shm-read-lat", "8-byte read", P50, own.fresh("shm", "read-lat", 8))
                .against(others.ucx("shm", "ucp_get", 8))
                .target(1.0));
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
    }

    private Row bulk(String adapter, String operation, String crc) {
        String ucxTest = Map.of("send", "tag_bw", "write", "ucp_put_bw").getOrDefault(operation, "ucp_get");
        String test = operation + "-bw";
        return new Row(
                        adapter + "-" + test + crc.replace("--", "-"),
                        "1 MiB " + operation + (crc.isEmpty() ? "" : crc.equals("--crc") ? ", CRC on" : ", CRC off"),
                        BANDWIDTH,
                        crc.isEmpty() ? own.fresh(adapter, test, MIB) : own.fresh(adapter, test, MIB, crc))
                .against(others.ucx(adapter, ucxTest, MIB));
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
        Probe footprint = own.footprint(adapter);
        rows.add(new Row(adapter + "-endpoint-memory", "Resident memory of an idle endpoint", Metric.MEMORY, footprint)
                .target(adapter.equals("shm") ? 128 : 32));
        rows.add(new Row(adapter + "-connect-rate", "Connections accepted", Metric.CONNECTIONS, footprint));
        rows.add(
                new Row(adapter + "-idle-cpu", "Share of a core, with 4,000 idle endpoints", Metric.IDLE_CPU, footprint)
                        .target(1));
        if (adapter.equals("iwarp")) {
            rows.add(new Row("iwarp-idle-cpu-later", "The same, 28 s later", Metric.LATER_CPU, footprint).target(1));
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
                .against(downcall));
        rows.add(new Row("verbs-post-batch", "A post in a batch of 64", Metric.NANOS, own.jmh("postInBatch", "itapi"))
                .against(downcall));
    }

    private Plot plot(String name, String title, Metric metric, String test, String ucxTest) {
        var lines = new ArrayList<Plot.Line>();
        for (String adapter : ADAPTERS) {
            String theirs = adapter.equals("shm") ? "UCX, shared memory" : "UCX, TCP";
            lines.add(line("itapi " + adapter, size -> List.of(own.warm(adapter, test, size))));
            lines.add(line(theirs, size -> others.ucx(adapter, ucxTest, size)));
        }
        return new Plot(name, title, metric, lines);
    }

    private static Plot.Line line(String label, Function<Integer, List<Probe>> probes) {
        return new Plot.Line(
                label,
                PLOTTED_SIZES.stream()
                        .map(size -> new Plot.Point(size, probes.apply(size)))
                        .toList());
    }
}
