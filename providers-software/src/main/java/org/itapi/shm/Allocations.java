package org.itapi.shm;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.BitSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.stream.Stream;
import org.itapi.ItException;
import org.itapi.Status;
import org.jspecify.annotations.Nullable;

/** An adapter's allocated memory. Each allocation has a memfd of its own, so a late write never lands in another. */
final class Allocations {
    /** From this size, the host's free memory is checked first: the kernel would rather kill a process than refuse. */
    private static final long CHECKED_BYTES = 64 << 20;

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
        requireAvailable(size);
        int file = SharedFile.create("region", size);
        try {
            SharedFile.reserve(file, size);
            MemorySegment memory = SharedFile.map(file, size, SharedFile.Mode.POPULATED, arena, this::free);
            var allocation = new Allocation(newId(), memory.address(), size, file);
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

    private void free(MemorySegment memory) {
        Allocation allocation = Objects.requireNonNull(byAddress.remove(memory.address()));
        byId.remove(allocation.id);
        // A peer's mapping would keep the pages alive.
        SharedFile.discard(memory);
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

    private static void requireAvailable(long size) {
        if (size < CHECKED_BYTES) {
            return;
        }
        long available;
        try (Stream<String> lines = Files.lines(Path.of("/proc/meminfo"))) {
            available = lines.filter(line -> line.startsWith("MemAvailable:") || line.startsWith("SwapFree:"))
                    .mapToLong(line -> 1024 * Long.parseLong(line.replaceAll("\\D", "")))
                    .sum();
        } catch (IOException e) {
            return; // Without /proc, the kernel decides.
        }
        if (size > available) {
            throw new ItException(
                    Status.NO_RESOURCES,
                    "Cannot allocate %d bytes of shared memory: the host has %d available. Ask for less, or map a file."
                            .formatted(size, available));
        }
    }
}
