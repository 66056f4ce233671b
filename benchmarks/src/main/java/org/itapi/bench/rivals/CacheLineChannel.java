package org.itapi.bench.rivals;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.VarHandle;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import org.jspecify.annotations.Nullable;

/** The least that a ping-pong can cost: each side counts in a cache line of a shared mapping, and watches the other's. */
final class CacheLineChannel implements Channel {
    private static final VarHandle COUNTER = ValueLayout.JAVA_LONG.varHandle();

    /** Two lines, because CPUs fetch them in pairs. */
    private static final long SPACING = 128;

    private final Path file;
    private final MemorySegment lines;
    private final long own;
    private long sent;
    private long seen;

    CacheLineChannel(@Nullable String client) throws IOException {
        file = client == null ? Files.createTempFile(Path.of("/dev/shm"), "itapi-bench", "") : Path.of(client);
        own = client == null ? 0 : SPACING;
        try (var shared = FileChannel.open(file, StandardOpenOption.READ, StandardOpenOption.WRITE)) {
            lines = shared.map(FileChannel.MapMode.READ_WRITE, 0, 2 * SPACING, Arena.global());
        }
    }

    @Override
    public String address() {
        return file.toString();
    }

    @Override
    public void connect(String server) throws IOException {
        Files.delete(file);
    }

    /** Carries pings only. */
    @Override
    public void send(long message) {
        COUNTER.setRelease(lines, own, ++sent);
    }

    @Override
    public boolean poll() {
        if ((long) COUNTER.getAcquire(lines, SPACING - own) == seen) {
            return false;
        }
        seen++;
        return true;
    }

    @Override
    public void close() throws IOException {
        Files.deleteIfExists(file);
    }
}
