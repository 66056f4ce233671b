package org.itapi.runtime.memory;

import java.lang.foreign.MemorySegment;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.itapi.ItException;
import org.itapi.Limit;
import org.itapi.LocalBuffer;
import org.itapi.LocalMemoryRegion;
import org.itapi.ProtectionZone;
import org.itapi.Status;
import org.itapi.runtime.handle.AbstractHandle;
import org.itapi.runtime.handle.Deadlines;
import org.itapi.runtime.handle.Errors;
import org.itapi.runtime.handle.Features;
import org.itapi.runtime.handle.Ranges;
import org.itapi.runtime.ring.MemoryView;
import org.itapi.runtime.ring.WorkRecord;
import org.itapi.spi.LockGroup;
import org.itapi.spi.Zone;
import org.jspecify.annotations.Nullable;

/** What a zone's regions and windows share, and the check that what is posted belongs to the zone. */
@SuppressWarnings("ReferenceEquality")
public final class ZoneMemory {
    public final ProtectionZone zone;
    public final Features features;
    public final Zone provider;

    /** The locks of the zone's endpoints. */
    public final LockGroup locks = new LockGroup();

    final Deadlines deadlines;

    /** The links that may be in force, by key, for Sends that unlink one. */
    final Map<Integer, Binding> bindings = new ConcurrentHashMap<>();

    final long messageSize;

    public ZoneMemory(ProtectionZone zone, Features features, Deadlines deadlines, Zone provider) {
        this.zone = zone;
        this.features = features;
        this.deadlines = deadlines;
        this.provider = provider;
        messageSize = features.limit(Limit.MESSAGE_SIZE);
    }

    /** Checks one slice for a post. Under an endpoint's lock, the region then stays registered until that is released. */
    public MemoryView check(LocalMemoryRegion region, long offset, long length, boolean sink) {
        MemoryView view = region instanceof MemoryRegion own && own.memory == this ? own.view() : null;
        return view != null && view.simple && Ranges.fit(offset, length, view.length)
                ? view
                : checkFully(region, view, offset, length, sink);
    }

    private MemoryView checkFully(
            LocalMemoryRegion region, @Nullable MemoryView view, long offset, long length, boolean sink) {
        if (view == null) {
            throw unusable(region);
        }
        Ranges.check("region", offset, length, view.length);
        if (sink && !view.writable) {
            throw readOnly(view);
        }
        if (view.foreign) {
            Segments.requireAlive(view.segment);
        }
        checkLength(length);
        return view;
    }

    /** Checks a buffer's shape for a post. Each slice is checked when it is added to a record. */
    public void checkShape(int slices, long length, int gather) {
        if (slices > gather) {
            throw Errors.of(
                    Status.LIMIT_EXCEEDED,
                    "The buffer has %d slices, but this operation takes at most %d. Use fewer, or raise the queue's gather limit as far as the adapter allows.",
                    slices,
                    gather);
        }
        checkLength(length);
    }

    /** Checks a buffer, and makes it a record's. */
    public void fill(WorkRecord record, LocalBuffer buffer, int gather, boolean sink) {
        checkShape(buffer.sliceCount(), buffer.length(), gather);
        record.clearBuffer();
        for (int i = 0; i < buffer.sliceCount(); i++) {
            long offset = buffer.offset(i);
            long length = buffer.sliceLength(i);
            record.addSlice(check(buffer.region(i), offset, length, sink), offset, length);
        }
    }

    /** Checks a run of receives, each {@code stride} bytes after the one before. */
    public MemoryView checkRun(LocalMemoryRegion region, long offset, long length, long stride, int count) {
        Errors.requirePositive("The count", count);
        Errors.requireNotNegative("The stride", stride);
        MemoryView view = check(region, offset, length, true);
        if (stride > 0 && count - 1 > (view.length - offset - length) / stride) {
            throw Errors.of(
                    Status.OUT_OF_RANGE,
                    "%d receives of %d bytes, %d apart from offset %d, do not fit a region of %d bytes. Post fewer, or use a larger region.",
                    count,
                    length,
                    stride,
                    offset,
                    view.length);
        }
        return view;
    }

    /** Checks memory that the caller owns. */
    public void checkForeign(MemorySegment segment) {
        Segments.requireShareable(segment);
        checkSize(segment.byteSize());
    }

    public void checkSize(long size) {
        Errors.requirePositive("The region's size", size);
        features.within(Limit.REGION_SIZE, "The region's size", size);
    }

    public void requireMine(AbstractHandle handle, ZoneMemory itsMemory) {
        handle.requireOpen();
        if (itsMemory != this) {
            throw Errors.of(
                    Status.WRONG_ZONE,
                    "The %s belongs to %s, but is used in %s. Make both in one zone.",
                    handle,
                    itsMemory.zone,
                    zone);
        }
    }

    /** Notes that the peer's Send has revoked a key. */
    public void unlinkedByPeer(int key) {
        Binding binding = bindings.get(key);
        if (binding != null) {
            binding.state.unlinkedByPeer(binding);
        }
    }

    /** Waits out the posts and steps that saw a handle open just before it closed, so that its memory can be freed. */
    void awaitPosts() {
        locks.awaitHolders();
    }

    private void checkLength(long length) {
        if (length > messageSize) {
            features.within(Limit.MESSAGE_SIZE, "The operation's length", length);
        }
    }

    private ItException unusable(LocalMemoryRegion region) {
        MemoryRegion own = Errors.own(MemoryRegion.class, region);
        requireMine(own, own.memory);
        return MemoryRegion.notLinked();
    }

    private static ItException readOnly(MemoryView view) {
        return Errors.of(
                Status.UNSUITABLE_MEMORY,
                "This region of %d bytes is read-only, so no operation can fill it. Use writable memory.",
                view.length);
    }
}
