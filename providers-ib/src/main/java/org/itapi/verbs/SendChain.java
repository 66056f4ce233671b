package org.itapi.verbs;

import org.itapi.Failure;
import org.itapi.PostFlags;
import org.itapi.runtime.ring.WorkRecord;
import org.itapi.spi.WorkRequest;

/** A queue pair's preallocated send requests, filled one by one and posted as one linked list. */
final class SendChain {
    private static final int MOST_ENTRIES = 16;

    final Owned memory;

    private final VerbsZone zone;
    private final int inlineLimit;
    private final long inlineOffset;
    private final long stride;
    private final int capacity;
    private final boolean inlinesWrites;
    private int count;
    private Failure fault = VerbsRegion.CLOSED;

    SendChain(VerbsZone zone, Qp.Shape shape) {
        this.zone = zone;
        inlineLimit = shape.inline();
        inlineOffset = Ibv.SendWr.SIZE + shape.sendGather() * Ibv.Sge.SIZE;
        stride = inlineOffset + Math.ceilDiv(inlineLimit, Long.BYTES) * (long) Long.BYTES;
        inlinesWrites = !zone.device.card.has(Quirk.MISSES_INLINE_WRITES);
        capacity = Math.min(MOST_ENTRIES, shape.sends());
        memory = zone.device.c.allocate(capacity * stride + Long.BYTES + Ibv.SendWr.SIZE);
        for (int index = 0; index < capacity; index++) {
            Mem.putLong(entry(index) + Ibv.SendWr.SG_LIST, entry(index) + Ibv.SendWr.SIZE);
        }
    }

    private long entry(int index) {
        return memory.address() + index * stride;
    }

    long first() {
        return memory.address();
    }

    /** Returns where the driver names the first request that it refused. */
    long refusedOut() {
        return entry(capacity);
    }

    /** Returns a signalled empty Write, which is apart from the chain. */
    long closer(long workId) {
        long entry = refusedOut() + Long.BYTES;
        Mem.putLong(entry + Ibv.SendWr.WR_ID, workId | WorkId.SIGNALLED | WorkId.CLOSER);
        Mem.putInt(entry + Ibv.SendWr.OPCODE, C.IBV_WR_RDMA_WRITE);
        Mem.putInt(entry + Ibv.SendWr.FLAGS, C.IBV_SEND_SIGNALED);
        return entry;
    }

    /** Returns why the last {@link #append} gave no entry. */
    Failure fault() {
        return fault;
    }

    int size() {
        return count;
    }

    boolean isEmpty() {
        return count == 0;
    }

    boolean isFull() {
        return count == capacity;
    }

    /** Fills in what all operations have, and returns the entry; or 0 if the request's memory is gone. */
    long append(WorkRequest request, long workId, int opcode, boolean fenced, boolean mayInline) {
        long entry = entry(count);
        int flags = fenced ? C.IBV_SEND_FENCE : 0;
        boolean isMessage =
                opcode == C.IBV_WR_SEND || opcode == C.IBV_WR_SEND_WITH_INV || opcode == C.IBV_WR_RDMA_WRITE_WITH_IMM;
        if (isMessage && request.flags().has(PostFlags.SOLICITED)) {
            flags |= C.IBV_SEND_SOLICITED;
        }
        long length = request.length();
        int slices;
        if (opcode == C.IBV_WR_BIND_MW || opcode == C.IBV_WR_LOCAL_INV) {
            slices = 0;
        } else if ((isMessage || (opcode == C.IBV_WR_RDMA_WRITE && inlinesWrites))
                && mayInline
                && length > 0
                && length <= inlineLimit) {
            flags |= C.IBV_SEND_INLINE;
            slices = stageInline(request, entry);
        } else {
            slices = gather(request, entry + Ibv.SendWr.SIZE);
        }
        if (slices < 0) {
            return 0;
        }
        Mem.putLong(entry + Ibv.SendWr.WR_ID, workId);
        Mem.putLong(entry + Ibv.SendWr.NEXT, entry + stride);
        Mem.putInt(entry + Ibv.SendWr.NUM_SGE, slices);
        Mem.putInt(entry + Ibv.SendWr.OPCODE, opcode);
        Mem.putInt(entry + Ibv.SendWr.FLAGS, flags);
        Mem.putInt(entry + Ibv.SendWr.IMM_DATA, 0);
        count++;
        return entry;
    }

    private int gather(WorkRequest request, long list) {
        int slices = request.sliceCount();
        if (slices == 0) {
            return zone.putEmptySlice(list);
        }
        for (int slice = 0; slice < slices; slice++) {
            var region = (VerbsRegion) request.region(slice);
            if (!region.putSlice(list + slice * Ibv.Sge.SIZE, request.offset(slice), request.sliceLength(slice))) {
                fault = VerbsRegion.CLOSED;
                return -1;
            }
        }
        return slices;
    }

    /**
     * The driver reads inline data with a bare memcpy, which would kill the JVM if the caller's arena were closed
     * meanwhile. So it gets a copy, made with Java's checks.
     */
    private int stageInline(WorkRequest request, long entry) {
        // Allocated memory stays while the lock is held, and a request with nothing to follow is posted within that
        // time.
        long plain = request instanceof WorkRecord record && !request.flags().has(PostFlags.MORE)
                ? record.plainAddress()
                : 0;
        if (plain != 0) {
            VerbsRegion.putSlice(entry + Ibv.SendWr.SIZE, plain, request.length(), 0);
            return 1;
        }
        long staged = entry + inlineOffset;
        long at = staged;
        for (int slice = 0; slice < request.sliceCount(); slice++) {
            long length = request.sliceLength(slice);
            Failure failure = ((VerbsRegion) request.region(slice)).copyOut(request.offset(slice), at, length);
            if (failure != null) {
                fault = failure;
                return -1;
            }
            at += length;
        }
        VerbsRegion.putSlice(entry + Ibv.SendWr.SIZE, staged, at - staged, 0);
        return 1;
    }

    /** Ends the list for posting, and asks for a completion of each of its last so many requests. */
    void seal(int signalled) {
        Mem.putLong(entry(count - 1) + Ibv.SendWr.NEXT, 0);
        Mem.putLong(refusedOut(), 0);
        for (int index = count - signalled; index < count; index++) {
            long entry = entry(index);
            Mem.putLong(entry + Ibv.SendWr.WR_ID, Mem.getLong(entry + Ibv.SendWr.WR_ID) | WorkId.SIGNALLED);
            Mem.putInt(entry + Ibv.SendWr.FLAGS, Mem.getInt(entry + Ibv.SendWr.FLAGS) | C.IBV_SEND_SIGNALED);
        }
        count = 0;
    }
}
