package org.itapi.sockets.core;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.itapi.ItException;
import org.itapi.Status;
import org.jspecify.annotations.Nullable;

/**
 * The native memory of a hub's connections. Any thread may use it.
 *
 * <p>It is not a zone's allocated memory, because each connection has a zone of its own, and on {@code shm} an allocation
 * costs a descriptor and is mapped whole by a trusted peer. Some is kept for reuse, since closing an arena stops all threads.
 */
final class MemoryPool {
    private static final long MOST_KEPT = 16 << 20;

    record Chunk(Arena arena, MemorySegment memory) {}

    private final long limit;
    private final Map<Long, ArrayDeque<Chunk>> kept = new HashMap<>();
    private long keptBytes;
    private long reserved;
    private boolean closed;

    MemoryPool(long limit) {
        this.limit = limit;
    }

    /** Counts memory that a connection could do without against the limit, if it fits. */
    synchronized boolean reserve(long bytes) {
        boolean fits = bytes <= limit - reserved;
        reserved += fits ? bytes : 0;
        return fits;
    }

    synchronized void unreserve(long bytes) {
        reserved -= bytes;
    }

    synchronized long reserved() {
        return reserved;
    }

    /** Returns zeroed memory: a peer that claims bytes it never wrote must not be handed another connection's. */
    @SuppressWarnings("MustBeClosedChecker") // Closed when it is given back.
    Chunk take(long bytes) {
        Chunk used = takeKept(bytes);
        if (used != null) {
            used.memory.fill((byte) 0);
            return used;
        }
        Arena arena = Arena.ofShared();
        try {
            return new Chunk(arena, arena.allocate(bytes, 64));
        } catch (OutOfMemoryError e) {
            throw new ItException(
                    Status.NO_RESOURCES, "The system has no " + bytes + " bytes for a socket. Close some.", e);
        }
    }

    void give(Chunk chunk) {
        if (!keep(chunk)) {
            chunk.arena.close();
        }
    }

    void close() {
        List<Chunk> all = new ArrayList<>();
        synchronized (this) {
            closed = true;
            kept.values().forEach(all::addAll);
            kept.clear();
        }
        all.forEach(chunk -> chunk.arena.close());
    }

    private synchronized @Nullable Chunk takeKept(long bytes) {
        ArrayDeque<Chunk> same = kept.get(bytes);
        Chunk chunk = same == null ? null : same.poll();
        keptBytes -= chunk == null ? 0 : bytes;
        return chunk;
    }

    private synchronized boolean keep(Chunk chunk) {
        long bytes = chunk.memory.byteSize();
        if (closed || keptBytes + bytes > MOST_KEPT) {
            return false;
        }
        keptBytes += bytes;
        kept.computeIfAbsent(bytes, _ -> new ArrayDeque<>()).push(chunk);
        return true;
    }
}
