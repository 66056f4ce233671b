package org.itapi.netty;

import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelPipeline;
import io.netty.channel.RecvByteBufAllocator;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.itapi.sockets.core.Connection;

/** Passes a connection's bytes up a pipeline, as far as auto-read and {@code read()} ask for them. For the loop's thread. */
final class Reader {
    private final Channel channel;
    private final Runnable askForTurn;

    /** Whether a {@code read()} has had no bytes yet. Any thread may withdraw it. */
    private volatile boolean requested;

    /** Whether the connection may have more to give, of which it will send no notice. */
    private boolean more;

    private volatile boolean stopped;

    Reader(Channel channel, Runnable askForTurn) {
        this.channel = channel;
        this.askForTurn = askForTurn;
    }

    void request() {
        requested = true;
        if (more && !stopped) {
            askForTurn.run();
        }
    }

    void withdraw() {
        requested = false;
    }

    void stop() {
        stopped = true;
    }

    boolean isStopped() {
        return stopped;
    }

    /** Reads one batch if that is wanted, and tells whether the input has ended. */
    boolean read(Connection connection) {
        int waiting = stopped ? 0 : connection.peek();
        more = waiting != 0;
        // As on epoll, the end is reported unasked. Unlike there, bytes before it wait until they are asked for.
        if (waiting == 0 || (waiting > 0 && !isWanted())) {
            return false;
        }
        boolean ended = readBatch(connection);
        if (more && !ended && isWanted()) {
            askForTurn.run();
        }
        return ended;
    }

    private boolean isWanted() {
        return requested || channel.config().isAutoRead();
    }

    @SuppressWarnings("deprecation") // Netty's own interface still returns this type.
    private boolean readBatch(Connection connection) {
        ChannelPipeline pipeline = channel.pipeline();
        RecvByteBufAllocator.Handle sizes = channel.unsafe().recvBufAllocHandle();
        sizes.reset(channel.config());
        Throwable failure = null;
        int count = 0;
        try {
            do {
                ByteBuf buffer = sizes.allocate(channel.alloc());
                count = 0;
                try {
                    sizes.attemptedBytesRead(buffer.writableBytes());
                    count = fill(buffer, connection);
                    sizes.lastBytesRead(count);
                    more = count == sizes.attemptedBytesRead();
                } finally {
                    if (count <= 0) {
                        buffer.release();
                    }
                }
                if (count > 0) {
                    sizes.incMessagesRead(1);
                    requested = false;
                    pipeline.fireChannelRead(buffer);
                }
            } while (count > 0 && !stopped && sizes.continueReading());
        } catch (IOException | RuntimeException | OutOfMemoryError e) {
            failure = e;
        }
        sizes.readComplete();
        pipeline.fireChannelReadComplete();
        if (failure != null) {
            pipeline.fireExceptionCaught(failure);
        }
        return count < 0 || failure != null;
    }

    private static int fill(ByteBuf buffer, Connection connection) throws IOException {
        int at = buffer.writerIndex();
        int count;
        if (buffer.nioBufferCount() == 1) {
            count = connection.read(buffer.internalNioBuffer(at, buffer.writableBytes()));
        } else {
            ByteBuffer whole = ByteBuffer.allocate(buffer.writableBytes());
            count = connection.read(whole);
            buffer.setBytes(at, whole.flip());
        }
        buffer.writerIndex(at + Math.max(count, 0));
        return count;
    }
}
