package org.itapi.verbs;

import java.lang.foreign.MemorySegment;
import org.itapi.Capability;
import org.itapi.ItException;
import org.itapi.MemoryOptions;
import org.itapi.Status;
import org.itapi.spi.Region;

/** Registered memory. */
final class VerbsRegion implements Region {
    // The least that Linux has. On larger pages the kernel refuses what this lets through.
    private static final long PAGE = 4096;

    /** The registration for local use and for windows, whose addresses are absolute. */
    final Owned mr;

    final long address;

    private final VerbsZone zone;
    private final MemorySegment segment;
    /** The registration whose key peers get: a second one if it is zero-based. */
    private final Owned remote;

    private final int localKey;
    private final int remoteKey;
    private volatile boolean closed;
    private volatile boolean wasSink;

    VerbsRegion(VerbsZone zone, MemorySegment segment, MemoryOptions options) {
        this.zone = zone;
        this.segment = segment;
        address = segment.address();
        Card card = zone.device.card;
        if (options.zeroBased() && address % PAGE != 0) {
            throw new ItException(
                    Status.UNSUITABLE_MEMORY,
                    "A zero-based region on %s must start on a page, but this one starts %d bytes into one. Align it, or use a zero-based window."
                            .formatted(card.name, address % PAGE));
        }
        int local = options.readOnly() || segment.isReadOnly() ? 0 : C.IBV_ACCESS_LOCAL_WRITE;
        int bind = card.has(Capability.WIDE_WINDOWS) ? C.IBV_ACCESS_MW_BIND : 0;
        int rights = VerbsZone.remoteFlags(options.access());
        long pd = zone.pd.address();
        long size = segment.byteSize();
        try (var undo = new Undo()) {
            mr = undo.add(
                    register(Call.IBV_REG_MR, pd, address, size, local | bind | (options.zeroBased() ? 0 : rights)));
            remote = options.zeroBased() ? register(Call.IBV_REG_MR_IOVA, pd, address, size, 0, local | rights) : mr;
            undo.keep();
        }
        localKey = Mem.getInt(mr.address() + Ibv.Mr.LKEY);
        remoteKey = Mem.getInt(remote.address() + Ibv.Mr.RKEY);
    }

    private Owned register(Call call, long... arguments) {
        String purpose = "register " + segment.byteSize() + " bytes on " + zone.device.card.name;
        return zone.device.c.own(() -> zone.device.c.call(purpose, call, arguments), Call.IBV_DEREG_MR, zone.pd);
    }

    static void putSlice(long sge, long address, long length, int key) {
        Mem.putLong(sge + Ibv.Sge.ADDR, address);
        Mem.putInt(sge + Ibv.Sge.LENGTH, (int) length);
        Mem.putInt(sge + Ibv.Sge.LKEY, key);
    }

    /** Fills a {@code struct ibv_sge}, and tells whether the region is still open. */
    boolean putSlice(long sge, long offset, long length) {
        putSlice(sge, address + offset, length, localKey);
        return !closed;
    }

    /** Copies to native memory, and tells whether the region and its arena were still open. */
    boolean copyOut(long offset, long target, long length) {
        if (closed) {
            return false;
        }
        try {
            Mem.copy(segment, offset, target, length);
            return true;
        } catch (IllegalStateException | InternalError e) {
            return false; // The latter is what a mapping of a truncated file throws.
        }
    }

    /** Notes that an iWARP Read fills this region, and returns it. */
    VerbsRegion usedAsSink() {
        if (!wasSink) {
            wasSink = true;
        }
        return this;
    }

    @Override
    public int key() {
        return remoteKey;
    }

    @Override
    public void close() {
        closed = true;
        remote.closeNow();
        mr.closeNow();
        // siw checks a Read's sink only at the first byte, and would go on writing to memory that is about to be freed.
        if (wasSink && zone.device.card.isSiw) {
            for (Queues pair : zone.device.pairs.all()) {
                if (pair instanceof ConnectedQueues connected) {
                    connected.stopReadsInto(this);
                }
            }
        }
    }
}
