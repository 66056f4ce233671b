package org.itapi.bench;

import static org.itapi.bench.Metric.P50;
import static org.itapi.bench.Metric.ROUND_TRIPS;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.itapi.bench.load.IdleTakers;
import org.itapi.bench.load.MappedClose;
import org.itapi.bench.load.ReadBesideBulk;
import org.itapi.bench.load.RegionClose;
import org.itapi.bench.load.WakeAfterPoll;

/** The rows of a server: many busy connections, waiting threads, and neighbours that compete. */
final class ServerRows {
    private static final String TCP = "tcp";
    private static final List<Integer> CONNECTIONS = List.of(1, 16, 64, 1000);

    /** The bound on a cost that must not grow, which leaves room for noise. */
    private static final double NO_GROWTH = 1.5;

    private record Mode(String name, String title) {}

    private static final List<Mode> MODES = List.of(
            new Mode("poll", "polled"), new Mode("block", "platform threads"), new Mode("virtual", "virtual threads"));

    private final OwnProbes own;

    ServerRows(OwnProbes own) {
        this.own = own;
    }

    List<Row> table() {
        var rows = new ArrayList<Row>();
        // In this order, both adapters run next to the TCP that they are compared with.
        for (Mode mode : MODES) {
            for (int count : CONNECTIONS) {
                Rows.ADAPTERS.forEach(adapter -> rows.add(echo(adapter, mode, count)));
            }
        }
        Rows.ADAPTERS.forEach(adapter -> rows.add(oneCore(adapter)));
        for (String adapter : Rows.ADAPTERS) {
            rows.addAll(crowd(adapter));
            rows.addAll(neighbours(adapter));
        }
        return rows;
    }

    List<Plot> plots() {
        return MODES.stream()
                .map(mode -> new Plot(
                        "connections-" + mode.name,
                        "Round trips, " + mode.title,
                        ROUND_TRIPS,
                        Plot.Across.CONNECTIONS,
                        List.of(
                                line("itapi shm", "shm", mode),
                                line("JDK TCP", TCP, mode),
                                line("itapi iwarp", "iwarp", mode))))
                .toList();
    }

    private Plot.Line line(String label, String transport, Mode mode) {
        return new Plot.Line(
                label,
                CONNECTIONS.stream()
                        .map(count -> new Plot.Point(count, List.of(own.echo(transport, mode.name, count))))
                        .toList());
    }

    private Row echo(String adapter, Mode mode, int count) {
        Row row = new Row(
                        "%s-echo-%s-%d".formatted(adapter, mode.name, count),
                        String.format(
                                Locale.ROOT,
                                "Round trips on %,d connection%s, %s",
                                count,
                                count == 1 ? "" : "s",
                                mode.title),
                        ROUND_TRIPS,
                        own.echo(adapter, mode.name, count))
                .against(own.echo(TCP, mode.name, count));
        return mode.name.equals("virtual") && count == 64 ? row.target(adapter.equals("shm") ? 1.5 : 0.7) : row;
    }

    private Row oneCore(String adapter) {
        return new Row(adapter + "-one-core", "Blocking round trip on one core", P50, own.echoOnOneCore(adapter))
                .against(own.echoOnOneCore(TCP))
                .target(adapter.equals("shm") ? 1 : 1.5);
    }

    private List<Row> crowd(String adapter) {
        Probe crowd = own.echo(adapter, "poll", 1000);
        return List.of(
                new Row(adapter + "-crowd-rate", "Round trips on 1,000 connections, polled", ROUND_TRIPS, crowd)
                        .against(own.echo(adapter, "poll", 16).part("", "16 connections"))
                        .target(0.5),
                new Row(adapter + "-crowd-share", "The least-served of those 1,000", Metric.LEAST_SHARE, crowd)
                        .target(0.5)
                        .beside(own.echo(TCP, "poll", 1000)));
    }

    private List<Row> neighbours(String adapter) {
        Probe take = own.workload(WakeAfterPoll.class, List.of(), adapter, "take");
        Probe notify = own.workload(WakeAfterPoll.class, List.of(), adapter, "notify");
        Probe reads = own.workload(ReadBesideBulk.class, List.of(), adapter);
        Probe takers = own.workload(IdleTakers.class, IdleTakers.FLAGS, adapter);
        Probe regions = own.workload(RegionClose.class, List.of(), adapter);
        Probe files = own.workload(MappedClose.class, List.of(), adapter);
        return List.of(
                controlled(adapter + "-wake-take", "Waking `take` after empty polls", P50, take, "no poll"),
                controlled(adapter + "-wake-notify", "A notification after empty polls", P50, notify, "no poll"),
                controlled(adapter + "-bystander", "8-byte read beside 256 MiB sends, p99", Metric.P99, reads, "alone")
                        .target(3)
                        .beside(reads.part("elsewhere_", "itapi, sends to another adapter")),
                controlled(adapter + "-takers", "CPU per event with 2,000 takers", Metric.CPU, takers, "one taker"),
                controlled(
                        adapter + "-close-region",
                        "Register and close among 1,000 endpoints",
                        P50,
                        regions,
                        "no endpoint"),
                new Row(adapter + "-close-mapped", "Closing an adapter with 31,000 mapped files", Metric.CLOSE, files)
                        .target(1));
    }

    /** Compares a figure with the control that the same program takes in turns with it. */
    private static Row controlled(String id, String title, Metric metric, Probe probe, String control) {
        return new Row(id, title, metric, probe)
                .against(probe.part("control_", control))
                .target(NO_GROWTH);
    }
}
