package org.itapi;

import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;

/**
 * A set of memory and endpoints that may be used together: IT-API's PZ. A key works only in its own zone.
 *
 * <p>Manual: {@code it_pz_create(3)}, {@code it_lmr_create(3)}.
 */
public interface ProtectionZone extends Handle {
    /** Returns the adapter that made this zone. */
    InterfaceAdapter adapter();

    /** Allocates and registers zeroed, page-aligned memory, which is freed when the region is closed. */
    default LocalMemoryRegion allocate(long size, Access... access) {
        return allocate(size, MemoryOptions.of(access));
    }

    /** Allocates and registers memory, with options. */
    LocalMemoryRegion allocate(long size, MemoryOptions options);

    /**
     * Maps and registers part of a file, until the region is closed. In {@code READ_WRITE} mode the file is created
     * and lengthened as needed.
     */
    default LocalMemoryRegion map(Path file, long offset, long length, FileChannel.MapMode mode, Access... access) {
        return map(file, offset, length, mode, MemoryOptions.of(access));
    }

    /** Maps and registers part of a file, with options. */
    LocalMemoryRegion map(Path file, long offset, long length, FileChannel.MapMode mode, MemoryOptions options);

    /**
     * Registers the caller's native memory. Close the region before its arena: hardware cannot notice that the memory
     * is gone.
     *
     * @throws ItException {@link Status#UNSUITABLE_MEMORY} for a heap or thread-confined segment
     */
    default LocalMemoryRegion register(MemorySegment segment, Access... access) {
        return register(segment, MemoryOptions.of(access));
    }

    /** Registers a direct buffer, from its position to its limit. */
    default LocalMemoryRegion register(ByteBuffer buffer, Access... access) {
        return register(MemorySegment.ofBuffer(buffer), access);
    }

    /** Registers the caller's native memory, with options. */
    LocalMemoryRegion register(MemorySegment segment, MemoryOptions options);

    /**
     * Makes a region with no memory, for {@link Endpoint#postLink(LocalMemoryRegion, MemorySegment, MemoryOptions,
     * long, PostFlags)}. Needs {@link Capability#LINKABLE_REGIONS}.
     */
    LocalMemoryRegion createUnlinkedRegion();

    /** Makes an unlinked window: narrow if the adapter has those, else wide. */
    default RemoteMemoryRegion createRemoteRegion() {
        return createRemoteRegion(RemoteMemoryRegion.Scope.ANY);
    }

    /** Makes an unlinked window. Needs {@link Capability#NARROW_WINDOWS} or {@link Capability#WIDE_WINDOWS}. */
    RemoteMemoryRegion createRemoteRegion(RemoteMemoryRegion.Scope scope);

    /** Makes a queue of receives for many endpoints. Needs {@link Capability#SHARED_RECEIVE_QUEUES}. */
    default SharedReceiveQueue createSharedReceiveQueue(int depth) {
        return createSharedReceiveQueue(depth, 1);
    }

    /** Makes a shared receive queue whose receives may have up to {@code gather} slices. */
    SharedReceiveQueue createSharedReceiveQueue(int depth, int gather);

    /** Makes an unconnected endpoint. It is closed with either dispatcher. */
    default Endpoint createEndpoint(CompletionDispatcher completions, EventDispatcher<ConnectionEvent> connections) {
        return createEndpoint(completions, connections, EndpointOptions.defaults());
    }

    /** Makes an unconnected endpoint, with options. */
    Endpoint createEndpoint(
            CompletionDispatcher completions, EventDispatcher<ConnectionEvent> connections, EndpointOptions options);

    /** Makes a datagram endpoint on one of the adapter's addresses. Needs {@link Capability#DATAGRAMS}. */
    default DatagramEndpoint createDatagramEndpoint(InetAddress local, CompletionDispatcher completions) {
        return createDatagramEndpoint(local, completions, EndpointOptions.defaults());
    }

    /** Makes a datagram endpoint. Of the options, the depths, gather, receive dispatcher and fabric ones apply. */
    DatagramEndpoint createDatagramEndpoint(
            InetAddress local, CompletionDispatcher completions, EndpointOptions options);

    /** Prepares a destination for this zone's datagram endpoints. */
    AddressHandle createAddressHandle(DatagramAddress address);
}
