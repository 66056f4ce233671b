package org.itapi.util;

import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import org.itapi.Access;
import org.itapi.ItException;
import org.itapi.Limit;
import org.itapi.LocalBuffer;
import org.itapi.LocalMemoryRegion;
import org.itapi.MemoryOptions;
import org.itapi.ProtectionZone;
import org.itapi.RemoteBuffer;
import org.itapi.Status;
import org.jspecify.annotations.Nullable;

/**
 * Registered memory in any size, cut from a few large regions. It grows up to a limit, reuses what is given back, and
 * closes a region that has been empty for a second or two. Any thread may use it. It is closed with its zone.
 *
 * <p>Manual: {@code it_memory_allocator(3)}.
 */
public final class MemoryAllocator implements AutoCloseable {
    /**
     * One block, which starts on a cache line and holds whatever its last user left. Close it only once its operations
     * have completed. From then on, calls that reach its memory throw {@link Status#CLOSED}.
     */
    public final class Lease implements AutoCloseable {
        private final long length;
        private volatile FreeSpace.@Nullable Block<LocalMemoryRegion> block;

        private Lease(FreeSpace.Block<LocalMemoryRegion> block, long length) {
            this.block = block;
            this.length = length;
        }

        /** Returns the size that was asked for. */
        public long length() {
            return length;
        }

        /** Returns the block, for a post. */
        public LocalBuffer buffer() {
            var held = held();
            return held.chunk.slice(held.offset, length);
        }

        /** Returns the block's memory. */
        public MemorySegment segment() {
            var held = held();
            return held.chunk.segment().asSlice(held.offset, length);
        }

        /** Returns what a peer needs to access the block. Its key also opens the other blocks of the same region. */
        public RemoteBuffer remoteBuffer() {
            var held = held();
            return held.chunk.remoteBuffer().slice(held.offset, length);
        }

        /** Returns the region that holds the block, for the {@code tryPost} methods. Do not close or modify it. */
        public LocalMemoryRegion region() {
            return held().chunk;
        }

        /** Returns where the block starts in its region. */
        public long offset() {
            return held().offset;
        }

        /** Gives the block back. Only the first call does anything. It never blocks, so it suits a completion's handler. */
        @Override
        public void close() {
            lock.lock();
            try {
                var held = block;
                if (held != null) {
                    block = null;
                    giveBack(held);
                }
            } finally {
                lock.unlock();
            }
        }

        private FreeSpace.Block<LocalMemoryRegion> held() {
            var held = block;
            if (held == null || isClosed()) {
                throw new ItException(
                        Status.CLOSED, "The lease is closed, itself or with its allocator. Allocate a new one.");
            }
            return held;
        }
    }

    private static final long CACHE_LINE = 64;
    private static final long FIRST_REGION = 1 << 20;

    /** Regions double up to this size, and later are an eighth of the total: few of them, and little unused. */
    private static final long LARGE_REGION = 128 << 20;

    private static final Duration SWEEP = Duration.ofSeconds(1);

    private final ProtectionZone zone;
    private final MemoryOptions options;
    private final long limit;
    private final long largestRegion;

    /** Held while a region is made or closed, which is slow. It is taken before {@link #lock}. */
    private final ReentrantLock resizing = new ReentrantLock();

    private final ReentrantLock lock = new ReentrantLock();
    private final Condition changed = lock.newCondition();
    private final FreeSpace<LocalMemoryRegion> space = new FreeSpace<>();
    private final Set<LocalMemoryRegion> regions = new HashSet<>();
    private boolean sweeping;
    private final AtomicLong changes = new AtomicLong();
    private final AtomicLong reserved = new AtomicLong();
    private final AtomicLong leased = new AtomicLong();
    private volatile boolean closed;

    private MemoryAllocator(ProtectionZone zone, long limit, MemoryOptions options) {
        this.zone = zone;
        this.options = options;
        this.limit = wholeLines(Math.min(limit, Long.MAX_VALUE - CACHE_LINE));
        largestRegion = zone.adapter().info().limit(Limit.REGION_SIZE) & -CACHE_LINE;
    }

    /** Makes an allocator whose regions have these rights, and {@code limit} bytes in all. It takes no memory yet. */
    public static MemoryAllocator create(ProtectionZone zone, long limit, Access... access) {
        if (limit < 1) {
            throw new ItException(
                    Status.INVALID_ARGUMENT,
                    "An allocator cannot have a limit of %d bytes. Give 1 or more.".formatted(limit));
        }
        var allocator = new MemoryAllocator(zone, limit, MemoryOptions.of(access));
        allocator.requireOpen();
        return allocator;
    }

    /**
     * Leases a block, without waiting for others to be given back.
     *
     * @throws ItException {@link Status#NO_RESOURCES} at the limit, or when the system has no more; {@link
     *     Status#LIMIT_EXCEEDED} if the size could never fit
     */
    public Lease allocate(long size) {
        return tryAllocate(size)
                .orElseThrow(() -> new ItException(
                        Status.NO_RESOURCES,
                        "The allocator has no gap of %d bytes: %d of its limit of %d are leased. Close leases, or raise the limit."
                                .formatted(size, leased.get(), limit)));
    }

    /**
     * Leases a block, and at the limit waits for others to be given back. Waiters are served in no fixed order.
     *
     * @throws ItException {@link Status#TIMED_OUT}, {@link Status#INTERRUPTED}, or as {@link #tryAllocate}
     */
    public Lease allocate(long size, Duration timeout) {
        Optional<Lease> atOnce = tryAllocate(size);
        if (atOnce.isPresent()) {
            return atOnce.get();
        }
        return new Deadline(timeout, zone)
                .await("%d bytes of an allocator".formatted(size), "Close leases, or raise its limit.", nanos -> {
                    long seen = changes.get();
                    Lease lease = tryAllocate(size).orElse(null);
                    if (lease == null) {
                        awaitChange(seen, nanos);
                    }
                    return lease;
                });
    }

    /**
     * Leases a block, or returns nothing at the limit. It may have to make a region, which takes a while.
     *
     * @throws ItException {@link Status#NO_RESOURCES} when the system has no more; {@link Status#LIMIT_EXCEEDED} if the
     *     size could never fit; {@link Status#CLOSED}
     */
    public Optional<Lease> tryAllocate(long size) {
        long needed = blockSize(size);
        var block = take(needed);
        if (block == null) {
            block = growAndTake(needed);
        }
        return block == null ? Optional.empty() : Optional.of(new Lease(block, size));
    }

    /** Returns the bytes in open leases, each rounded up to whole cache lines. */
    public long leasedBytes() {
        return isClosed() ? 0 : leased.get();
    }

    /** Returns the bytes in the allocator's regions, which is what the limit bounds. */
    public long reservedBytes() {
        return isClosed() ? 0 : reserved.get();
    }

    /** Closes the regions that hold no lease, now. */
    public void trim() {
        closeRegions(space::removeEmpty);
    }

    /** Frees all memory, leased or not, and ends the waits for it. */
    @Override
    public void close() {
        closed = true;
        closeRegions(() -> new ArrayList<>(regions));
    }

    private long blockSize(long size) {
        if (size < 0) {
            throw new ItException(
                    Status.INVALID_ARGUMENT, "A block cannot have %d bytes. Give 0 or more.".formatted(size));
        }
        if (size > Math.min(limit, largestRegion)) {
            throw new ItException(
                    Status.LIMIT_EXCEEDED,
                    "A block of %d bytes can never fit: the allocator's limit is %d, and the adapter's largest region %d. Ask for less, or raise the limit."
                            .formatted(size, limit, largestRegion));
        }
        return wholeLines(Math.max(1, size));
    }

    private FreeSpace.@Nullable Block<LocalMemoryRegion> take(long size) {
        lock.lock();
        try {
            requireOpen();
            var block = space.take(size);
            if (block != null) {
                leased.addAndGet(size);
            }
            return block;
        } finally {
            lock.unlock();
        }
    }

    private FreeSpace.@Nullable Block<LocalMemoryRegion> growAndTake(long size) {
        resizing.lock();
        try {
            // Another thread may have grown it meanwhile.
            var block = take(size);
            if (block != null) {
                return block;
            }
            if (limit - reserved.get() < size) {
                trim();
            }
            return limit - reserved.get() < size ? null : addAndTake(newRegion(size), size);
        } finally {
            resizing.unlock();
        }
    }

    private LocalMemoryRegion newRegion(long needed) {
        long usual = Math.clamp(reserved.get(), FIRST_REGION, Math.max(LARGE_REGION, wholeLines(reserved.get() / 8)));
        long size = Math.max(needed, Math.min(usual, Math.min(limit - reserved.get(), largestRegion)));
        while (true) {
            try {
                return zone.allocate(size, options);
            } catch (ItException e) {
                // A limit on locked memory, or a container's, may still leave room for a smaller region.
                long before = reserved.get();
                if (e.status() != Status.NO_RESOURCES) {
                    throw e;
                }
                trim();
                if (reserved.get() == before) {
                    if (size == needed) {
                        throw e;
                    }
                    size = Math.max(needed, wholeLines(size / 2));
                }
            }
        }
    }

    private FreeSpace.Block<LocalMemoryRegion> addAndTake(LocalMemoryRegion region, long size) {
        lock.lock();
        try {
            regions.add(region);
            reserved.addAndGet(region.length());
            leased.addAndGet(size);
            signalChange();
            return space.addAndTake(region, region.length(), size);
        } finally {
            lock.unlock();
        }
    }

    private void giveBack(FreeSpace.Block<LocalMemoryRegion> block) {
        if (isClosed()) {
            return;
        }
        leased.addAndGet(-block.size());
        space.give(block);
        signalChange();
        if (!sweeping && space.hasEmptyChunk()) {
            Periodic.start("itapi-allocator", SWEEP, this::sweep);
            sweeping = true;
        }
    }

    /** Closes what has been empty since the last sweep, and tells whether another is needed. */
    private boolean sweep() {
        closeRegions(space::removeIdle);
        lock.lock();
        try {
            sweeping = !isClosed() && space.hasEmptyChunk();
            return sweeping;
        } finally {
            lock.unlock();
        }
    }

    private void closeRegions(Supplier<List<LocalMemoryRegion>> choice) {
        resizing.lock();
        try {
            List<LocalMemoryRegion> chosen;
            lock.lock();
            try {
                chosen = choice.get();
                for (LocalMemoryRegion region : chosen) {
                    if (regions.remove(region)) {
                        reserved.addAndGet(-region.length());
                        signalChange();
                    }
                }
            } finally {
                lock.unlock();
            }
            chosen.forEach(LocalMemoryRegion::close);
        } finally {
            resizing.unlock();
        }
    }

    private void signalChange() {
        changes.incrementAndGet();
        changed.signalAll();
    }

    private void awaitChange(long seen, long nanos) throws InterruptedException {
        lock.lockInterruptibly();
        try {
            for (long left = nanos; changes.get() == seen && left > 0; ) {
                left = changed.awaitNanos(left);
            }
        } finally {
            lock.unlock();
        }
    }

    private boolean isClosed() {
        return closed || !zone.isOpen();
    }

    private void requireOpen() {
        if (isClosed()) {
            throw new ItException(Status.CLOSED, "The allocator is closed, itself or with its zone. Create a new one.");
        }
    }

    private static long wholeLines(long size) {
        return (size + CACHE_LINE - 1) & -CACHE_LINE;
    }
}
