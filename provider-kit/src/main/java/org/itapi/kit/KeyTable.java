package org.itapi.kit;

import java.security.SecureRandom;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.itapi.ItException;
import org.itapi.Status;
import org.itapi.runtime.jvm.RunClock;
import org.itapi.spi.EndpointLock;
import org.jspecify.annotations.Nullable;

/** An adapter's live keys. Keys are random, and each has the slot that its low bits name, so a lookup is one load. */
public final class KeyTable {
    /** The number of slots; a key's slot is its remainder by this. */
    public static final int SLOTS = 1 << 17;

    /** Regions and windows together. Half the slots, so that a free one is found in two draws on average. */
    static final int MOST_KEYS = SLOTS / 2;

    private static final Object RESERVED = new Object();

    private final AtomicReferenceArray<@Nullable Object> slots = new AtomicReferenceArray<>(SLOTS);
    private final SecureRandom random = new SecureRandom();
    final KeyMirror mirror;
    final Duration stallTimeout;

    KeyTable(KeyMirror mirror, Duration stallTimeout) {
        this.mirror = mirror;
        this.stallTimeout = stallTimeout;
    }

    /** Draws a key that is not 0, and holds its slot until {@link #release}. */
    int reserve() {
        for (int draws = 0; draws < 1000; draws++) {
            int key = random.nextInt();
            if (key != 0 && slots.compareAndSet(key & (SLOTS - 1), null, RESERVED)) {
                return key;
            }
        }
        throw new ItException(
                Status.NO_RESOURCES,
                "All %d key slots are in use. Close some regions, or let posted links complete.".formatted(SLOTS));
    }

    void release(int key) {
        slots.set(key & (SLOTS - 1), null);
    }

    Grant activate(Grant grant) {
        mirror.publish(grant);
        slots.set(grant.key & (SLOTS - 1), grant);
        return grant;
    }

    /** Stops new uses of a key. Those under way end when their endpoint's lock is released. */
    void revoke(Grant grant) {
        mirror.withdraw(grant);
        release(grant.key);
    }

    @Nullable
    Grant find(int key) {
        return slots.get(key & (SLOTS - 1)) instanceof Grant grant && grant.key == key ? grant : null;
    }

    /**
     * Waits until no peer uses a revoked key, and evicts those that take too long.
     *
     * @throws ItException with {@link Status#PEER_STALLED} after an eviction
     */
    void awaitPeers(Grant grant) {
        long start = RunClock.nanos();
        for (int tries = 0; mirror.isInUse(grant); tries++) {
            if (hasStalled(start)) {
                mirror.evictUsers(grant);
                throw new ItException(
                        Status.PEER_STALLED,
                        "The key is revoked, but a peer was still using it %d ms later, and may yet touch the memory. Close the allocated region instead of reusing its bytes, or raise the stall timeout."
                                .formatted(stallTimeout.toMillis()));
            }
            EndpointLock.pause(tries);
        }
    }

    boolean hasStalled(long sinceNs) {
        return RunClock.since(sinceNs) > TimeUnit.NANOSECONDS.convert(stallTimeout);
    }
}
