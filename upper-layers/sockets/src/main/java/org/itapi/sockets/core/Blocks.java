package org.itapi.sockets.core;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import org.itapi.Access;
import org.itapi.ItException;
import org.itapi.LocalMemoryRegion;
import org.itapi.ProtectionZone;
import org.jspecify.annotations.Nullable;

/** The registered memory of one connection, in that connection's own zone. Used under its lock. */
final class Blocks {
    /** The least size of a block that a connection takes as its traffic grows. */
    static final int LEAST_EXTRA = 16 << 10;

    /** Registered memory, and a view of it in this host's byte order. */
    record Block(MemoryPool.Chunk chunk, LocalMemoryRegion region, ByteBuffer bytes, int reserved) {
        int size() {
            return bytes.capacity();
        }
    }

    private final ProtectionZone zone;
    private final MemoryPool pool;
    private final List<Block> held = new ArrayList<>(2);

    Blocks(ProtectionZone zone, MemoryPool pool) {
        this.zone = zone;
        this.pool = pool;
    }

    /** Takes a block that the connection cannot do without. */
    Block take(int size, Access... access) {
        return register(size, 0, access);
    }

    /** Takes a block, unless that would pass the hub's limit or the system's, such as that on locked memory. */
    @Nullable
    Block tryTake(int size, Access... access) {
        if (!pool.reserve(size)) {
            return null;
        }
        try {
            return register(size, size, access);
        } catch (ItException e) {
            pool.unreserve(size);
            Errors.LOG.log(System.Logger.Level.DEBUG, "A socket goes on with smaller buffers.", e);
            return null;
        }
    }

    @SuppressWarnings("ReferenceEquality") // A record's equals would compare the bytes.
    void give(Block block) {
        held.removeIf(each -> each == block);
        block.region.close();
        pool.unreserve(block.reserved);
        pool.give(block.chunk);
    }

    /** Frees everything, with the zone and what the application exposed in it. */
    void close() {
        zone.close();
        while (!held.isEmpty()) {
            give(held.getLast());
        }
    }

    /**
     * Throws if a copy just before met a missing page of a mapped file. Compiled code reports that late, when the bytes may
     * have been sent, but always on the way back from a native method.
     */
    @SuppressWarnings("ReturnValueIgnored")
    static void throwIfFaulted() {
        Runtime.getRuntime().maxMemory();
    }

    private Block register(int size, int reserved, Access... access) {
        MemoryPool.Chunk chunk = pool.take(size);
        try {
            ByteBuffer bytes = chunk.memory().asByteBuffer().order(ByteOrder.nativeOrder());
            var block = new Block(chunk, zone.register(chunk.memory(), access), bytes, reserved);
            held.add(block);
            return block;
        } catch (ItException e) {
            pool.give(chunk);
            throw e;
        }
    }
}
