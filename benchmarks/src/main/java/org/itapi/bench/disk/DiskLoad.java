package org.itapi.bench.disk;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.IntConsumer;
import org.itapi.InterfaceAdapter;
import org.itapi.storage.DiskTarget;
import org.itapi.storage.FileDevice;
import org.itapi.tools.support.Addresses;
import org.itapi.tools.support.Affinity;
import org.itapi.tools.support.ChildJvm;
import org.itapi.tools.support.CommandFailure;
import org.itapi.tools.support.Json;

/**
 * Loads an NVMe target in a second process, whose file is in the page cache. Arguments: {@code ADAPTER SAMPLES CPU CPU}.
 * Each 4 KiB of the disk starts with its own block number, and every read checks its first and last.
 */
public final class DiskLoad {
    private static final String NAME = "nqn.2026-01.org.itapi:bench";
    private static final int DISK = 64 << 20;
    private static final int LARGE = 1 << 20;
    private static final int SMALL = 4096;

    /** As much in flight as a batch of {@code itapi perf write-bw} has. */
    private static final int LARGE_DEPTH = 4;

    private static final Duration WARM_UP = Duration.ofSeconds(3);
    private static final Duration SAMPLE = Duration.ofMillis(500);

    private final NvmeQueue queue;
    private final SplittableRandom random = new SplittableRandom(1);
    private final long[] blocks = new long[NvmeQueue.DEPTH];
    private long started;
    private long finished;

    private DiskLoad(NvmeQueue queue) {
        this.queue = queue;
    }

    public static void main(String[] arguments) throws IOException, InterruptedException {
        if (arguments.length == 2) {
            serve(arguments[0], Integer.parseInt(arguments[1]));
            return;
        }
        try (var target = ChildJvm.start(DiskLoad.class, List.of(arguments[0], arguments[3]))) {
            Affinity.pin(Integer.parseInt(arguments[2]));
            try (var adapter = InterfaceAdapter.open(arguments[0])) {
                var load = new DiskLoad(NvmeQueue.connect(
                        adapter, Addresses.parse(target.awaitAnnouncement()), NAME, LARGE_DEPTH * LARGE));
                while (load.finished < DISK / LARGE) {
                    load.rate(NvmeQueue.WRITE, LARGE, LARGE_DEPTH, Duration.ZERO);
                }
                load.sample(WARM_UP);
                for (int i = Integer.parseInt(arguments[1]); i > 0; i--) {
                    System.out.println(Json.of(load.sample(SAMPLE)));
                }
            }
        }
    }

    private static void serve(String adapter, int cpu) throws IOException, InterruptedException {
        Affinity.pin(cpu);
        ChildJvm.exitWithParent();
        Path folder = Files.createTempDirectory("itapi-bench");
        FileDevice device = FileDevice.create(folder.resolve("disk"), DISK);
        // Now, so that nothing stays behind however this ends.
        Files.delete(folder.resolve("disk"));
        Files.delete(folder);
        var target = DiskTarget.listen(
                InterfaceAdapter.open(adapter),
                new InetSocketAddress(InetAddress.getLoopbackAddress(), 0),
                DiskTarget.Protocol.NVME,
                NAME,
                device);
        ChildJvm.announce(Addresses.format(target.address()));
        Thread.currentThread().join();
    }

    private Map<String, Double> sample(Duration time) {
        return Map.of(
                "mib_per_s", rate(NvmeQueue.READ, LARGE, LARGE_DEPTH, time),
                "read_round_trips_per_s", rate(NvmeQueue.READ, SMALL, NvmeQueue.DEPTH, time),
                "write_round_trips_per_s", rate(NvmeQueue.WRITE, SMALL, NvmeQueue.DEPTH, time));
    }

    /** Keeps so many commands under way, and returns how many finished in a second. */
    private double rate(int opcode, int length, int depth, Duration time) {
        long before = finished;
        long start = System.nanoTime();
        IntConsumer next = tag -> {
            finished++;
            check(tag, length, 0);
            check(tag, length, length - SMALL);
            if (System.nanoTime() - start < time.toNanos()) {
                submit(tag, opcode, length);
            }
        };
        for (int tag = 0; tag < depth; tag++) {
            submit(tag, opcode, length);
        }
        while (finished < started) {
            queue.poll(next);
        }
        return (finished - before) * 1e9 / (System.nanoTime() - start);
    }

    /** Large commands go through the disk in order, and small ones at random. */
    private void submit(int tag, int opcode, int length) {
        long place = length == LARGE ? started % (DISK / LARGE) : random.nextInt(DISK / SMALL);
        blocks[tag] = place * length / 512;
        for (int at = 0; at < length && opcode == NvmeQueue.WRITE; at += SMALL) {
            queue.data.putLong(tag * length + at, blocks[tag] + at / 512);
        }
        started++;
        queue.submit(tag, opcode, blocks[tag], length);
    }

    private void check(int tag, int length, int at) {
        if (queue.data.getLong(tag * length + at) != blocks[tag] + at / 512) {
            throw new CommandFailure("Block %d came back wrong.".formatted(blocks[tag] + at / 512));
        }
    }
}
