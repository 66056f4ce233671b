package org.itapi.spark;

import static org.junit.jupiter.api.Assertions.assertTrue;

import org.itapi.InterfaceAdapter;

/** {@code ./dev spark demo [ADAPTER]}: one shuffle on a cluster of separate processes. */
public final class Demo {
    private Demo() {}

    public static void main(String[] args) throws Exception {
        String adapter = args.length > 0 ? args[0] : "iwarp";
        InterfaceAdapter.open(adapter).close();
        try (var cluster = new Cluster(Cluster.conf(adapter))) {
            boolean right = Shuffles.checksum(Shuffles.random(cluster.spark, 8, 8, 16, 65_536))
                    == Shuffles.expected(8, 8, 16, 65_536);
            Observed.Totals totals = cluster.takeTotals();
            System.out.printf(
                    "itapi shuffle: %d bytes by RDMA, %d by Spark's transport%n", totals.byRdma, totals.bySpark);
            assertTrue(right, "The reducers got other records than the map tasks wrote");
            totals.assertAllByRdma();
        }
    }
}
