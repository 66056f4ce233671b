package org.itapi.sockets;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.nio.channels.ByteChannel;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.GatheringByteChannel;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.itapi.Access;
import org.itapi.LocalMemoryRegion;
import org.itapi.Operation;
import org.itapi.RemoteBuffer;
import org.itapi.sockets.core.Connection;

/**
 * A connection that never blocks, for event loops. Its peer may be a channel or a socket. Any thread may use it. Until it is
 * connected, reads and writes move nothing.
 *
 * <p>Manual: {@code it_socket_channel(3)}.
 */
public final class RdmaChannel implements ByteChannel, GatheringByteChannel, RemoteMemory {
    private final Connection connection;
    private volatile boolean open = true;

    RdmaChannel(Connection connection) {
        this.connection = connection;
    }

    /**
     * Sets the readiness callback. It is called when:
     *
     * <ul>
     *   <li>the connect has succeeded or failed;
     *   <li>there are bytes or the stream's end, at first and after each read that left no bytes behind;
     *   <li>there is room, after a write that left some;
     *   <li>the connection has ended.
     * </ul>
     *
     * <p>It runs on a thread of the SDK, one call at a time, and now and then without cause. It may read and write, or wake
     * an event loop. An event from before this call is not lost.
     */
    public void onReady(Runnable callback) {
        connection.setListener(Objects.requireNonNull(callback));
    }

    /** Tells whether the channel is connected, and throws if its connect has failed. */
    public boolean finishConnect() throws IOException {
        return openConnection().finishConnect();
    }

    /** Returns the peer's address. */
    public InetSocketAddress remoteAddress() {
        return connection.remoteAddress();
    }

    /** Returns this side's address, once it is connected. */
    public Optional<InetSocketAddress> localAddress() {
        return Optional.ofNullable(connection.localAddress());
    }

    /** Reads what has come, and returns how many bytes, or -1 at the end of the stream. */
    @Override
    public int read(ByteBuffer sink) throws IOException {
        if (sink.isReadOnly()) {
            throw new IllegalArgumentException("Read-only buffer");
        }
        try {
            return openConnection().read(sink);
        } catch (SocketException e) {
            throw unlessClosed(e);
        }
    }

    /** Writes what the peer has room for, and returns how many bytes. */
    @Override
    public int write(ByteBuffer source) throws IOException {
        return (int) write(new ByteBuffer[] {source});
    }

    @Override
    public long write(ByteBuffer[] sources) throws IOException {
        return write(sources, 0, sources.length);
    }

    @Override
    public long write(ByteBuffer[] sources, int offset, int length) throws IOException {
        Objects.checkFromIndexSize(offset, length, sources.length);
        try {
            return openConnection().write(sources, offset, length);
        } catch (SocketException e) {
            throw unlessClosed(e);
        }
    }

    /** Ends this side's reading. What the peer sends from now on is dropped. */
    public void shutdownInput() throws IOException {
        openConnection().shutdownInput();
    }

    /** Ends this side's stream, after the bytes written so far. It can still read. */
    public void shutdownOutput() throws IOException {
        openConnection().shutdownOutput();
    }

    @Override
    public LocalMemoryRegion expose(MemorySegment memory, Access... access) throws IOException {
        return openConnection().expose(zone -> zone.register(memory, access));
    }

    @Override
    public LocalMemoryRegion expose(long size, Access... access) throws IOException {
        return openConnection().expose(zone -> zone.allocate(size, access));
    }

    @Override
    public CompletableFuture<Long> readRemote(RemoteBuffer source, MemorySegment sink) {
        return OneSided.copy(connection, Operation.READ, source, sink);
    }

    @Override
    public CompletableFuture<Long> writeRemote(RemoteBuffer target, MemorySegment source) {
        return OneSided.copy(connection, Operation.WRITE, target, source);
    }

    @Override
    public CompletableFuture<Long> fetchAdd(RemoteBuffer target, long addend) {
        return OneSided.atomic(connection, Operation.FETCH_ADD, target, addend, 0);
    }

    @Override
    public CompletableFuture<Long> compareSwap(RemoteBuffer target, long expected, long desired) {
        return OneSided.atomic(connection, Operation.COMPARE_SWAP, target, desired, expected);
    }

    @Override
    public boolean isOpen() {
        return open;
    }

    /** Closes without waiting. The peer reads what was written, and then the end of the stream. */
    @Override
    public void close() {
        open = false;
        connection.close();
    }

    private Connection openConnection() throws ClosedChannelException {
        if (!open) {
            throw new ClosedChannelException();
        }
        return connection;
    }

    private IOException unlessClosed(SocketException failure) {
        return open ? failure : new ClosedChannelException();
    }
}
