package org.itapi.it.chaos;

import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.locks.LockSupport;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.management.JMException;
import javax.management.ObjectName;

/**
 * What this process holds. It needs -XX:NativeMemoryTracking=summary.
 *
 * @param heap live bytes after a collection
 * @param offHeap bytes of arenas and direct buffers
 * @param mappings the shm adapter's mappings
 */
record Footprint(long heap, long offHeap, long mappings, long descriptors, long threads) {
    private static final Pattern OTHER = Pattern.compile("Other \\(reserved=\\d+, committed=(\\d+)");

    static Footprint now() {
        String report;
        try {
            report = (String) ManagementFactory.getPlatformMBeanServer()
                    .invoke(
                            new ObjectName("com.sun.management:type=DiagnosticCommand"),
                            "vmNativeMemory",
                            new Object[] {new String[] {"summary", "scale=b"}},
                            new String[] {String[].class.getName()});
        } catch (JMException e) {
            throw new IllegalStateException(e);
        }
        Matcher other = OTHER.matcher(report);
        assertTrue(other.find(), report);
        long mappings = sharedMappings();
        long descriptors = Path.of("/proc/self/fd").toFile().list().length;
        System.gc();
        return new Footprint(
                ManagementFactory.getMemoryPoolMXBeans().stream()
                        .filter(pool -> pool.getCollectionUsage() != null)
                        .mapToLong(pool -> pool.getCollectionUsage().getUsed())
                        .sum(),
                Long.parseLong(other.group(1)),
                mappings,
                descriptors,
                ManagementFactory.getThreadMXBean().getThreadCount());
    }

    static long sharedMappings() {
        try (Stream<String> maps = Files.lines(Path.of("/proc/self/maps"))) {
            return maps.filter(line -> line.contains("memfd:itapi-")).count();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Takes the least of several looks, since an adapter's thread lets go of an ended connection a moment later. */
    static Footprint settled() {
        Footprint least = now();
        for (int i = 0; i < 3; i++) {
            LockSupport.parkNanos(50_000_000);
            Footprint next = now();
            least = new Footprint(
                    Math.min(least.heap, next.heap),
                    Math.min(least.offHeap, next.offHeap),
                    Math.min(least.mappings, next.mappings),
                    Math.min(least.descriptors, next.descriptors),
                    Math.min(least.threads, next.threads));
        }
        return least;
    }

    /** The slack is fixed, so the longer the run, the smaller the leak that shows. Off the heap, it is two staging buffers. */
    boolean isFlatSince(Footprint before) {
        return heap <= before.heap + (128 << 10)
                && offHeap <= before.offHeap + (520 << 10)
                && mappings <= before.mappings
                && descriptors <= before.descriptors
                && threads <= before.threads;
    }

    @Override
    public String toString() {
        return "heap %d KiB, off-heap %d KiB, %d mappings, %d descriptors, %d threads"
                .formatted(heap >> 10, offHeap >> 10, mappings, descriptors, threads);
    }
}
