package org.itapi.verbs;

import org.itapi.spi.WorkRequest;

/** A queue's one preallocated receive request, filled anew for each post. */
final class ReceiveSlot {
    final Owned memory;

    private final VerbsZone zone;
    private final long list;
    private int slices;

    ReceiveSlot(VerbsZone zone, int gather) {
        this.zone = zone;
        memory = zone.device.c.allocate(Ibv.RecvWr.SIZE + Long.BYTES + gather * Ibv.Sge.SIZE);
        list = refusedOut() + Long.BYTES;
        Mem.putLong(memory.address() + Ibv.RecvWr.SG_LIST, list);
    }

    long refusedOut() {
        return memory.address() + Ibv.RecvWr.SIZE;
    }

    void start() {
        slices = 0;
    }

    /** Adds part of one of the provider's own regions. */
    void add(long address, long length, int key) {
        VerbsRegion.putSlice(list + slices++ * Ibv.Sge.SIZE, address, length, key);
    }

    /** Adds a request's slices, up to {@code most} bytes. Returns false if one's region is closed. */
    boolean add(WorkRequest request, long most) {
        long left = most;
        for (int slice = 0; slice < request.sliceCount() && left > 0; slice++) {
            long length = Math.min(left, request.sliceLength(slice));
            if (!((VerbsRegion) request.region(slice))
                    .putSlice(list + slices++ * Ibv.Sge.SIZE, request.offset(slice), length)) {
                return false;
            }
            left -= length;
        }
        return true;
    }

    /** Returns the {@code struct ibv_recv_wr}. */
    long finish(long workId) {
        Mem.putLong(memory.address() + Ibv.RecvWr.WR_ID, workId);
        Mem.putInt(memory.address() + Ibv.RecvWr.NUM_SGE, slices > 0 ? slices : zone.putEmptySlice(list));
        return memory.address();
    }
}
