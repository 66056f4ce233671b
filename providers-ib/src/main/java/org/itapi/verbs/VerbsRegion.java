package org.itapi.verbs;

import java.lang.foreign.MemorySegment;
import org.itapi.Failure;
import org.itapi.ItException;
import org.itapi.MemoryOptions;
import org.itapi.Status;
import org.itapi.spi.Region;
import org.jspecify.annotations.Nullable;

/** Registered memory. */
final class VerbsRegion implements Region {
    static final Failure CLOSED = Failure.of(
            Status.LOCAL_ACCESS,
            "An operation's region or arena was closed before it had finished. " + WorkId.remedy(Status.LOCAL_ACCESS));

    private static final Failure PAGE_MISSING = Failure.of(
            Status.LOCAL_ACCESS,
            "A page of registered memory is missing: its file was cut short, or its disk is full or failing. Restore the file, and connect again.");

    /** The registration for local use and for windows, whose addresses are absolute. */
    final Owned mr;

    final long address;

    private final VerbsZone zone;
    private final MemorySegment segment;
    /** The registration whose key peers get: a second one if it is zero-based. */
    private final Owned remote;

    private final boolean takesWindows;
    private final int localKey;
    private final int remoteKey;
    private volatile boolean closed;
    private volatile boolean wasSink;

    VerbsRegion(VerbsZone zone, MemorySegment segment, MemoryOptions options) {
        this.zone = zone;
        this.segment = segment;
        address = segment.address();
        Card card = zone.device.card;
        if (options.zeroBased() && address % card.pageSize != 0) {
            throw new ItException(
                    Status.UNSUITABLE_MEMORY,
                    "A zero-based region on %s must start on a page, but this one starts %d bytes into one. Align it, or use a zero-based window."
                            .formatted(card.name, address % card.pageSize));
        }
        int local = options.readOnly() || segment.isReadOnly() ? 0 : C.IBV_ACCESS_LOCAL_WRITE;
        int rights = VerbsZone.remoteFlags(options.access());
        int access = local | (options.zeroBased() ? 0 : rights);
        Owned first;
        boolean binds = card.bindFlag() != 0;
        try {
            first = register(address, access | card.bindFlag());
        } catch (ItException e) {
            // The kernel pins for writing whatever a window may be linked to, which a read-only file does not allow.
            if (e.status() != Status.UNSUITABLE_MEMORY || local != 0 || !binds) {
                throw e;
            }
            first = register(address, access);
            binds = false;
        }
        takesWindows = binds;
        try (var undo = new Undo()) {
            mr = undo.add(first);
            remote = options.zeroBased() ? register(0, local | rights) : mr;
            undo.keep();
        }
        localKey = Mem.getInt(mr.address() + Ibv.Mr.LKEY);
        remoteKey = Mem.getInt(remote.address() + Ibv.Mr.RKEY);
    }

    /** Registers the memory so that peers know its first byte as {@code start}. */
    private Owned register(long start, int access) {
        Card card = zone.device.card;
        long pd = zone.pd.address();
        long size = segment.byteSize();
        String purpose = "register " + size + " bytes on " + card.name;
        return card.c.own(
                () -> {
                    if (card.settings.relaxedOrdering()) {
                        int relaxed = access | C.IBV_ACCESS_RELAXED_ORDERING;
                        return card.c.call(purpose, Call.IBV_REG_MR_IOVA2, pd, address, size, start, relaxed);
                    }
                    return start == address
                            ? card.c.call(purpose, Call.IBV_REG_MR, pd, address, size, access)
                            : card.c.call(purpose, Call.IBV_REG_MR_IOVA, pd, address, size, start, access);
                },
                Call.IBV_DEREG_MR,
                zone.pd);
    }

    @Override
    public void checkWindow(long length) {
        Card card = zone.device.card;
        if (!takesWindows) {
            throw new ItException(
                    Status.UNSUITABLE_MEMORY,
                    "No window can be linked to a read-only mapping on %s. Give the region itself REMOTE_READ, or map the file PRIVATE."
                            .formatted(card.name));
        }
        if (length > 1L << 31 && card.has(Quirk.WINDOWS_UP_TO_2_GIB)) {
            throw new ItException(
                    Status.LIMIT_EXCEEDED,
                    "A window on %s may cover %d bytes, not %d. Use several, or the region's own key."
                            .formatted(card.name, 1L << 31, length));
        }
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

    /** Copies to native memory, or returns why it cannot. */
    @Nullable
    Failure copyOut(long offset, long target, long length) {
        if (closed) {
            return CLOSED;
        }
        try {
            Mem.copy(segment, offset, target, length);
            return null;
        } catch (IllegalStateException e) {
            return CLOSED;
        } catch (InternalError e) {
            return PAGE_MISSING;
        }
    }

    /** Notes that an operation fills this region which its deregistration would not stop. */
    void usedAsSink() {
        if (!wasSink) {
            wasSink = true;
        }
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
        if (wasSink) {
            zone.stopFilling(this);
        }
    }
}
