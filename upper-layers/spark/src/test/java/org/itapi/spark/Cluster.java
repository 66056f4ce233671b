package org.itapi.spark;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.TimeoutException;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkEnv;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.api.java.function.Function0;
import scala.Tuple2;

/** A Spark master and driver in this process, and two executors of one core in processes of their own, on loopback. */
final class Cluster implements AutoCloseable {
    /** Most of a test's time is the start of its executors. */
    private static final String QUICK_START = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Xms512m";

    final JavaSparkContext spark;

    Cluster(SparkConf conf) {
        spark = new JavaSparkContext(conf.setMaster("local-cluster[2,1,1024]").setAppName("itapi"));
        if (spark.sc().getExecutorIds().size() < 2) {
            // Spark would start them again for ever.
            spark.close();
            throw new IllegalStateException("The executors did not start. Their output is in $SPARK_HOME/work.");
        }
    }

    /** Returns the settings of a cluster with the plug-in. */
    static SparkConf conf(String adapter) {
        return configure(new SparkConf(false), adapter);
    }

    static SparkConf configure(SparkConf conf, String adapter) {
        return conf.set("spark.plugins", RdmaPlugin.class.getName())
                .set(Settings.ADAPTER, adapter)
                .set("spark.extraListeners", Observed.class.getName())
                .set("spark.ui.enabled", "false")
                // Otherwise executors of one host use no transport at all.
                .set("spark.shuffle.readHostLocalDisk", "false")
                .set("spark.shuffle.reduceLocality.enabled", "false")
                // The first job waits for both executors.
                .set("spark.cores.max", "2")
                .set("spark.scheduler.minRegisteredResourcesRatio", "1")
                .set("spark.scheduler.maxRegisteredResourcesWaitingTime", "2m")
                .set("spark.executorEnv.SPARK_SCALA_VERSION", "2.13")
                .set("spark.executorEnv.JAVA_HOME", System.getProperty("java.home"))
                .set("spark.executor.extraClassPath", prepareHome())
                .set("spark.executor.extraJavaOptions", QUICK_START);
    }

    /** Runs a call once in each executor. Both must be idle, so that each is given one task. */
    <T> Map<String, T> inEachExecutor(Function0<T> call) {
        Map<String, T> results = new TreeMap<>(spark.parallelize(List.of(0, 1), 2)
                .mapToPair(_ -> new Tuple2<>(SparkEnv.get().executorId(), call.call()))
                .collectAsMap());
        if (results.size() != 2) {
            throw new IllegalStateException("Both tasks ran in executor " + results.keySet());
        }
        return results;
    }

    /** Returns what the tasks that have ended since the last call did. */
    Observed.Totals takeTotals() throws TimeoutException {
        spark.sc().listenerBus().waitUntilEmpty(60_000);
        return Observed.take();
    }

    /** Removes a shuffle as Spark's cleaner does, and waits until the executors have freed what it used. */
    void remove(JavaPairRDD<?, ?> shuffled) {
        shuffled.rdd().cleanShuffleDependencies(true);
        inEachExecutor(() -> {
            Transport transport = transport();
            Await.until("the memory is freed", () -> transport.files.files() + transport.sinks.reservedBytes() == 0);
            return true;
        });
    }

    /** In an executor, returns its transport. */
    static Transport transport() {
        return ExecutorSide.running().transport();
    }

    @Override
    public void close() {
        spark.close();
    }

    /** Spark's launcher insists on a home with a folder of jars. All classes come from the class path that is returned. */
    private static String prepareHome() {
        String home = System.getenv("SPARK_HOME");
        if (home == null || !"127.0.0.1".equals(System.getenv("SPARK_LOCAL_IP"))) {
            throw new IllegalStateException("SPARK_HOME or SPARK_LOCAL_IP is not set. Run this through './dev spark'.");
        }
        try {
            Files.createDirectories(Path.of(home, "jars"));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        System.setProperty("spark.test.home", home);
        return System.getProperty("java.class.path");
    }
}
