package org.itapi.bench;

import static org.itapi.bench.Metric.BANDWIDTH;
import static org.itapi.bench.Metric.ROUND_TRIPS;

import java.util.List;

/** The rows of a disk that is served over NVMe. */
final class DiskRows {
    private DiskRows() {}

    static List<Row> table(OwnProbes own) {
        Probe disk = own.disk("iwarp");
        Probe writes = own.fresh("iwarp", "write-bw", 1 << 20, "--crc");
        return List.of(
                new Row("disk-read-bw", "1 MiB disk reads on iwarp, against its Writes", BANDWIDTH, disk)
                        .against(writes)
                        .target(0.8),
                new Row(
                        "disk-read-rate",
                        "4 KiB disk reads on iwarp, 32 at once",
                        ROUND_TRIPS,
                        disk.part("read_", "itapi")),
                new Row(
                        "disk-write-rate",
                        "4 KiB disk writes on iwarp, 32 at once",
                        ROUND_TRIPS,
                        disk.part("write_", "itapi")));
    }
}
