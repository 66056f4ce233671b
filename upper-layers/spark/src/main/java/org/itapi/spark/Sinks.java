package org.itapi.spark;

import org.itapi.Access;
import org.itapi.AdapterInfo;
import org.itapi.Capability;
import org.itapi.ItException;
import org.itapi.Limit;
import org.itapi.ProtectionZone;
import org.itapi.util.MemoryAllocator;
import org.itapi.util.MemoryAllocator.Lease;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** The bounded memory into which blocks are read. Thread-safe. */
final class Sinks {
    private final MemoryAllocator memory;
    private final long limit;
    private final long largest;
    private final FirstTime refusals = new FirstTime(LoggerFactory.getLogger(Sinks.class));

    Sinks(ProtectionZone zone, long limit) {
        AdapterInfo info = zone.adapter().info();
        memory = info.capabilities().contains(Capability.READ_SINK_NEEDS_REMOTE_WRITE)
                ? MemoryAllocator.create(zone, limit, Access.REMOTE_WRITE)
                : MemoryAllocator.create(zone, limit);
        this.limit = limit;
        largest = Math.min(Math.min(limit, Integer.MAX_VALUE), info.limit(Limit.MESSAGE_SIZE));
    }

    /** Returns null if there is no room. */
    @Nullable
    Lease take(long size) {
        try {
            Lease sink = size > largest ? null : memory.tryAllocate(size).orElse(null);
            if (sink == null) {
                refusals.warn(
                        "full",
                        () -> "A block of %d bytes found no room in %d bytes of sinks. Raise %s."
                                .formatted(size, limit, Settings.SINK_MEMORY));
            }
            return sink;
        } catch (ItException e) {
            refusals.warn(e.status().name(), () -> "There is no memory to read them into: " + e.getMessage());
            return null;
        }
    }

    long leasedBytes() {
        return memory.leasedBytes();
    }

    long reservedBytes() {
        return memory.reservedBytes();
    }

    void trim() {
        memory.trim();
    }
}
