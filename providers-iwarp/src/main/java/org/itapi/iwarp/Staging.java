package org.itapi.iwarp;

import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.itapi.iwarp.mpa.WireBuffer;
import org.itapi.iwarp.rdmap.RdmapStream;
import org.jspecify.annotations.Nullable;

/**
 * The bytes of one direction that lie between a socket and RDMAP. A big buffer is borrowed from a pool for each step,
 * so an idle connection holds none. A few connections may keep theirs while bytes remain; the rest move those bytes to
 * the heap and work in small batches, so that stalled peers cannot pin much memory. One thread at a time.
 */
final class Staging {
    private static final int BATCH = 448 << 10;
    private static final int SMALL_BATCH = 16 << 10;
    private static final int MOST_KEPT = 32;
    private static final int SLOTS = 64;
    /** Slots lie a cache line apart, and each thread starts at its own, so that it meets the buffer that it warmed. */
    private static final int STRIDE = 16;

    private static final AtomicReferenceArray<@Nullable WireBuffer> FREE = new AtomicReferenceArray<>(SLOTS * STRIDE);
    private static final AtomicInteger KEPT = new AtomicInteger();

    private @Nullable WireBuffer buffer;
    private byte @Nullable [] parked;
    private boolean kept;

    /** Returns the buffer, with the bytes that remained in it. Call {@link #park} before the step ends. */
    WireBuffer open() {
        WireBuffer open = buffer;
        if (open == null) {
            open = borrow();
            buffer = open;
            if (parked != null) {
                open.append(parked);
                parked = null;
            }
        }
        return open;
    }

    /** Returns how many bytes to move in one system call, give or take an FPDU. */
    int batch() {
        return kept || KEPT.get() < MOST_KEPT ? BATCH : SMALL_BATCH;
    }

    boolean isEmpty() {
        return buffer == null ? parked == null : buffer.length() == 0;
    }

    /** Ends a step. With {@code mayKeep}, the bytes that remain are expected to be needed again soon. */
    void park(boolean mayKeep) {
        WireBuffer open = buffer;
        if (open == null) {
            return;
        }
        if (open.length() > 0) {
            if (mayKeep && (kept || KEPT.get() < MOST_KEPT)) {
                setKept(true);
                return;
            }
            parked = open.copy(open.start(), open.length());
        }
        giveBack(open);
    }

    /** Drops the bytes. */
    void clear() {
        parked = null;
        if (buffer != null) {
            giveBack(buffer);
        }
    }

    private void setKept(boolean keep) {
        if (kept != keep) {
            kept = keep;
            KEPT.addAndGet(keep ? 1 : -1);
        }
    }

    private static WireBuffer borrow() {
        for (int i = 0; i < SLOTS; i++) {
            WireBuffer free = FREE.get(slot(i));
            if (free != null && FREE.compareAndSet(slot(i), free, null)) {
                return free;
            }
        }
        return new WireBuffer(BATCH + RdmapStream.HEADROOM);
    }

    private void giveBack(WireBuffer open) {
        buffer = null;
        setKept(false);
        open.consume(open.length());
        for (int i = 0; i < SLOTS; i++) {
            if (FREE.get(slot(i)) == null && FREE.compareAndSet(slot(i), null, open)) {
                return;
            }
        }
    }

    private static int slot(int step) {
        return (((int) Thread.currentThread().threadId() * 5 + step) & (SLOTS - 1)) * STRIDE;
    }
}
