package org.itapi;

import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;

/**
 * Memory that operations may use: IT-API's LMR.
 *
 * <p>After {@link #close()} returns, neither a peer nor the provider touches the memory, windows on it are unlinked,
 * and operations that still name it fail.
 *
 * <p>Manual: {@code it_lmr_create(3)}, {@code itapi-memory(7)}.
 */
public interface LocalMemoryRegion extends Handle {
    /** Returns the zone that made this region. */
    ProtectionZone zone();

    /** Returns the memory; an empty segment while the region is unlinked. */
    MemorySegment segment();

    /** Returns the size in bytes. */
    long length();

    /** Returns the rights and addressing. */
    MemoryOptions options();

    /** Tells whether the region has memory, counting links and unlinks that are posted but not yet complete. */
    boolean isLinked();

    /** Returns the whole region as a buffer. */
    default LocalBuffer buffer() {
        return slice(0, length());
    }

    /** Returns part of the region as a buffer. */
    default LocalBuffer slice(long offset, long length) {
        return LocalBuffer.of(this, offset, length);
    }

    /** Returns what a peer needs to access the region, within the region's rights. */
    RemoteBuffer remoteBuffer();

    /**
     * Replaces the remote rights. The old key stops working; get the new one from {@link #remoteBuffer()}. Needs {@link
     * Capability#REGION_MODIFY}.
     *
     * @throws ItException with {@link Status#PEER_STALLED} if a stopped peer may yet finish an access under the old key.
     *     The new rights and key hold all the same
     */
    void modify(Access... access);

    /** Orders this thread's earlier stores before what it does next. Posting does so too. */
    default void flushToMemory() {
        VarHandle.fullFence();
    }

    /** Makes this thread's next loads see what peers have written. Call it in a loop that watches memory. */
    default void refreshFromMemory() {
        VarHandle.acquireFence();
    }
}
