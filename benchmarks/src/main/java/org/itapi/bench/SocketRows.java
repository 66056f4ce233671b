package org.itapi.bench;

import java.util.ArrayList;
import java.util.List;

/** The rows of RDMA sockets, beside the JDK's under the same blocking code. */
final class SocketRows {
    private final OwnProbes own;

    SocketRows(OwnProbes own) {
        this.own = own;
    }

    List<Row> table() {
        var rows = new ArrayList<Row>();
        rows.add(compared("shm", "latency", "Socket round trip of 64 bytes", Metric.P50, 0.25));
        rows.add(compared("iwarp", "latency", "Socket round trip of 64 bytes", Metric.P50, 1.5));
        rows.add(compared("shm", "bulk", "Socket writes of 1 MiB", Metric.BANDWIDTH, 1.5));
        rows.add(compared("iwarp", "bulk", "Socket writes of 1 MiB", Metric.BANDWIDTH, 0.6));
        for (String adapter : Rows.ADAPTERS) {
            Probe idle = own.sockets(adapter, "idle");
            rows.add(new Row(adapter + "-socket-idle", "Each of 10,000 idle sockets", Metric.MEMORY, idle).target(64));
        }
        return rows;
    }

    private Row compared(String adapter, String test, String title, Metric metric, double target) {
        return new Row(adapter + "-socket-" + test, title, metric, own.sockets(adapter, test))
                .against(own.sockets("tcp", test))
                .target(target)
                .beside(own.sockets("unix", test));
    }
}
