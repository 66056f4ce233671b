package org.itapi.bench;

import java.util.ArrayList;
import java.util.List;

/** The roce adapter beside a bare UDP socket whose datagrams are as long as its packets. */
final class RoceRows {
    private static final int MTU = 4096;
    /** The base transport header and the ICRC. */
    private static final int OVERHEAD = 16;

    private RoceRows() {}

    static List<Row> table(OwnProbes own, OtherProbes others) {
        Probe latency = own.fresh("roce", "send-lat", 8);
        Probe bareBulk = others.udp("rate", MTU + OVERHEAD, MTU);
        var rows = new ArrayList<Row>();
        rows.add(new Row("roce-send-lat", "8-byte send latency", Metric.P50, latency)
                .against(others.udp("latency", 8 + OVERHEAD, 8))
                .target(1.5));
        rows.add(new Row("roce-send-rate", "8-byte send rate", Metric.RATE, own.fresh("roce", "send-bw", 8))
                .against(others.udp("rate", 8 + OVERHEAD, 8))
                .target(0.6));
        for (String operation : List.of("send", "write", "read")) {
            rows.add(new Row(
                            "roce-" + operation + "-bw",
                            "1 MiB " + operation + ", in packets of 4 KiB",
                            Metric.BANDWIDTH,
                            own.fresh("roce", operation + "-bw", 1 << 20))
                    .against(bareBulk)
                    .target(0.6));
        }
        rows.add(new Row("roce-allocation", "Heap allocated per send", Metric.ALLOCATION, latency).target(0));
        return rows;
    }
}
