package org.itapi.spark;

import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.io.InputStream;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.apache.spark.network.buffer.ManagedBuffer;
import org.itapi.util.MemoryAllocator.Lease;

/** A fetched block, as Spark holds it. The last release gives its sink back. Thread-safe. */
final class SinkBuffer extends ManagedBuffer {
    private final Lease sink;
    private final MemorySegment bytes;
    private final Consumer<SinkBuffer> whenFreed;
    private final AtomicInteger references = new AtomicInteger(1);
    private volatile boolean freed;

    SinkBuffer(Lease sink, Consumer<SinkBuffer> whenFreed) {
        this.sink = sink;
        this.bytes = sink.segment();
        this.whenFreed = whenFreed;
    }

    @Override
    public long size() {
        return bytes.byteSize();
    }

    /** Returns a copy, which nothing could stop from outliving the sink. Spark's fetcher uses the stream. */
    @Override
    public ByteBuffer nioByteBuffer() throws IOException {
        try (InputStream in = createInputStream()) {
            return ByteBuffer.wrap(in.readAllBytes());
        }
    }

    @Override
    public InputStream createInputStream() {
        return new Bytes();
    }

    @Override
    public ManagedBuffer retain() {
        references.incrementAndGet();
        return this;
    }

    @Override
    public ManagedBuffer release() {
        if (references.decrementAndGet() == 0) {
            free();
        }
        return this;
    }

    @Override
    public Object convertToNetty() throws IOException {
        return Unpooled.wrappedBuffer(nioByteBuffer());
    }

    @Override
    public Object convertToNettyForSsl() throws IOException {
        return convertToNetty();
    }

    /** Gives the sink back, whoever still holds the block. */
    void free() {
        freed = true;
        sink.close();
        whenFreed.accept(this);
    }

    private final class Bytes extends InputStream {
        private final byte[] one = new byte[1];
        private int position;

        @Override
        public int read() throws IOException {
            return read(one, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
        }

        @Override
        public int read(byte[] into, int offset, int length) throws IOException {
            Objects.checkFromIndexSize(offset, length, into.length);
            int count = Math.min(length, available());
            if (count == 0) {
                return length == 0 ? 0 : -1;
            }
            requireHeld();
            MemorySegment.copy(bytes, ValueLayout.JAVA_BYTE, position, into, offset, count);
            // A task's helper thread may outlive it, and must not pass another task's block off as this one.
            VarHandle.acquireFence();
            requireHeld();
            position += count;
            return count;
        }

        @Override
        public long skip(long wanted) {
            int count = Math.clamp(wanted, 0, available());
            position += count;
            return count;
        }

        @Override
        public int available() {
            return (int) bytes.byteSize() - position;
        }

        private void requireHeld() throws IOException {
            if (freed) {
                throw new IOException("The shuffle block was read after its release.");
            }
        }
    }
}
