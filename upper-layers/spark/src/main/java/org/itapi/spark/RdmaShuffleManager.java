package org.itapi.spark;

import org.apache.spark.SparkConf;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.shuffle.BaseShuffleHandle;
import org.apache.spark.shuffle.ShuffleHandle;
import org.apache.spark.shuffle.ShuffleReadMetricsReporter;
import org.apache.spark.shuffle.ShuffleReader;
import org.apache.spark.shuffle.sort.SortShuffleManager;
import org.apache.spark.util.TaskCompletionListener;

/**
 * Spark's sort shuffle, with a reader that fetches by RDMA. {@link RdmaPlugin} installs it. It is a subclass because
 * Spark SQL tests for that, and would otherwise copy every row.
 */
public final class RdmaShuffleManager extends SortShuffleManager {
    /** Spark calls this. */
    public RdmaShuffleManager(SparkConf conf) {
        super(conf);
    }

    @Override
    @SuppressWarnings("unchecked") // Spark's own manager makes the same cast.
    public <K, C> ShuffleReader<K, C> getReader(
            ShuffleHandle handle,
            int startMap,
            int endMap,
            int startPartition,
            int endPartition,
            TaskContext task,
            ShuffleReadMetricsReporter metrics) {
        ExecutorSide.Running running = ExecutorSide.running();
        if (running == null) {
            return super.getReader(handle, startMap, endMap, startPartition, endPartition, task, metrics);
        }
        SparkEnv env = SparkEnv.get();
        var blocks = env.mapOutputTracker()
                .getMapSizesByExecutorId(handle.shuffleId(), startMap, endMap, startPartition, endPartition);
        var dependency = ((BaseShuffleHandle<K, Object, C>) handle).dependency();
        boolean contiguous = canUseBatchFetch(startPartition, endPartition, task);
        return () -> {
            var client = new TaskClient(running.transport(), env.blockManager().blockStoreClient());
            // Listeners run in reverse order, so this one runs after Spark has stopped taking blocks.
            task.addTaskCompletionListener((TaskCompletionListener) _ -> client.finish(running.counts()));
            return new Reducer<>(env, task, dependency, metrics).read(client, blocks, contiguous);
        };
    }

    @Override
    public boolean unregisterShuffle(int shuffle) {
        try {
            return super.unregisterShuffle(shuffle);
        } finally {
            ExecutorSide.Running running = ExecutorSide.running();
            if (running != null) {
                running.transport().removeShuffle(shuffle);
            }
        }
    }
}
