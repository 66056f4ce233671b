package org.itapi.shm;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.BitSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.IntFunction;
import org.itapi.ItException;
import org.itapi.runtime.jvm.HugePages;
import org.jspecify.annotations.Nullable;

/** An adapter's allocated memory. Each allocation has a memfd of its own, so a late write never lands in another. */
final class Allocations {
    /** A peer that was offered an allocation. Any thread may call it. */
    interface User {
        /** Returns the key that the peer is using now, or 0. */
        int keyInUse();

        /** Breaks the peer's connection if it still uses a key. */
        void evictIfUsing(int key);

        /** Tells the peer that an allocation is freed. The caller holds no endpoint's lock. */
        void dropped(long allocation);
    }

    /** One allocation. Its monitor guards the descriptor. */
    static final class Allocation {
        final long id;
        final long address;
        final long size;
        final Set<User> users = ConcurrentHashMap.newKeySet(1);
        private int file;

        private Allocation(long id, long address, long size, int file) {
            this.id = id;
            this.address = address;
            this.size = size;
            this.file = file;
        }

        synchronized boolean sendTo(UnixSocket socket) {
            return file >= 0 && socket.send(ControlMessages.encode(new ControlMessages.Offer(id)), file) > 0;
        }

        private synchronized void closeFile() {
            Libc.close(file);
            file = -1;
        }
    }

    private final ConcurrentSkipListMap<Long, Allocation> byAddress = new ConcurrentSkipListMap<>();
    private final Map<Long, Allocation> byId = new ConcurrentHashMap<>();
    private final BitSet indexes = new BitSet();

    private long serial;

    MemorySegment allocate(long size, Arena arena) {
        return adopt(SharedFile.create("region", size), file -> {
            SharedFile.reserve(file, size);
            return SharedFile.map(file, size, SharedFile.Mode.POPULATED, arena, this::discardAndFree);
        });
    }

    MemorySegment allocateHuge(long size, Arena arena) {
        long pooledLength = HugePages.pooledLength(size);
        int pooled = SharedFile.createPooled("region", pooledLength);
        if (pooled >= 0) {
            // These pages stay until the last peer unmaps them: a late access to a hole gets SIGBUS if the pool is
            // empty.
            return adopt(
                            pooled,
                            file -> SharedFile.map(file, pooledLength, SharedFile.Mode.POPULATED, arena, this::free))
                    .asSlice(0, size);
        }
        long length = HugePages.transparentLength(size);
        return adopt(SharedFile.create("region", length), file -> {
                    long address = HugePages.mapTransparent(SharedFile.CALLS, file, length);
                    return SharedFile.own(address, length, arena, this::discardAndFree);
                })
                .asSlice(0, size);
    }

    /** Maps a file and keeps it as an allocation, or else closes it. */
    private MemorySegment adopt(int file, IntFunction<MemorySegment> mapper) {
        try {
            MemorySegment memory = mapper.apply(file);
            var allocation = new Allocation(newId(), memory.address(), memory.byteSize(), file);
            byAddress.put(allocation.address, allocation);
            byId.put(allocation.id, allocation);
            return memory;
        } catch (ItException e) {
            Libc.close(file);
            throw e;
        }
    }

    @Nullable
    Allocation holding(MemorySegment memory) {
        Map.Entry<Long, Allocation> entry = byAddress.floorEntry(memory.address());
        Allocation found = entry == null ? null : entry.getValue();
        return found != null && memory.byteSize() <= found.size - (memory.address() - found.address) ? found : null;
    }

    @Nullable
    Allocation withId(long id) {
        return byId.get(id);
    }

    private void discardAndFree(MemorySegment memory) {
        // A peer's mapping would keep the pages alive.
        SharedFile.discard(memory);
        free(memory);
    }

    private void free(MemorySegment memory) {
        Allocation allocation = Objects.requireNonNull(byAddress.remove(memory.address()));
        byId.remove(allocation.id);
        allocation.closeFile();
        allocation.users.forEach(user -> user.dropped(allocation.id));
        synchronized (this) {
            indexes.clear(KeyPage.index(allocation.id));
        }
    }

    private synchronized long newId() {
        int index = indexes.nextClearBit(0);
        indexes.set(index);
        return ++serial * KeyPage.MOST_ALLOCATIONS + index;
    }
}
