package org.itapi.shm;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.itapi.kit.SoftZone;
import org.itapi.spi.QueuePair;
import org.itapi.spi.QueuePairOwner;

/** A zone whose allocations peers can map. */
final class ShmZone extends SoftZone {
    final long id;
    private final ShmDevice device;

    ShmZone(ShmDevice device) {
        super(device);
        this.device = device;
        id = device.newId();
    }

    @Override
    public MemorySegment allocate(long size, Arena arena) {
        return device.exports.allocations.allocate(size, arena);
    }

    @Override
    public QueuePair createQueuePair(QueuePairOwner owner) {
        return new ShmPair(device, this, owner);
    }
}
