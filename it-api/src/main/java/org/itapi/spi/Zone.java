package org.itapi.spi;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import org.itapi.DatagramAddress;
import org.itapi.MemoryOptions;
import org.itapi.Status;

/** A provider's protection zone. Any thread may call it. */
public interface Zone extends Resource {
    /** Allocates zeroed, page-aligned memory that lives as long as the arena. The runtime registers it next. */
    default MemorySegment allocate(long size, Arena arena) {
        return arena.allocate(size, 4096);
    }

    /** Registers native memory, of at least one byte, that any thread may use. Keep the segment reachable. */
    Region register(MemorySegment segment, MemoryOptions options);

    /** Makes a region that posted operations link and unlink. */
    default LinkableRegion createUnlinkedRegion() {
        throw Unsupported.feature("linkable regions");
    }

    /** Makes an unlinked window. */
    default Linkable createWindow(boolean narrow) {
        throw Unsupported.feature("windows");
    }

    /** Makes a shared receive queue. It runs {@code lowWatermark}, from any thread, when an armed limit is passed. */
    default SharedQueue createSharedQueue(int depth, int gather, Runnable lowWatermark) {
        throw Unsupported.feature("shared receive queues");
    }

    /** Makes the queue pair for one connection. Called under the owner's lock, just before it connects or accepts. */
    QueuePair createQueuePair(QueuePairOwner owner);

    /** Makes a datagram queue pair, ready for use. */
    default DatagramPair createDatagramPair(InetAddress local, DatagramOwner owner) {
        throw Unsupported.feature("datagrams");
    }

    /** Prepares a destination. The address may hold any bytes: throw {@link Status#INVALID_ARGUMENT} for foreign ones. */
    default Destination createDestination(DatagramAddress address) {
        throw Unsupported.feature("datagrams");
    }
}
