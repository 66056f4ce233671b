package org.itapi.util;

import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.BlockingDeque;
import java.util.concurrent.LinkedBlockingDeque;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.itapi.Access;
import org.itapi.ItException;
import org.itapi.LocalBuffer;
import org.itapi.LocalMemoryRegion;
import org.itapi.ProtectionZone;
import org.itapi.Status;

/**
 * Buffers of one size, cut from one allocated region. Any thread may use it. It is closed with its zone.
 *
 * <p>Manual: {@code it_buffer_pool(3)}.
 */
public final class BufferPool implements AutoCloseable {
    /** One buffer. Closing it gives it back; do that only once its operations have completed. */
    public final class Buffer implements AutoCloseable {
        private final int index;
        private final LocalBuffer whole;
        private final AtomicBoolean lent = new AtomicBoolean();

        private Buffer(int index, LocalBuffer whole) {
            this.index = index;
            this.whole = whole;
        }

        /** Returns the buffer's number in its pool, which makes a good cookie. */
        public int index() {
            return index;
        }

        /** Returns all of the buffer, for a post. */
        public LocalBuffer whole() {
            return whole;
        }

        /** Returns the buffer's first bytes, for a post. */
        public LocalBuffer first(long length) {
            return whole.slice(0, length);
        }

        /** Returns the buffer's memory, which starts on a cache line. */
        public MemorySegment segment() {
            return whole.segment();
        }

        /** Gives the buffer back, if it is lent. */
        @Override
        public void close() {
            if (lent.getAndSet(false)) {
                // The one used last is the likeliest to be in the cache.
                free.addFirst(this);
            }
        }
    }

    private final LocalMemoryRegion region;
    private final List<Buffer> buffers;
    private final BlockingDeque<Buffer> free;

    private BufferPool(LocalMemoryRegion region, int count, long size) {
        this.region = region;
        long stride = region.length() / count;
        buffers = IntStream.range(0, count)
                .mapToObj(i -> new Buffer(i, region.slice(i * stride, size)))
                .toList();
        free = new LinkedBlockingDeque<>(buffers);
    }

    /** Allocates {@code count} buffers of {@code size} bytes each. */
    public static BufferPool allocate(ProtectionZone zone, int count, int size, Access... access) {
        if (count < 1 || size < 1) {
            throw new ItException(
                    Status.INVALID_ARGUMENT,
                    "A pool cannot have %d buffers of %d bytes. Give 1 or more of each.".formatted(count, size));
        }
        return new BufferPool(zone.allocate(count * ((size + 63L) & -64), access), count, size);
    }

    /**
     * Waits for a free buffer. It holds whatever its last user left.
     *
     * @throws ItException {@link Status#TIMED_OUT}, {@link Status#INTERRUPTED} or {@link Status#CLOSED}
     */
    public Buffer acquire(Duration timeout) {
        return lend(new Deadline(timeout, region)
                .await("a free buffer", nanos -> free.pollFirst(nanos, TimeUnit.NANOSECONDS)));
    }

    /**
     * Takes a free buffer, if there is one. Never blocks, so it suits a completion's handler.
     *
     * @throws ItException {@link Status#CLOSED}
     */
    public Optional<Buffer> tryAcquire() {
        if (!region.isOpen()) {
            throw new ItException(Status.CLOSED, "The pool is closed. Allocate a new one.");
        }
        return Optional.ofNullable(free.pollFirst()).map(BufferPool::lend);
    }

    private static Buffer lend(Buffer buffer) {
        buffer.lent.set(true);
        return buffer;
    }

    /** Returns the buffer with an {@link Buffer#index()}, such as a completion's cookie. It does not acquire it. */
    public Buffer get(long index) {
        if (index < 0 || index >= buffers.size()) {
            throw new ItException(
                    Status.OUT_OF_RANGE,
                    "The pool has no buffer %d. Give an index below %d.".formatted(index, buffers.size()));
        }
        return buffers.get((int) index);
    }

    /** Returns how many buffers are free. */
    public int available() {
        return free.size();
    }

    /** Frees the memory of every buffer, and ends the waits for one. */
    @Override
    public void close() {
        region.close();
    }
}
