package org.itapi.bench;

import java.util.List;
import org.itapi.bench.load.NettyLoad;

/** The rows of the Netty channels, beside Netty's epoll transport under the same handlers. */
final class NettyRows {
    private final OwnProbes own;

    NettyRows(OwnProbes own) {
        this.own = own;
    }

    List<Row> table() {
        return List.of(
                echo("shm", 2),
                echo("iwarp", 0.7),
                manyEchoes("shm", 2),
                manyEchoes("iwarp", 0.7),
                bulk("shm", 1.5),
                bulk("iwarp", 0.6));
    }

    private Row echo(String adapter, double target) {
        return compared(adapter, "echo", "1", "Netty echo of 64 bytes", Metric.ROUND_TRIPS, target)
                .beside(own.netty(adapter + NettyLoad.ON_EPOLL, "1"));
    }

    private Row manyEchoes(String adapter, double target) {
        return compared(adapter, "echo-64", "64", "Netty echo on 64 connections", Metric.ROUND_TRIPS, target);
    }

    private Row bulk(String adapter, double target) {
        return compared(adapter, "bulk", "bulk", "Netty writes of 64 KiB", Metric.BANDWIDTH, target);
    }

    private Row compared(String adapter, String name, String test, String title, Metric metric, double target) {
        return new Row(adapter + "-netty-" + name, title, metric, own.netty(adapter, test))
                .against(own.netty("epoll", test))
                .target(target);
    }
}
