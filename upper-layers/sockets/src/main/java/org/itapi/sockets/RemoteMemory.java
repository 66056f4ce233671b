package org.itapi.sockets;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import org.itapi.Access;
import org.itapi.LocalMemoryRegion;
import org.itapi.RemoteBuffer;

/**
 * The one-sided operations of a socket or a channel. One side exposes memory and sends its {@link RemoteBuffer} down the
 * stream; the other then reads and changes it, with no call on the first. Any thread may use them.
 *
 * <p>Operations take effect in the order of their calls, but in no order with the stream: wait for the future before telling
 * the peer. A future fails with an {@link IOException}. One that the peer refuses, for a stale key or a missing right, also
 * breaks the connection.
 *
 * <p>Local memory is free once the future is done in any way, {@code cancel} and {@code orTimeout} included. Giving up leaves
 * the connection usable, though some or all of the operation may still take effect at the peer.
 *
 * <p>Manual: {@code it_socket_memory(3)}.
 */
public sealed interface RemoteMemory permits RdmaSocket, RdmaChannel {
    /**
     * Lets this connection's peer, and no other, access native memory until the region or the connection is closed. The same
     * memory may be exposed on many connections. Close them before its arena.
     *
     * @throws org.itapi.ItException if the memory is on the heap or confined to a thread, or cannot be registered
     */
    LocalMemoryRegion expose(MemorySegment memory, Access... access) throws IOException;

    /** Allocates zeroed memory and exposes it. It is freed with the region or the connection. On {@code shm} it is the fastest. */
    LocalMemoryRegion expose(long size, Access... access) throws IOException;

    /**
     * Fills {@code sink} from the start of {@code source}, which must be as long or longer. The future gives the length.
     *
     * @throws IllegalArgumentException if the sink is too long, read-only, or confined to a thread
     */
    CompletableFuture<Long> readRemote(RemoteBuffer source, MemorySegment sink);

    /** Fills a heap or direct buffer from its position to its limit, and moves neither. */
    default CompletableFuture<Long> readRemote(RemoteBuffer source, ByteBuffer sink) {
        return readRemote(source, MemorySegment.ofBuffer(sink));
    }

    /**
     * Copies {@code source} to the start of {@code target}, which must be as long or longer. The future gives the length,
     * once the bytes are in place.
     *
     * @throws IllegalArgumentException if the source is too long, or confined to a thread
     */
    CompletableFuture<Long> writeRemote(RemoteBuffer target, MemorySegment source);

    /** Copies a heap or direct buffer from its position to its limit, and moves neither. */
    default CompletableFuture<Long> writeRemote(RemoteBuffer target, ByteBuffer source) {
        return writeRemote(target, MemorySegment.ofBuffer(source));
    }

    /**
     * Adds to the 8 bytes at the start of {@code target}, in the peer's byte order. The future gives their old value.
     *
     * @throws IllegalArgumentException if the target is shorter, or its address is no multiple of 8
     */
    CompletableFuture<Long> fetchAdd(RemoteBuffer target, long addend);

    /** Stores {@code desired} if the target holds {@code expected}; otherwise as {@link #fetchAdd}. */
    CompletableFuture<Long> compareSwap(RemoteBuffer target, long expected, long desired);
}
