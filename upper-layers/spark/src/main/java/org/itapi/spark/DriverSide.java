package org.itapi.spark;

import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkContext;
import org.apache.spark.api.plugin.DriverPlugin;
import org.apache.spark.api.plugin.PluginContext;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerExecutorRemoved;
import org.apache.spark.scheduler.SparkListenerTaskEnd;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;

/** Decides whether the application shuffles by RDMA, keeps the executors' addresses, and logs the totals. */
final class DriverSide implements DriverPlugin {
    // An executor's questions are arrays of strings, which Spark's RPC can read without the plug-in's classes.
    static final String SERVING = "serving";
    static final String NOT_SERVING = "not serving";
    static final String FIND = "find";
    static final String COUNTS = "counts";

    /** The key that tells executors to start. */
    static final String ENABLED = "enabled";

    private static final Logger LOG = LoggerFactory.getLogger(RdmaPlugin.class);
    private static final long LISTENER_WAIT_MS = 10_000;

    /** Of each executor that has opened its adapter. It is empty once the executor is gone. */
    private final Map<String, String> addresses = new ConcurrentHashMap<>();

    private final Set<String> failures = ConcurrentHashMap.newKeySet();

    /** The remote bytes of the executors that use Spark's own reader. */
    private final AtomicLong remoteBytes = new AtomicLong();

    private @Nullable SparkContext context;
    private @Nullable ByteCounts counts;

    @Override
    public synchronized Map<String, String> init(SparkContext starting, PluginContext plugin) {
        SparkConf conf = starting.conf();
        // A wrong setting stops the application here, and not every executor in turn.
        var _ = Settings.of(conf);
        for (String key : Settings.unknownKeys(conf)) {
            LOG.warn("{} is ignored. The plug-in's settings are {}.", key, Settings.ALL);
        }
        context = starting;
        starting.addSparkListener(new Events());
        Optional<String> obstacle = Obstacles.in(conf);
        if (obstacle.isPresent()) {
            LOG.warn("The itapi plug-in leaves the shuffle to Spark's transport: {}.", obstacle.get());
            return Map.of();
        }
        conf.set(Obstacles.SHUFFLE_MANAGER, RdmaShuffleManager.class.getName());
        return Map.of(ENABLED, "true");
    }

    @Override
    public Object receive(Object message) {
        String[] words = (String[]) message;
        return switch (words[0]) {
            case SERVING -> {
                addresses.put(words[1], words[2]);
                yield "";
            }
            case NOT_SERVING -> {
                if (failures.add(words[2])) {
                    LOG.warn(
                            "Executor {} shuffles by Spark's transport, as it cannot open its adapter. {}",
                            words[1],
                            words[2]);
                }
                yield "";
            }
            case FIND -> addresses.getOrDefault(words[1], "");
            case COUNTS -> counts().forExecutors();
            default ->
                throw new IllegalArgumentException(
                        "An executor sent an unknown message. Give the driver and the executors the same itapi-spark.jar.");
        };
    }

    @Override
    public synchronized void shutdown() {
        if (context == null) {
            return;
        }
        try {
            context.listenerBus().waitUntilEmpty(LISTENER_WAIT_MS);
        } catch (TimeoutException e) {
            LOG.debug("The totals leave out the last tasks", e);
        }
        long byRdma = counts == null ? 0 : counts.byRdma();
        long bySpark = (counts == null ? 0 : counts.bySpark()) + remoteBytes.get();
        LOG.atLevel(byRdma == 0 ? Level.WARN : Level.INFO)
                .log("itapi shuffle: {} bytes by RDMA, {} by Spark's transport", byRdma, bySpark);
        if (byRdma + bySpark == 0 && context.conf().getBoolean("spark.shuffle.readHostLocalDisk", true)) {
            LOG.info(
                    "Executors of one host read each other's files directly, unless spark.shuffle.readHostLocalDisk is false.");
        }
    }

    private synchronized ByteCounts counts() {
        if (counts == null) {
            counts = new ByteCounts(Objects.requireNonNull(context));
        }
        return counts;
    }

    private final class Events extends SparkListener {
        @Override
        public void onTaskEnd(SparkListenerTaskEnd task) {
            if (task.taskMetrics() != null
                    && !addresses.containsKey(task.taskInfo().executorId())) {
                remoteBytes.addAndGet(task.taskMetrics().shuffleReadMetrics().remoteBytesRead());
            }
        }

        @Override
        public void onExecutorRemoved(SparkListenerExecutorRemoved executor) {
            addresses.computeIfPresent(executor.executorId(), (_, _) -> "");
        }
    }
}
