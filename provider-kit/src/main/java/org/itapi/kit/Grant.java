package org.itapi.kit;

import java.lang.foreign.MemorySegment;
import java.util.Set;
import org.itapi.Access;
import org.itapi.HashAlgorithm;
import org.itapi.MemoryOptions;
import org.jspecify.annotations.Nullable;

/** What one key allows: a range of memory, rights, and where they hold. Immutable. */
public final class Grant {
    final int key;
    final SoftZone zone;
    final MemorySegment memory;
    final long base;
    final int rights;
    final HashAlgorithm hash;
    final @Nullable SoftQueuePair only;
    final @Nullable WindowKey link;

    Grant(
            int key,
            SoftZone zone,
            MemorySegment memory,
            MemoryOptions options,
            @Nullable SoftQueuePair only,
            @Nullable WindowKey link) {
        this.key = key;
        this.zone = zone;
        this.memory = memory;
        this.base = options.zeroBased() ? 0 : memory.address();
        this.rights = bits(options.access());
        this.hash = options.hash();
        this.only = only;
        this.link = link;
    }

    /** Returns the bit that stands for a right in {@link #rights()}. These values never change. */
    public static int bit(Access access) {
        return switch (access) {
            case REMOTE_READ -> 1;
            case REMOTE_WRITE -> 2;
            case REMOTE_ATOMIC -> 4;
            case REMOTE_FLUSH -> 8;
            case REMOTE_DURABLE_FLUSH -> 16;
            case REMOTE_ATOMIC_WRITE -> 32;
            case REMOTE_VERIFY -> 64;
        };
    }

    static int bits(Set<Access> access) {
        int bits = 0;
        for (Access right : access) {
            bits |= bit(right);
        }
        return access.contains(Access.REMOTE_DURABLE_FLUSH) ? bits | bit(Access.REMOTE_FLUSH) : bits;
    }

    /** Returns the key. */
    public int key() {
        return key;
    }

    /** Returns the zone that the key works in. */
    public SoftZone zone() {
        return zone;
    }

    /** Returns the granted memory. */
    public MemorySegment memory() {
        return memory;
    }

    /** Returns the remote address of its first byte. */
    public long base() {
        return base;
    }

    /** Returns the rights, as bits. */
    public int rights() {
        return rights;
    }

    /** Returns the one pair that a narrow window's key works on; null for any other key. */
    public @Nullable SoftQueuePair only() {
        return only;
    }

    /** Returns where a remote address is in {@link #memory()}. */
    public long offsetOf(long address) {
        return address - base;
    }
}
