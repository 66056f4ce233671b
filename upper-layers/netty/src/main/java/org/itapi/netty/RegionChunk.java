package org.itapi.netty;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.channel.FileRegion;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.WritableByteChannel;
import java.util.Objects;
import org.itapi.sockets.core.Connection;
import org.jspecify.annotations.Nullable;

/** The next bytes of a file region. The JDK hands a file over 8 KiB at a time, and each such piece would be a message. */
final class RegionChunk implements WritableByteChannel {
    private static final int SIZE = 128 << 10;

    /** Some regions write more than they count, such as those that encrypt. */
    private static final int LEAST_SIZE = 4 << 10;

    private @Nullable ByteBuf bytes;

    boolean isEmpty() {
        return bytes == null;
    }

    void fill(FileRegion region, ByteBufAllocator allocator) throws IOException {
        bytes = allocator.ioBuffer(Math.clamp(region.count() - region.transferred(), LEAST_SIZE, SIZE));
        region.transferTo(this, region.transferred());
    }

    /** Sends what the connection has room for, and returns how much. */
    long sendTo(Connection connection) throws IOException {
        ByteBuf unsent = bytes;
        if (unsent == null) {
            return 0;
        }
        ByteBuffer[] parts = unsent.nioBuffers();
        long written = connection.write(parts, 0, parts.length);
        if (!unsent.skipBytes((int) written).isReadable()) {
            release();
        }
        return written;
    }

    void release() {
        if (bytes != null) {
            bytes.release();
            bytes = null;
        }
    }

    @Override
    public int write(ByteBuffer source) {
        ByteBuf sink = Objects.requireNonNull(bytes);
        int count = Math.min(source.remaining(), sink.writableBytes());
        sink.writeBytes(source.slice(source.position(), count));
        source.position(source.position() + count);
        return count;
    }

    @Override
    public boolean isOpen() {
        return bytes != null;
    }

    /** Does nothing: a region has no say over the channel. */
    @Override
    public void close() {}
}
