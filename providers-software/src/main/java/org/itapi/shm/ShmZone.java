package org.itapi.shm;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import org.itapi.DatagramAddress;
import org.itapi.kit.SoftZone;
import org.itapi.runtime.jvm.HugePages;
import org.itapi.runtime.jvm.PrivateHugePages;
import org.itapi.spi.DatagramOwner;
import org.itapi.spi.DatagramPair;
import org.itapi.spi.Destination;
import org.itapi.spi.QueuePair;
import org.itapi.spi.QueuePairOwner;

/** A zone whose allocations peers can map, unless the adapter keeps them private. */
final class ShmZone extends SoftZone implements HugePages.Source {
    final long id;
    private final ShmDevice device;

    ShmZone(ShmDevice device) {
        super(device);
        this.device = device;
        id = device.newId();
    }

    @Override
    public MemorySegment allocate(long size, Arena arena) {
        return device.sharesAllocations
                ? device.exports.allocations.allocate(size, arena)
                : super.allocate(size, arena);
    }

    @Override
    public MemorySegment allocateHuge(long size, Arena arena) {
        return device.sharesAllocations
                ? device.exports.allocations.allocateHuge(size, arena)
                : PrivateHugePages.get().allocateHuge(size, arena);
    }

    @Override
    public QueuePair createQueuePair(QueuePairOwner owner) {
        return new ShmPair(device, this, owner);
    }

    @Override
    public DatagramPair createDatagramPair(InetAddress local, DatagramOwner owner) {
        return device.datagrams.createPair(this, local, owner);
    }

    @Override
    public Destination createDestination(DatagramAddress address) {
        return device.datagrams.createDestination(address);
    }
}
