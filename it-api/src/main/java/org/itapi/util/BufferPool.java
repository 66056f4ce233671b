package org.itapi.util;

import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.BlockingDeque;
import java.util.concurrent.LinkedBlockingDeque;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import org.itapi.Access;
import org.itapi.ItException;
import org.itapi.LocalBuffer;
import org.itapi.LocalMemoryRegion;
import org.itapi.ProtectionZone;
import org.itapi.Status;
import org.jspecify.annotations.Nullable;

/**
 * Buffers of one size, cut from one allocated region. Any thread may use it. It is closed with its zone.
 *
 * <p>Manual: {@code it_buffer_pool(3)}.
 */
public final class BufferPool implements AutoCloseable {
    /** One loan of a buffer. Closing it gives the buffer back; do that only once its operations have completed. */
    public final class Buffer implements AutoCloseable {
        private final Slot slot;

        /** Which loan of the slot this is, or {@link #ANY_LOAN}. */
        private final int loan;

        private Buffer(Slot slot, int loan) {
            this.slot = slot;
            this.loan = loan;
        }

        /** Returns the buffer's number in its pool. */
        public int index() {
            return slot.index;
        }

        /** Returns a number, 0 or more, by which {@link BufferPool#get} finds this loan and no later one. */
        public long cookie() {
            return (long) loan << 32 | slot.index;
        }

        /** Returns all of the buffer, for a post. */
        public LocalBuffer whole() {
            return slot.whole;
        }

        /** Returns the buffer's first bytes, for a post. */
        public LocalBuffer first(long length) {
            return slot.whole.slice(0, length);
        }

        /** Returns the buffer's memory, which starts on a cache line. */
        public MemorySegment segment() {
            return slot.whole.segment();
        }

        /** Ends this loan. Only the first call does anything, even if the buffer has been lent again. */
        @Override
        public void close() {
            Buffer current = slot.lent.get();
            if (current != null
                    && (loan == ANY_LOAN || loan == current.loan)
                    && slot.lent.compareAndSet(current, null)) {
                // The one used last is the likeliest to be in the cache.
                free.addFirst(slot);
            }
        }
    }

    private final class Slot {
        final int index;
        final LocalBuffer whole;
        final Buffer unlent = new Buffer(this, ANY_LOAN);
        final AtomicReference<@Nullable Buffer> lent = new AtomicReference<>();

        /** Written only by the thread that took the slot from the free list. */
        volatile long loans;

        Slot(int index, LocalBuffer whole) {
            this.index = index;
            this.whole = whole;
        }

        Buffer lend() {
            long earlier = loans;
            loans = earlier + 1;
            var buffer = new Buffer(this, (int) (earlier % Integer.MAX_VALUE) + 1);
            lent.set(buffer);
            return buffer;
        }
    }

    /** Stands for the buffer itself: programs look all of them up once, and close those objects after each loan. */
    private static final int ANY_LOAN = 0;

    private final LocalMemoryRegion region;
    private final List<Slot> slots;
    private final BlockingDeque<Slot> free;

    private BufferPool(LocalMemoryRegion region, int count, long size) {
        this.region = region;
        long stride = region.length() / count;
        slots = IntStream.range(0, count)
                .mapToObj(i -> new Slot(i, region.slice(i * stride, size)))
                .toList();
        free = new LinkedBlockingDeque<>(slots);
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
        return new Deadline(timeout, region)
                .await(
                        "a free buffer",
                        "Close each buffer after use, or allocate more.",
                        nanos -> free.pollFirst(nanos, TimeUnit.NANOSECONDS))
                .lend();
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
        return Optional.ofNullable(free.pollFirst()).map(Slot::lend);
    }

    /**
     * Finds a buffer again, and does not acquire it. A {@link Buffer#cookie()} gives that loan, even if it has ended. An
     * {@link Buffer#index()} gives the present loan; if there is none, an object whose close ends any later one.
     */
    public Buffer get(long index) {
        int number = (int) index;
        int loan = (int) (index >> 32);
        if (index < 0 || number < 0 || number >= slots.size() || loan > slots.get(number).loans) {
            throw new ItException(
                    Status.OUT_OF_RANGE,
                    "The pool has no buffer %d. Give an index below %d, or a buffer's cookie."
                            .formatted(index, slots.size()));
        }
        Slot slot = slots.get(number);
        Buffer current = slot.lent.get();
        if (loan == ANY_LOAN) {
            return current == null ? slot.unlent : current;
        }
        return current != null && current.loan == loan ? current : new Buffer(slot, loan);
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
