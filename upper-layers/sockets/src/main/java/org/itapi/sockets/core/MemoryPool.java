package org.itapi.sockets.core;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.SequencedSet;
import java.util.Set;
import org.itapi.ItException;
import org.itapi.Status;
import org.jspecify.annotations.Nullable;

/**
 * The native memory of a hub's connections. Any thread may use it.
 *
 * <p>It is not a zone's allocated memory, because each connection has a zone of its own, and on {@code shm} an allocation
 * costs a descriptor and is mapped whole by a trusted peer. It comes in slabs, and some is kept for reuse, since closing an arena stops all threads.
 */
final class MemoryPool {
    private static final long MOST_KEPT = 16 << 20;

    private static final long LEAST_SLAB = 512 << 10;

    record Chunk(Slab slab, MemorySegment memory) {}

    /** One arena, cut into chunks of one size. */
    static final class Slab {
        private final Arena arena = Arena.ofShared();
        private final ArrayDeque<Chunk> free = new ArrayDeque<>();
        private final long chunkBytes;
        private final int chunks;

        private Slab(long chunkBytes) {
            this.chunkBytes = chunkBytes;
            chunks = (int) Math.max(1, LEAST_SLAB / chunkBytes);
            MemorySegment memory;
            try {
                memory = arena.allocate(chunks * chunkBytes, 64);
            } catch (OutOfMemoryError e) {
                throw new ItException(
                        Status.NO_RESOURCES, "The system has no memory left for a socket's buffers. Close some.", e);
            }
            for (int i = 0; i < chunks; i++) {
                free.add(new Chunk(this, memory.asSlice(i * chunkBytes, chunkBytes)));
            }
        }

        private boolean isUnused() {
            return free.size() == chunks;
        }
    }

    private final long limit;

    /** The slabs that have a free chunk, by the size of their chunks. */
    private final Map<Long, SequencedSet<Slab>> slabs = new HashMap<>();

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
    Chunk take(long bytes) {
        Chunk used = takeKept(bytes);
        if (used == null) {
            return cut(new Slab(bytes));
        }
        used.memory.fill((byte) 0);
        return used;
    }

    void give(Chunk chunk) {
        Slab slab = chunk.slab;
        synchronized (this) {
            slab.free.push(chunk);
            keptBytes += slab.chunkBytes;
            withFree(slab.chunkBytes).add(slab);
            if (!slab.isUnused() || (keptBytes <= MOST_KEPT && !closed)) {
                return;
            }
            forget(slab);
        }
        slab.arena.close();
    }

    /** Frees what is kept, and from now on whatever comes back. */
    void close() {
        List<Slab> unused;
        synchronized (this) {
            closed = true;
            unused = slabs.values().stream()
                    .flatMap(Set::stream)
                    .filter(Slab::isUnused)
                    .toList();
            unused.forEach(this::forget);
        }
        unused.forEach(slab -> slab.arena.close());
    }

    /** Returns how many bytes are allocated and not lent. */
    synchronized long kept() {
        return keptBytes;
    }

    private synchronized @Nullable Chunk takeKept(long bytes) {
        SequencedSet<Slab> same = withFree(bytes);
        return same.isEmpty() ? null : lend(same.getLast());
    }

    private synchronized Chunk cut(Slab slab) {
        keptBytes += slab.chunks * slab.chunkBytes;
        withFree(slab.chunkBytes).add(slab);
        return lend(slab);
    }

    private Chunk lend(Slab slab) {
        keptBytes -= slab.chunkBytes;
        if (slab.free.size() == 1) {
            withFree(slab.chunkBytes).remove(slab);
        }
        return slab.free.pop();
    }

    private void forget(Slab slab) {
        withFree(slab.chunkBytes).remove(slab);
        keptBytes -= slab.chunks * slab.chunkBytes;
    }

    private SequencedSet<Slab> withFree(long chunkBytes) {
        return slabs.computeIfAbsent(chunkBytes, _ -> new LinkedHashSet<>());
    }
}
