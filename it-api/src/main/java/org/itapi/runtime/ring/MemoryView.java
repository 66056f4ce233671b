package org.itapi.runtime.ring;

import java.lang.foreign.MemorySegment;
import org.itapi.LocalMemoryRegion;
import org.itapi.MemoryOptions;
import org.itapi.spi.Region;

/** What a region stands for from one registration, link or change of rights until the next. Posts keep it. */
public final class MemoryView {
    public final LocalMemoryRegion handle;
    public final Region region;
    public final MemorySegment segment;
    public final MemoryOptions options;
    public final int key;
    public final long length;
    public final boolean writable;

    /** Whether the arena is the caller's, who may close it at any time. */
    public final boolean foreign;

    /** Whether a post need check nothing but its range. */
    public final boolean simple;

    private volatile long address;
    private volatile boolean current = true;

    /** Where a region's memory comes from. */
    public enum Origin {
        ALLOCATED,
        MAPPED,
        FOREIGN
    }

    public MemoryView(
            LocalMemoryRegion handle,
            Region region,
            MemorySegment segment,
            MemoryOptions options,
            int key,
            Origin origin,
            long messageSize) {
        this.handle = handle;
        this.region = region;
        this.segment = segment;
        this.key = key;
        writable = !options.readOnly() && !segment.isReadOnly();
        this.options = options.withReadOnly(!writable);
        length = segment.byteSize();
        foreign = origin == Origin.FOREIGN;
        simple = writable && !foreign && length <= messageSize;
        address = origin == Origin.ALLOCATED ? segment.address() : 0;
    }

    /** Tells whether new posts may use this view. */
    public boolean isCurrent() {
        return current;
    }

    /** Ends the use by new posts, and unchecked access. To free the memory, wait for the endpoints' locks next. */
    public void retire() {
        current = false;
        address = 0;
    }

    /** Returns the address of memory that the zone allocated and has not freed, or else 0. */
    public long address() {
        return address;
    }
}
