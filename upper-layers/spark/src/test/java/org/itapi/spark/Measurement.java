package org.itapi.spark;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.SparkConf;

/**
 * {@code ./dev spark bench [SECONDS [ADAPTER...]]}: the plug-in beside Spark's own reader and transport.
 *
 * <p>The two take turns on one cluster, because clusters differ from each other by more than the 5% that matters. Each
 * turn writes a new shuffle, so that the plug-in pays for mapping and unmapping its files.
 */
public final class Measurement {
    private record Shape(String name, int maps, int reducers, int records, int bytes) {}

    /** The reduce job's time, and the executors' CPU from its start until the shuffle is removed. */
    private record Turn(double cpuPerGib, double fetchWaitMs, double jobMs) {}

    private static final List<Shape> SHAPES =
            List.of(new Shape("8 MiB x 32", 8, 4, 128, 65_536), new Shape("1 KiB x 16,000", 40, 400, 1, 1024));

    /** In an executor, the plug-in's state while Spark's reader has its turn. */
    private static ExecutorSide.Running resting;

    private final Cluster cluster;
    private final List<ProcessHandle> executors;

    private Measurement(Cluster cluster) {
        this.cluster = cluster;
        executors = cluster.inEachExecutor(() -> ProcessHandle.current().pid()).values().stream()
                .map(pid -> ProcessHandle.of(pid).orElseThrow())
                .toList();
    }

    public static void main(String[] args) throws Exception {
        Duration each = Duration.ofSeconds(args.length > 0 ? Long.parseLong(args[0]) : 40);
        List<String> adapters = args.length > 1 ? List.of(args).subList(1, args.length) : List.of("shm", "iwarp");
        System.out.println(
                "| Adapter | Blocks | Measure | Spark | itapi | itapi / Spark | Middle half of the pairs | Pairs |");
        System.out.println("|---|---|---|---|---|---|---|---|");
        for (String adapter : adapters) {
            // Executors get the JVM's usual compilers and collector.
            SparkConf conf = Cluster.conf(adapter)
                    .remove("spark.executor.extraJavaOptions")
                    .set("spark.shuffle.sort.bypassMergeThreshold", "10")
                    .set("spark.serializer", "org.apache.spark.serializer.KryoSerializer");
            try (var cluster = new Cluster(conf)) {
                for (Shape shape : SHAPES) {
                    new Measurement(cluster).compare(adapter, shape, each);
                }
            }
        }
    }

    private void compare(String adapter, Shape shape, Duration time) throws Exception {
        var sparks = new ArrayList<Turn>();
        var ours = new ArrayList<Turn>();
        long expected = Shuffles.expected(shape.maps, shape.reducers, shape.records, shape.bytes);
        long start = System.nanoTime();
        while (ours.size() < 3 || System.nanoTime() - start < time.toNanos()) {
            for (boolean rdma : ours.size() % 2 == 0 ? List.of(false, true) : List.of(true, false)) {
                (rdma ? ours : sparks).add(turn(shape, rdma, expected));
            }
        }
        // The first third warms the compilers up.
        sparks.subList(0, sparks.size() / 3).clear();
        ours.subList(0, ours.size() / 3).clear();
        String row = "| `%s` | %s | ".formatted(adapter, shape.name);
        print(row + "CPU, s per remote GiB", sparks, ours, Turn::cpuPerGib);
        print(row + "Fetch wait, ms", sparks, ours, Turn::fetchWaitMs);
        print(row + "Job, ms", sparks, ours, Turn::jobMs);
    }

    private Turn turn(Shape shape, boolean rdma, long expected) throws Exception {
        var shuffled = Shuffles.random(cluster.spark, shape.maps, shape.reducers, shape.records, shape.bytes);
        var shuffle = (ShuffleDependency<?, ?, ?>) shuffled.rdd().dependencies().head();
        cluster.spark.sc().submitMapStage(shuffle).get();
        use(rdma);
        cluster.takeTotals();

        double cpuBefore = cpuSeconds();
        long start = System.nanoTime();
        long checksum = Shuffles.checksum(shuffled);
        double jobMs = (System.nanoTime() - start) / 1e6;
        use(true);
        cluster.remove(shuffled);
        double cpu = cpuSeconds() - cpuBefore;

        Observed.Totals totals = cluster.takeTotals();
        assertEquals(expected, checksum);
        assertEquals(rdma ? totals.remoteBytes : 0, totals.byRdma, "Bytes by RDMA");
        return new Turn(cpu / totals.remoteBytes * (1 << 30), (double) totals.fetchWaitMs, jobMs);
    }

    /** Without its state, the plug-in's shuffle manager returns Spark's own reader. */
    private void use(boolean rdma) {
        cluster.inEachExecutor(() -> {
            resting = Objects.requireNonNullElse(resting, ExecutorSide.running());
            ExecutorSide.RUNNING.set(rdma ? resting : null);
            return true;
        });
    }

    private double cpuSeconds() {
        return executors.stream()
                .mapToDouble(process ->
                        process.info().totalCpuDuration().orElseThrow().toNanos() / 1e9)
                .sum();
    }

    private static void print(String row, List<Turn> sparks, List<Turn> ours, ToDoubleFunction<Turn> measure) {
        double spark = median(sparks.stream().mapToDouble(measure).sorted().toArray());
        double itapi = median(ours.stream().mapToDouble(measure).sorted().toArray());
        double[] ratios = IntStream.range(0, ours.size())
                .mapToDouble(i -> measure.applyAsDouble(ours.get(i)) / measure.applyAsDouble(sparks.get(i)))
                .sorted()
                .toArray();
        int quarter = ratios.length / 4;
        System.out.printf(
                Locale.ROOT,
                "%s | %.2f | %.2f | %.2f%s | %.2f to %.2f | %d |%n",
                row,
                spark,
                itapi,
                itapi / spark,
                itapi > 1.05 * spark ? ", over 5% worse" : "",
                ratios[quarter],
                ratios[ratios.length - 1 - quarter],
                ratios.length);
    }

    private static double median(double[] sorted) {
        return (sorted[(sorted.length - 1) / 2] + sorted[sorted.length / 2]) / 2;
    }
}
