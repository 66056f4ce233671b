package org.itapi;

import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Arrays;
import org.itapi.runtime.handle.Ranges;

/**
 * A slice of a region, or a gather list of slices. Immutable, so make it once and post it often.
 *
 * <p>Manual: {@code it_buffer(3)}.
 */
public final class LocalBuffer {
    /** No bytes. */
    public static final LocalBuffer EMPTY = new LocalBuffer(new Slice[0]);

    private record Slice(LocalMemoryRegion region, long offset, long length) {}

    private final Slice[] slices;
    private final long length;

    private LocalBuffer(Slice[] slices) {
        long total = 0;
        for (Slice slice : slices) {
            total = Math.addExact(total, slice.length);
        }
        this.slices = slices;
        this.length = total;
    }

    /** Returns a slice of a region. */
    public static LocalBuffer of(LocalMemoryRegion region, long offset, long length) {
        Ranges.check("region", offset, length, region.length());
        return new LocalBuffer(new Slice[] {new Slice(region, offset, length)});
    }

    /** Joins buffers into one, which an operation reads or fills in order. */
    public static LocalBuffer gather(LocalBuffer... parts) {
        return new LocalBuffer(
                Arrays.stream(parts).flatMap(part -> Arrays.stream(part.slices)).toArray(Slice[]::new));
    }

    /** Returns the size in bytes. */
    public long length() {
        return length;
    }

    /** Returns the number of slices. */
    public int sliceCount() {
        return slices.length;
    }

    /** Returns the region of one slice. */
    public LocalMemoryRegion region(int slice) {
        return slices[slice].region;
    }

    /** Returns where one slice starts in its region. */
    public long offset(int slice) {
        return slices[slice].offset;
    }

    /** Returns the size of one slice. */
    public long sliceLength(int slice) {
        return slices[slice].length;
    }

    /** Returns part of this buffer. */
    public LocalBuffer slice(long offset, long length) {
        Ranges.check("buffer", offset, length, this.length);
        var parts = new ArrayList<Slice>();
        long start = 0;
        for (Slice slice : slices) {
            long from = Math.max(offset, start);
            long to = Math.min(offset + length, start + slice.length);
            if (from < to) {
                parts.add(new Slice(slice.region, slice.offset + from - start, to - from));
            }
            start += slice.length;
        }
        return new LocalBuffer(parts.toArray(Slice[]::new));
    }

    /** Returns the memory of a buffer that is not a gather list. */
    public MemorySegment segment() {
        if (slices.length > 1) {
            throw new ItException(
                    Status.INVALID_ARGUMENT,
                    "A gather list of %d slices is not one segment. Use each slice's region.".formatted(slices.length));
        }
        return slices.length == 0
                ? MemorySegment.NULL
                : slices[0].region.segment().asSlice(slices[0].offset, slices[0].length);
    }

    @Override
    public String toString() {
        return "LocalBuffer[%d bytes in %d slices]".formatted(length, slices.length);
    }
}
