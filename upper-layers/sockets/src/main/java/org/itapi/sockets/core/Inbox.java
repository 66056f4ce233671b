package org.itapi.sockets.core;

import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import org.itapi.Access;
import org.itapi.RemoteBuffer;
import org.itapi.sockets.core.Blocks.Block;
import org.jspecify.annotations.Nullable;

/**
 * The buffers that the peer writes its bytes to, from their offer until the application has read them.
 *
 * <p>Two small ones are always there. Larger ones are taken while writes are long or the reader lags, up to a limit, and
 * given back when the connection is idle.
 */
final class Inbox {
    static final int LARGEST = 512 << 10;

    /** A buffer that so few messages fill is too small for them. */
    private static final int FEW_MESSAGES = 8;

    private static final class Buffer {
        final Block block;
        final int start;
        final int size;
        final RemoteBuffer remote;
        int filled;
        int read;
        int messages;

        /** Whether the peer has moved on to the next. */
        boolean sealed;

        Buffer(Block block, int start, int size) {
            this.block = block;
            this.start = start;
            this.size = size;
            remote = block.region().remoteBuffer().slice(start, size);
        }

        boolean isSmall() {
            return size < Blocks.LEAST_EXTRA;
        }
    }

    private final Blocks blocks;
    private final ArrayDeque<Buffer> offered = new ArrayDeque<>(Handshake.OFFERS);

    /** The buffers that are offered or unread, in the stream's order. */
    private final ArrayDeque<Buffer> inUse = new ArrayDeque<>(Handshake.OFFERS);

    private final ArrayDeque<Buffer> small = new ArrayDeque<>(Handshake.OFFERS);
    private final ArrayDeque<Buffer> spare = new ArrayDeque<>(0);
    private int limit;
    private long bytesInUse;
    private int available;

    /** The size of the next offer; 0 for a small buffer. */
    private int wanted;

    /** Cuts the small buffers from a block's bytes after an offset. */
    Inbox(Blocks blocks, Block first, int start, int limit) {
        this.blocks = blocks;
        this.limit = limit;
        int size = (first.size() - start) / 2;
        small.add(new Buffer(first, start, size));
        small.add(new Buffer(first, start + size, size));
    }

    void setLimit(int bytes) {
        limit = bytes;
        wanted = Math.min(wanted, largest());
    }

    int available() {
        return available;
    }

    /** Returns the next buffer to offer the peer, if one is due and there is room for it. */
    @Nullable
    RemoteBuffer nextOffer() {
        if (offered.size() == Handshake.OFFERS) {
            return null;
        }
        Buffer buffer = wanted == 0 ? small.poll() : null;
        if (buffer == null) {
            int size = Math.max(wanted, Blocks.LEAST_EXTRA);
            if (bytesInUse + size > limit && bytesInUse > 0) {
                return null;
            }
            buffer = large(size);
        }
        if (buffer == null) {
            return null;
        }
        offered.add(buffer);
        inUse.add(buffer);
        bytesInUse += buffer.size;
        return buffer.remote;
    }

    /** Notes that the peer has written more of its current buffer. */
    void filled(int length) {
        Buffer buffer = offered.peek();
        int room = buffer == null ? 0 : buffer.size - buffer.filled;
        if (buffer == null || length == 0 || length > room) {
            throw Errors.violation("it announced %d bytes, with room for %d in its buffer", length, room);
        }
        buffer.filled += length;
        buffer.messages++;
        available += length;
        if (length == room) {
            offered.remove().sealed = true;
            if (buffer.messages <= FEW_MESSAGES || available > buffer.size) {
                int larger = buffer.isSmall() ? Blocks.LEAST_EXTRA : buffer.size * 4;
                wanted = Math.min(Math.max(wanted, larger), largest());
            }
        }
    }

    /** Notes that the peer is idle, and gives up the rest of its current buffer. */
    void released() {
        Buffer buffer = offered.poll();
        if (buffer == null) {
            throw Errors.violation("it gave back a buffer while it had none");
        }
        buffer.sealed = true;
        wanted = 0;
        if (buffer.read == buffer.filled) {
            inUse.remove(buffer);
            recycle(buffer);
        }
    }

    /** Moves bytes to a sink, or drops them all if there is none, and returns how many. */
    int read(@Nullable ByteBuffer sink) {
        int total = 0;
        while (available > 0 && (sink == null || sink.hasRemaining())) {
            Buffer buffer = inUse.element();
            int length = buffer.filled - buffer.read;
            if (sink != null) {
                length = Math.min(length, sink.remaining());
                sink.put(sink.position(), buffer.block.bytes(), buffer.start + buffer.read, length);
                if (sink.isDirect()) {
                    Blocks.throwIfFaulted();
                }
                sink.position(sink.position() + length);
            }
            buffer.read += length;
            available -= length;
            total += length;
            if (buffer.sealed && buffer.read == buffer.filled) {
                recycle(inUse.remove());
            }
        }
        return total;
    }

    boolean hasSpare() {
        return !spare.isEmpty();
    }

    void freeSpare() {
        while (!spare.isEmpty()) {
            blocks.give(spare.pop().block);
        }
    }

    /** Returns the size that leaves room for four buffers within the limit, or 0 if only small ones do. */
    private int largest() {
        int size = Math.min(Integer.highestOneBit(limit / 4), LARGEST);
        return size < Blocks.LEAST_EXTRA ? 0 : size;
    }

    /** Returns a buffer of a size, or a small one if memory is short. */
    private @Nullable Buffer large(int size) {
        if (!spare.isEmpty() && spare.element().size == size) {
            return spare.pop();
        }
        freeSpare();
        Block block = blocks.tryTake(size, Access.REMOTE_WRITE);
        return block != null ? new Buffer(block, 0, size) : small.poll();
    }

    private void recycle(Buffer buffer) {
        bytesInUse -= buffer.size;
        buffer.filled = 0;
        buffer.read = 0;
        buffer.messages = 0;
        buffer.sealed = false;
        if (buffer.isSmall()) {
            small.push(buffer);
        } else if (buffer.size == wanted) {
            spare.push(buffer);
        } else {
            blocks.give(buffer.block);
        }
    }
}
