package org.itapi.spark;

import com.codahale.metrics.Gauge;
import com.codahale.metrics.MetricRegistry;
import java.io.IOException;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.spark.SparkEnv;
import org.apache.spark.api.plugin.ExecutorPlugin;
import org.apache.spark.api.plugin.PluginContext;
import org.apache.spark.network.buffer.FileSegmentManagedBuffer;
import org.apache.spark.network.buffer.ManagedBuffer;
import org.apache.spark.storage.BlockManager;
import org.apache.spark.storage.ShuffleBlockBatchId;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Opens an executor's transport, and tells the driver where it listens. If that fails, Spark works as without it. */
final class ExecutorSide implements ExecutorPlugin {
    record Running(Transport transport, ByteCounts.Reporter counts) {}

    private static final Logger LOG = LoggerFactory.getLogger(RdmaPlugin.class);

    /** Thousands of files take seconds to unmap, which the end of the process does faster. */
    private static final Duration CLOSE_WAIT = Duration.ofSeconds(1);

    /** Spark makes the shuffle manager by itself, with no way to hand it anything. A JVM has one executor. */
    static final AtomicReference<@Nullable Running> RUNNING = new AtomicReference<>();

    private @Nullable Running own;

    static @Nullable Running running() {
        return RUNNING.get();
    }

    @Override
    public void init(PluginContext plugin, Map<String, String> fromDriver) {
        if (!fromDriver.containsKey(DriverSide.ENABLED)) {
            return;
        }
        Transport transport = null;
        try {
            transport = open(plugin);
            plugin.ask(new String[] {DriverSide.SERVING, plugin.executorID(), transport.address.toText()});
        } catch (Exception e) {
            if (transport != null) {
                transport.close();
            }
            standAside(plugin, e);
            return;
        }
        own = new Running(transport, new ByteCounts.Reporter(() ->
                (byte[][]) plugin.ask(new String[] {DriverSide.COUNTS})));
        RUNNING.set(own);
        publish(plugin.metricRegistry(), transport);
        LOG.info("Serving shuffle blocks with adapter {} on {}", transport.adapter.name(), transport.address.socket());
    }

    @Override
    public void shutdown() {
        if (own != null && RUNNING.compareAndSet(own, null)) {
            try {
                Thread.ofPlatform()
                        .daemon()
                        .name("itapi-shuffle-close")
                        .start(own.transport::close)
                        .join(CLOSE_WAIT);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
        }
    }

    private static Transport open(PluginContext plugin) throws UnknownHostException {
        // An executor may have been given settings that the driver has not seen.
        Obstacles.in(plugin.conf()).ifPresent(reason -> {
            throw new IllegalStateException(reason + ".");
        });
        BlockManager blocks = SparkEnv.get().blockManager();
        // In local mode there are no peers, and no ID yet. PluginContext.hostname() throws on any other executor.
        InetAddress host = plugin.executorID().equals("driver")
                ? InetAddress.getLoopbackAddress()
                : InetAddress.getByName(blocks.blockManagerId().host());
        return Transport.open(
                Settings.of(plugin.conf()),
                host,
                block -> find(blocks, block),
                executor -> Optional.of((String) plugin.ask(new String[] {DriverSide.FIND, executor}))
                        .filter(text -> !text.isEmpty())
                        .map(ServerAddress::parse));
    }

    private static BlockServer.FileRange find(BlockManager blocks, BlockRange block) throws IOException {
        ManagedBuffer found;
        try {
            found = blocks.getLocalBlockData(
                    new ShuffleBlockBatchId(block.shuffle(), block.map(), block.start(), block.end()));
        } catch (Exception e) {
            // Scala throws checked exceptions without declaring them.
            throw new IOException(e);
        }
        if (found instanceof FileSegmentManagedBuffer range) {
            return new BlockServer.FileRange(range.getFile().toPath(), range.getOffset(), range.getLength());
        }
        found.release();
        throw new IOException("The block is not in a local file.");
    }

    private static void standAside(PluginContext plugin, Exception cause) {
        String reason = Objects.requireNonNullElse(cause.getMessage(), cause.toString());
        LOG.warn("This executor shuffles by Spark's transport. {}", reason);
        try {
            plugin.ask(new String[] {DriverSide.NOT_SERVING, plugin.executorID(), reason});
        } catch (Exception e) {
            LOG.debug("The driver cannot be told", e);
        }
    }

    private static void publish(MetricRegistry metrics, Transport transport) {
        metrics.register("mappedFiles", (Gauge<Long>) transport.files::files);
        metrics.register("mappedBytes", (Gauge<Long>) transport.files::bytes);
        metrics.register("leasedSinkBytes", (Gauge<Long>) transport.sinks::leasedBytes);
        metrics.register("reservedSinkBytes", (Gauge<Long>) transport.sinks::reservedBytes);
    }
}
