package org.itapi.spark;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.apache.spark.MapOutputTrackerMaster;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.scheduler.CompressedMapStatus;
import org.apache.spark.shuffle.IndexShuffleBlockResolver;
import org.apache.spark.storage.BlockManagerId;
import org.apache.spark.storage.ShuffleBlockId;
import org.itapi.Limit;
import org.itapi.Operation;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import scala.Option;
import scala.Tuple2;
import scala.reflect.ClassTag;

/** Limits and failures on one cluster of separate processes. {@code -Dadapter=NAME} chooses the adapter. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
@Timeout(300)
class ClusterTest {
    private static final int SINKS = 4 << 20;

    @AutoClose
    private static Cluster cluster;

    @BeforeAll
    static void start() {
        cluster = new Cluster(Cluster.conf(System.getProperty("adapter", "iwarp"))
                .set(Settings.SINK_MEMORY, "" + SINKS)
                .set("spark.reducer.maxSizeInFlight", "1m")
                .set("spark.network.maxRemoteBlockSizeFetchToMem", "8m")
                .set("spark.shuffle.spill.numElementsForceSpillThreshold", "5000")
                .set("spark.shuffle.io.retryWait", "0s"));
    }

    @BeforeEach
    void forgetEarlierTasks() throws TimeoutException {
        cluster.takeTotals();
    }

    @Test
    @Order(1)
    void bytesAreReadOneSidedAndARemovedShuffleFreesItsMemory() throws TimeoutException {
        var shuffled = Shuffles.random(cluster.spark, 6, 4, 3, 100_000);
        assertEquals(Shuffles.expected(6, 4, 3, 100_000), Shuffles.checksum(shuffled));
        Observed.Totals totals = cluster.takeTotals();
        totals.assertAllByRdma();
        assertEquals(totals.remoteBytes, totals.byRdma);
        assertEquals(totals.byRdma, sum(cluster.inEachExecutor(ClusterTest::bytesRead)));
        assertEquals(
                6, sum(cluster.inEachExecutor(() -> Cluster.transport().files.files())));
        cluster.remove(shuffled);
    }

    @Test
    void aReducerStillCombinesSortsAndSpills() throws TimeoutException {
        int keys = 20_000;
        var pairs = cluster.spark
                .parallelize(List.of(1, 2, 3, 4), 4)
                .flatMapToPair(map -> IntStream.range(0, keys)
                        .mapToObj(key -> new Tuple2<>(key, key * map))
                        .iterator());
        List<Tuple2<Integer, Integer>> sums = IntStream.range(0, keys)
                .mapToObj(key -> new Tuple2<>(key, key * 10))
                .toList();
        assertEquals(sums, pairs.reduceByKey(Integer::sum, 2).sortByKey(true, 2).collect());
        Observed.Totals totals = cluster.takeTotals();
        totals.assertAllByRdma();
        assertTrue(totals.spilledBytes > 0);
    }

    @ParameterizedTest(name = "blocks of {0} MiB")
    @ValueSource(ints = {5, 9})
    void blocksBeyondTheSinksOrBoundForDiskGoBySparksTransport(int mebibytes) throws TimeoutException {
        var large = Shuffles.random(cluster.spark, 2, 2, mebibytes, 1 << 20);
        var small = Shuffles.random(cluster.spark, 2, 2, 1, 1000);
        assertEquals(Shuffles.expected(2, 2, mebibytes, 1 << 20), Shuffles.checksum(large));
        assertEquals(Shuffles.expected(2, 2, 1, 1000), Shuffles.checksum(small));
        Observed.Totals totals = cluster.takeTotals();
        assertTrue(totals.byRdma > 0 && totals.bySpark > 2L * SINKS);
        assertEquals(totals.remoteBytes, totals.byRdma + totals.bySpark);
    }

    @Test
    void tasksThatStopEarlyLeaveNoSinkLeased() throws TimeoutException {
        var shuffled = Shuffles.random(cluster.spark, 8, 2, 4, 20_000);
        assertEquals(
                2,
                shuffled.mapPartitions(records -> {
                            for (int i = 0; i < 20; i++) {
                                records.next();
                            }
                            return List.of(1).iterator();
                        })
                        .count());
        cluster.takeTotals().assertAllByRdma();
        cluster.inEachExecutor(() -> {
            Await.until("no sink is leased", () -> Cluster.transport().sinks.leasedBytes() == 0);
            return true;
        });
    }

    /** So many map tasks would take minutes, so one task writes all their files, and the test registers them. */
    @Test
    @Order(Order.DEFAULT + 1)
    void moreFilesThanTheAdapterHasRegions() throws TimeoutException {
        int maps = 100
                + cluster.inEachExecutor(
                                () -> (int) Cluster.transport().adapter.info().limit(Limit.REGIONS))
                        .get("0");
        var shuffled = Shuffles.random(cluster.spark, maps, 1, 1, 1);
        var shuffle = (ShuffleDependency<?, ?, ?>) shuffled.rdd().dependencies().head();
        BlockManagerId owner = cluster.inEachExecutor(() -> {
                    if (SparkEnv.get().executorId().equals("0")) {
                        writeMapOutputs(shuffle, maps);
                    }
                    return SparkEnv.get().blockManager().blockManagerId();
                })
                .get("0");
        var tracker = (MapOutputTrackerMaster) SparkEnv.get().mapOutputTracker();
        tracker.registerShuffle(shuffle.shuffleId(), maps, 1);
        for (int map = 0; map < maps; map++) {
            tracker.registerMapOutput(
                    shuffle.shuffleId(), map, new CompressedMapStatus(owner, new long[] {200}, map, 0));
        }

        Map<String, Integer> seen =
                cluster.inEachExecutor(() -> SparkEnv.get().executorId().equals("0") ? 0 : distinctKeys(shuffle));
        assertEquals(maps, seen.get("1"));
        Observed.Totals totals = cluster.takeTotals();
        assertEquals(maps, totals.remoteBlocks);
        assertTrue(totals.byRdma > 0);
        assertEquals(totals.remoteBytes, totals.byRdma + totals.bySpark);
        long mapped =
                cluster.inEachExecutor(() -> Cluster.transport().files.files()).get("0");
        assertTrue(mapped > 0 && mapped <= Settings.of(new SparkConf()).mappedFiles(), mapped + " files are mapped");

        // While the cache is full, a later test's blocks would go by Spark's transport.
        shuffled.rdd().cleanShuffleDependencies(true);
        cluster.inEachExecutor(() -> {
            Await.until(
                    "the cache has room again", () -> Cluster.transport().files.files() < mapped / 2);
            return true;
        });
    }

    @Test
    @Order(Order.DEFAULT + 2)
    void anExecutorKilledInMidFetchHasItsMapTasksRunAgain(@TempDir Path folder) throws Exception {
        Map<String, Long> pids =
                cluster.inEachExecutor(() -> ProcessHandle.current().pid());
        String killed = folder.resolve("killed").toString();
        long sum = Shuffles.random(halfInEachExecutor(16, folder.toString()), 1, 4, 100_000)
                .mapPartitions(records -> {
                    long readBefore = bytesRead();
                    long checksum = 0;
                    while (records.hasNext()) {
                        checksum += Shuffles.checksum(records.next()._2());
                        if (bytesRead() > readBefore && new File(killed).createNewFile()) {
                            long other = sum(pids) - ProcessHandle.current().pid();
                            ProcessHandle.of(other).orElseThrow().destroyForcibly();
                        }
                    }
                    return List.of(checksum).iterator();
                })
                .reduce(Long::sum);
        assertTrue(Files.exists(Path.of(killed)), "The kill comes only once bytes have arrived by RDMA");
        assertEquals(Shuffles.expected(16, 1, 4, 100_000), sum);
        assertTrue(cluster.takeTotals().fetchFailures > 0, "The kill must hit a fetch");

        // The worker starts another executor, which the survivor then reads from.
        Await.until("the executor is replaced", () -> {
            LockSupport.parkNanos(Duration.ofMillis(200).toNanos());
            var ids = cluster.spark
                    .parallelize(List.of(0, 1), 2)
                    .map(_ -> SparkEnv.get().executorId());
            return Set.copyOf(ids.collect()).size() == 2;
        });
        assertEquals(
                Shuffles.expected(4, 4, 1, 1000), Shuffles.checksum(Shuffles.random(cluster.spark, 4, 4, 1, 1000)));
        cluster.takeTotals().assertAllByRdma();
    }

    /** Each task waits until its partner has started. Else a slow executor may leave a reducer nothing to fetch. */
    private static JavaRDD<Integer> halfInEachExecutor(int maps, String folder) {
        return Shuffles.numbers(cluster.spark, maps).map(map -> {
            Files.writeString(Path.of(folder, "map" + map), "");
            Await.until("the other executor starts a task", () -> Files.exists(Path.of(folder, "map" + (map ^ 1))));
            return map;
        });
    }

    private static void writeMapOutputs(ShuffleDependency<?, ?, ?> shuffle, int maps) throws IOException {
        var serializer = shuffle.serializer().newInstance();
        var resolver = new IndexShuffleBlockResolver(SparkEnv.get().conf());
        for (int map = 0; map < maps; map++) {
            var bytes = new ByteArrayOutputStream();
            var block = new ShuffleBlockId(shuffle.shuffleId(), map, 0);
            var out = serializer.serializeStream(
                    SparkEnv.get().serializerManager().wrapStream(block, bytes));
            out.writeKey(map, ClassTag.Any())
                    .writeValue(new byte[0], ClassTag.Any())
                    .close();
            Files.write(resolver.getDataFile(shuffle.shuffleId(), map).toPath(), bytes.toByteArray());
            Files.write(
                    resolver.getIndexFile(shuffle.shuffleId(), map, Option.empty())
                            .toPath(),
                    ByteBuffer.allocate(16).putLong(0).putLong(bytes.size()).array());
        }
    }

    private static int distinctKeys(ShuffleDependency<?, ?, ?> shuffle) {
        TaskContext task = TaskContext.get();
        var records = SparkEnv.get()
                .shuffleManagerFor(shuffle)
                .<Integer, byte[]>getReader(
                        shuffle.shuffleHandle(), 0, 1, task, task.taskMetrics().createTempShuffleReadMetrics())
                .read();
        var keys = new BitSet();
        while (records.hasNext()) {
            keys.set(records.next()._1());
        }
        return keys.cardinality();
    }

    private static long bytesRead() {
        return Cluster.transport().adapter.statistics().bytes(Operation.READ);
    }

    private static long sum(Map<String, Long> values) {
        return values.values().stream().mapToLong(Long::longValue).sum();
    }
}
