package org.itapi.sockets;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.Socket;
import java.net.SocketException;
import java.util.concurrent.CompletableFuture;
import org.itapi.Access;
import org.itapi.LocalMemoryRegion;
import org.itapi.Operation;
import org.itapi.RemoteBuffer;

/**
 * A socket over RDMA, which can also read and write its peer's memory. {@link RdmaSockets} makes them.
 *
 * <p>Manual: {@code it_sockets(3)}.
 */
public final class RdmaSocket extends Socket implements RemoteMemory {
    private final RdmaSocketImpl impl;

    RdmaSocket(RdmaSocketImpl impl) throws SocketException {
        super(impl);
        this.impl = impl;
    }

    @Override
    public LocalMemoryRegion expose(MemorySegment memory, Access... access) throws IOException {
        return impl.connection().expose(zone -> zone.register(memory, access));
    }

    @Override
    public LocalMemoryRegion expose(long size, Access... access) throws IOException {
        return impl.connection().expose(zone -> zone.allocate(size, access));
    }

    @Override
    public CompletableFuture<Long> readRemote(RemoteBuffer source, MemorySegment sink) {
        return OneSided.copy(impl.connectionIfAny(), Operation.READ, source, sink);
    }

    @Override
    public CompletableFuture<Long> writeRemote(RemoteBuffer target, MemorySegment source) {
        return OneSided.copy(impl.connectionIfAny(), Operation.WRITE, target, source);
    }

    @Override
    public CompletableFuture<Long> fetchAdd(RemoteBuffer target, long addend) {
        return OneSided.atomic(impl.connectionIfAny(), Operation.FETCH_ADD, target, addend, 0);
    }

    @Override
    public CompletableFuture<Long> compareSwap(RemoteBuffer target, long expected, long desired) {
        return OneSided.atomic(impl.connectionIfAny(), Operation.COMPARE_SWAP, target, desired, expected);
    }
}
