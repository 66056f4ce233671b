package org.itapi.bench.own;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;

/** The memory and CPU time of this process, on Linux. */
public final class ProcessUse {
    private ProcessUse() {}

    /** Collects the garbage, and returns the resident memory plus the live heap. The heap must be fixed and pre-touched. */
    public static long residentBytes() {
        System.gc();
        long live = Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
        String resident = read(Path.of("/proc/self/smaps_rollup"))
                .lines()
                .filter(line -> line.startsWith("Rss:"))
                .findAny()
                .orElseThrow();
        return live + 1024 * Long.parseLong(resident.replaceAll("\\D", ""));
    }

    /** Adds up the scheduler's figures for each thread, because the process's own count only in ticks. */
    public static long cpuNanos() {
        long nanos = 0;
        for (File thread : Objects.requireNonNull(new File("/proc/self/task").listFiles())) {
            nanos += Long.parseLong(read(thread.toPath().resolve("schedstat")).split(" ", -1)[0]);
        }
        return nanos;
    }

    private static String read(Path file) {
        try {
            return Files.readString(file);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
