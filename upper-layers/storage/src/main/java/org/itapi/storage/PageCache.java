package org.itapi.storage;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import org.itapi.storage.engine.Cache;
import org.jspecify.annotations.Nullable;

/** The pages of a file that Linux has in memory. The others are read by a call, which may block and can report an error. */
final class PageCache implements Cache, AutoCloseable {
    private final FileChannel channel;
    private final Arena arena = Arena.ofShared();
    private final MemorySegment memory;

    private PageCache(FileChannel channel, long size) throws IOException {
        this.channel = channel;
        memory = channel.map(FileChannel.MapMode.READ_ONLY, 0, size, arena);
    }

    /** Returns null where the file cannot be mapped, or the system would not tell what it holds. */
    static @Nullable PageCache of(Path file, FileChannel channel, long size) {
        // To a user who may not write the file, mincore(2) says that every page is there.
        if (!"Linux".equals(System.getProperty("os.name")) || !Files.isRegularFile(file) || !Files.isWritable(file)) {
            return null;
        }
        try {
            return new PageCache(channel, size);
        } catch (IOException | UnsupportedOperationException _) {
            return null;
        }
    }

    @Override
    public MemorySegment memory() {
        return memory;
    }

    @Override
    public boolean holds(long offset, long length) {
        try {
            // The last page of a file that has shrunk stays, with zeros beyond the end.
            return memory.asSlice(offset, length).isLoaded() && channel.size() >= offset + length;
        } catch (IOException | IllegalStateException _) {
            return false;
        }
    }

    @Override
    public synchronized void close() {
        if (arena.scope().isAlive()) {
            arena.close();
        }
    }
}
