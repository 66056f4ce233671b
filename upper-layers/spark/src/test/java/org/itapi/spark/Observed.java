package org.itapi.spark;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import org.apache.spark.FetchFailed;
import org.apache.spark.scheduler.AccumulableInfo;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerTaskEnd;
import scala.jdk.javaapi.CollectionConverters;

/** Sums what tasks report, by the plug-in's count and by Spark's. Spark makes one for each context. */
public final class Observed extends SparkListener {
    static final class Totals {
        long byRdma;
        long bySpark;
        long remoteBytes;
        long remoteBlocks;
        long fetchWaitMs;
        long spilledBytes;
        long fetchFailures;

        void assertAllByRdma() {
            assertTrue(byRdma > 0, "No bytes went by RDMA");
            assertEquals(0, bySpark, "Bytes by Spark's transport");
        }
    }

    private static Totals totals = new Totals();

    static synchronized Totals take() {
        Totals taken = totals;
        totals = new Totals();
        return taken;
    }

    @Override
    public void onTaskEnd(SparkListenerTaskEnd task) {
        add(task);
    }

    private static synchronized void add(SparkListenerTaskEnd task) {
        for (AccumulableInfo info : CollectionConverters.asJava(task.taskInfo().accumulables())) {
            if (info.name().contains(ByteCounts.BY_RDMA)) {
                totals.byRdma += (long) info.update().get();
            } else if (info.name().contains(ByteCounts.BY_SPARK)) {
                totals.bySpark += (long) info.update().get();
            }
        }
        if (task.reason() instanceof FetchFailed) {
            totals.fetchFailures++;
        } else if (task.taskInfo().successful()) {
            var read = task.taskMetrics().shuffleReadMetrics();
            totals.remoteBytes += read.remoteBytesRead();
            totals.remoteBlocks += read.remoteBlocksFetched();
            totals.fetchWaitMs += read.fetchWaitTime();
            totals.spilledBytes += task.taskMetrics().diskBytesSpilled();
        }
    }
}
