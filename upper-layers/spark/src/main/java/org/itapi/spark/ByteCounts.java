package org.itapi.spark;

import java.util.concurrent.Callable;
import org.apache.spark.SparkContext;
import org.apache.spark.util.LongAccumulator;
import org.apache.spark.util.SparkSerDeUtils$;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;
import scala.Option;

/**
 * The driver's totals of remote shuffle bytes. They are accumulators, so they arrive with each task's result, at no
 * message of their own, and Spark's UI shows them for each stage. Thread-safe.
 */
final class ByteCounts {
    static final String BY_RDMA = "itapi shuffle bytes by RDMA";
    static final String BY_SPARK = "itapi shuffle bytes by Spark's transport";

    private final LongAccumulator byRdma = new LongAccumulator();
    private final LongAccumulator bySpark = new LongAccumulator();

    /** The context must have started. */
    ByteCounts(SparkContext context) {
        byRdma.register(context, Option.apply(BY_RDMA), true);
        bySpark.register(context, Option.apply(BY_SPARK), true);
    }

    long byRdma() {
        return byRdma.sum();
    }

    long bySpark() {
        return bySpark.sum();
    }

    /** Returns what a {@link Reporter} needs. */
    byte[][] forExecutors() {
        return new byte[][] {SparkSerDeUtils$.MODULE$.serialize(byRdma), SparkSerDeUtils$.MODULE$.serialize(bySpark)};
    }

    /** An executor's way to add to the totals. */
    static final class Reporter {
        private final Callable<byte[][]> driver;
        private volatile byte @Nullable [][] accumulators;

        Reporter(Callable<byte[][]> driver) {
            this.driver = driver;
        }

        /** Call it in a task's thread. */
        void report(long byRdma, long bySpark) {
            try {
                add(0, byRdma);
                add(1, bySpark);
            } catch (Exception e) {
                if (e instanceof InterruptedException) {
                    Thread.currentThread().interrupt();
                }
                // A count is no reason to fail a task.
                LoggerFactory.getLogger(ByteCounts.class)
                        .warn("A task's shuffle bytes were not counted: {}", e.toString());
            }
        }

        private void add(int which, long bytes) throws Exception {
            if (bytes > 0) {
                byte[][] known = accumulators;
                if (known == null) {
                    known = driver.call();
                    accumulators = known;
                }
                // An accumulator joins the task in which it is deserialized.
                SparkSerDeUtils$.MODULE$
                        .<LongAccumulator>deserialize(known[which])
                        .add(bytes);
            }
        }
    }
}
