package org.itapi.verbs;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.itapi.Access;
import org.itapi.DatagramAddress;
import org.itapi.MemoryOptions;
import org.itapi.spi.DatagramOwner;
import org.itapi.spi.DatagramPair;
import org.itapi.spi.Destination;
import org.itapi.spi.Linkable;
import org.itapi.spi.QueuePair;
import org.itapi.spi.QueuePairOwner;
import org.itapi.spi.Region;
import org.itapi.spi.SharedQueue;
import org.itapi.spi.Zone;

/** A protection domain. */
final class VerbsZone implements Zone {
    final VerbsDevice device;
    final Owned pd;
    /** A region of the provider's own, for requests that move no byte but must name one. */
    final Owned blank;

    final Set<VerbsWindow> windows = ConcurrentHashMap.newKeySet();
    final Set<DatagramQueues> datagramPairs = ConcurrentHashMap.newKeySet();
    final Set<VerbsSharedQueue> sharedQueues = ConcurrentHashMap.newKeySet();

    private final long blankAddress;
    private final int blankKey;

    VerbsZone(VerbsDevice device) {
        device.checkWorking();
        this.device = device;
        try (var undo = new Undo();
                Owned memory = device.c.allocate(Long.BYTES)) {
            pd = undo.add(device.card.createZone());
            blankAddress = memory.address();
            blank = registerOwn(device, pd, memory, Long.BYTES);
            blankKey = Mem.getInt(blank.address() + Ibv.Mr.LKEY);
            undo.keep();
        }
    }

    /** Registers memory of the provider's own, which the result keeps allocated. */
    static Owned registerOwn(VerbsDevice device, Owned pd, Owned memory, long size) {
        int access = C.IBV_ACCESS_LOCAL_WRITE | device.card.bindFlag();
        String purpose = "register " + size + " bytes on " + device.card.name;
        return device.c.own(
                () -> device.c.call(purpose, Call.IBV_REG_MR, pd.address(), memory.address(), size, access),
                Call.IBV_DEREG_MR,
                pd,
                memory);
    }

    /** Writes the gather list of an empty operation, and returns its length. siw refuses a list with no entry. */
    int putEmptySlice(long list) {
        if (!device.card.isIwarp()) {
            return 0;
        }
        VerbsRegion.putSlice(list, blankAddress, 0, blankKey);
        return 1;
    }

    /** Converts remote rights to {@code enum ibv_access_flags}. */
    static int remoteFlags(Set<Access> access) {
        return (access.contains(Access.REMOTE_READ) ? C.IBV_ACCESS_REMOTE_READ : 0)
                | (access.contains(Access.REMOTE_WRITE) ? C.IBV_ACCESS_REMOTE_WRITE : 0)
                | (access.contains(Access.REMOTE_ATOMIC) ? C.IBV_ACCESS_REMOTE_ATOMIC : 0);
    }

    /** Ends whatever could still write to a region that has been deregistered, and returns once nothing can. */
    void stopFilling(VerbsRegion region) {
        sharedQueues.forEach(queue -> queue.stopFilling(region));
        for (Queues pair : device.pairs.all()) {
            if (pair.zone == this) {
                pair.stopFilling(region);
            }
        }
    }

    @Override
    public MemorySegment allocate(long size, Arena arena) {
        return arena.allocate(size, device.card.pageSize);
    }

    @Override
    public Region register(MemorySegment segment, MemoryOptions options) {
        return new VerbsRegion(this, segment, options);
    }

    @Override
    public Linkable createWindow(boolean narrow) {
        var window = new VerbsWindow(this, narrow);
        windows.add(window);
        return window;
    }

    @Override
    public SharedQueue createSharedQueue(int depth, int gather, Runnable lowWatermark) {
        var queue = new VerbsSharedQueue(this, depth, gather, lowWatermark);
        sharedQueues.add(queue);
        return queue;
    }

    @Override
    public QueuePair createQueuePair(QueuePairOwner owner) {
        Supplier<QueuePair> maker = () -> {
            var pair = new ConnectedQueues(this, owner);
            pair.register();
            return pair;
        };
        return owner.sharedQueue().orElse(null) instanceof VerbsSharedQueue queue ? queue.admit(maker) : maker.get();
    }

    @Override
    public DatagramPair createDatagramPair(InetAddress local, DatagramOwner owner) {
        return DatagramQueues.create(this, local, owner);
    }

    @Override
    public Destination createDestination(DatagramAddress address) {
        var destination = new VerbsDestination(this, UdAddress.parse(address), () -> {});
        datagramPairs.forEach(pair -> destination.prepare(pair.source));
        return destination;
    }

    @Override
    public void close() {
        blank.close();
        pd.close();
    }
}
