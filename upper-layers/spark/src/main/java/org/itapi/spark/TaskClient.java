package org.itapi.spark;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.spark.network.buffer.ManagedBuffer;
import org.apache.spark.network.shuffle.BlockFetchingListener;
import org.apache.spark.network.shuffle.BlockStoreClient;
import org.apache.spark.network.shuffle.DownloadFileManager;
import org.apache.spark.network.shuffle.checksum.Cause;
import org.itapi.util.MemoryAllocator.Lease;
import org.jspecify.annotations.Nullable;

/**
 * What one read of a shuffle fetches with. Whatever RDMA cannot deliver goes to Spark's own client, whose retries and
 * errors are the ones that the scheduler expects. Thread-safe.
 */
final class TaskClient extends BlockStoreClient {
    private final Transport transport;
    private final BlockStoreClient sparks;
    private final Set<SinkBuffer> held = ConcurrentHashMap.newKeySet();
    private final AtomicLong byRdma = new AtomicLong();
    private final AtomicLong bySpark = new AtomicLong();

    TaskClient(Transport transport, BlockStoreClient sparks) {
        this.transport = transport;
        this.sparks = sparks;
    }

    @Override
    public void fetchBlocks(
            String host,
            int port,
            String executor,
            String[] names,
            BlockFetchingListener listener,
            @Nullable DownloadFileManager toDisk) {
        var fetch = new TaskFetch(host, port, executor, names, listener);
        if (toDisk != null || fetch.blocks.size() < names.length || !transport.peers.tryFetch(executor, fetch)) {
            sparks.fetchBlocks(host, port, executor, names, fetch, toDisk);
        }
    }

    @Override
    public Cause diagnoseCorruption(
            String host,
            int port,
            String executor,
            int shuffle,
            long map,
            int reduce,
            long checksum,
            String algorithm) {
        return sparks.diagnoseCorruption(host, port, executor, shuffle, map, reduce, checksum, algorithm);
    }

    @Override
    public void getHostLocalDirs(
            String host, int port, String[] executors, CompletableFuture<Map<String, String[]>> dirs) {
        sparks.getHostLocalDirs(host, port, executors, dirs);
    }

    /** Call it in the task's thread, when the task ends. */
    void finish(ByteCounts.Reporter counts) {
        close();
        counts.report(byRdma.get(), bySpark.get());
    }

    /** Takes back the sinks that were never released, as when a task fails between two blocks. */
    @Override
    public void close() {
        held.forEach(SinkBuffer::free);
    }

    private final class TaskFetch implements Fetch, BlockFetchingListener {
        private final String host;
        private final int port;
        private final String executor;
        private final String[] names;
        private final BlockFetchingListener listener;
        private final List<BlockRange> blocks = new ArrayList<>();

        TaskFetch(String host, int port, String executor, String[] names, BlockFetchingListener listener) {
            this.host = host;
            this.port = port;
            this.executor = executor;
            this.names = names;
            this.listener = listener;
            for (String name : names) {
                BlockRange block = BlockRange.parse(name);
                if (block != null) {
                    blocks.add(block);
                }
            }
        }

        @Override
        public List<BlockRange> blocks() {
            return blocks;
        }

        @Override
        public void arrived(int index, Lease bytes) {
            var buffer = new SinkBuffer(bytes, held::remove);
            held.add(buffer);
            byRdma.addAndGet(buffer.size());
            try {
                listener.onBlockFetchSuccess(names[index], buffer);
            } catch (RuntimeException | Error e) {
                listener.onBlockFetchFailure(names[index], e);
            } finally {
                buffer.release();
            }
        }

        @Override
        public void declined(int[] indexes) {
            String[] rest = Arrays.stream(indexes).mapToObj(i -> names[i]).toArray(String[]::new);
            // Spark's client connects on the caller's thread.
            transport.blocking.execute(() -> {
                try {
                    sparks.fetchBlocks(host, port, executor, rest, this, null);
                } catch (RuntimeException | Error e) {
                    Arrays.stream(rest).forEach(name -> listener.onBlockFetchFailure(name, e));
                }
            });
        }

        @Override
        public void onBlockFetchSuccess(String name, ManagedBuffer buffer) {
            bySpark.addAndGet(buffer.size());
            listener.onBlockFetchSuccess(name, buffer);
        }

        @Override
        public void onBlockFetchFailure(String name, Throwable failure) {
            listener.onBlockFetchFailure(name, failure);
        }
    }
}
