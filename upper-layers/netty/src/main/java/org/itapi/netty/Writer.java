package org.itapi.netty;

import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelOutboundBuffer;
import io.netty.channel.FileRegion;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.itapi.sockets.core.Connection;

/**
 * Moves a channel's flushed messages to its connection. For the loop's thread.
 *
 * <p>It keeps its place by a message's progress, and leaves the buffer's reader index alone, so one buffer may be written many
 * times.
 */
final class Writer implements ChannelOutboundBuffer.MessageProcessor {
    private static final int MOST_GATHERED = 256;

    /** Gathering stops past this, since a connection seldom has room for more. */
    private static final int ENOUGH_BYTES = 512 << 10;

    private final Channel channel;
    private final Runnable askForTurn;
    private final RegionChunk chunk = new RegionChunk();
    private ByteBuffer[] gathered = new ByteBuffer[1];
    private int count;
    private long length;

    /** How much of the first message has gone, until that one is gathered. */
    private int skipped;

    private boolean waiting;

    Writer(Channel channel, Runnable askForTurn) {
        this.channel = channel;
        this.askForTurn = askForTurn;
    }

    /** Tells whether messages are left for the channel's next turn. A flush before then would be in vain. */
    boolean isWaiting() {
        return waiting;
    }

    void resume() {
        waiting = false;
    }

    /** Lets go of what it holds for a message that will never be sent. */
    void abandon() {
        chunk.release();
    }

    void write(ChannelOutboundBuffer messages, Connection connection) throws Exception {
        for (int spins = channel.config().getWriteSpinCount(); !messages.isEmpty(); spins--) {
            if (spins == 0) {
                waiting = true;
                askForTurn.run();
                return;
            }
            boolean tookAll = messages.current() instanceof FileRegion region
                    ? writeRegion(region, messages, connection)
                    : writeBuffers(messages, connection);
            if (!tookAll) {
                // The connection gives notice when it has room.
                waiting = true;
                return;
            }
        }
    }

    @Override
    public boolean processMessage(Object message) {
        if (!(message instanceof ByteBuf buffer)) {
            return false;
        }
        int from = buffer.readerIndex() + skipped;
        int bytes = buffer.readableBytes() - skipped;
        skipped = 0;
        if (bytes == 0) {
            return true;
        }
        if (buffer.nioBufferCount() != 1) {
            for (ByteBuffer part : buffer.nioBuffers(from, Math.min(bytes, ENOUGH_BYTES))) {
                gather(part);
            }
        } else {
            // A buffer has only one view that costs nothing, and the same buffer may come again.
            gather(count == 0 ? buffer.internalNioBuffer(from, bytes) : buffer.nioBuffer(from, bytes));
        }
        return count < MOST_GATHERED && length < ENOUGH_BYTES;
    }

    private void gather(ByteBuffer part) {
        if (count == gathered.length) {
            gathered = Arrays.copyOf(gathered, count * 4);
        }
        gathered[count++] = part;
        length += part.remaining();
    }

    private boolean writeBuffers(ChannelOutboundBuffer messages, Connection connection) throws Exception {
        long written;
        length = 0;
        skipped = (int) messages.currentProgress();
        try {
            messages.forEachFlushedMessage(this);
            written = count == 0 ? 0 : connection.write(gathered, 0, count);
        } finally {
            Arrays.fill(gathered, 0, count, null);
            count = 0;
        }
        removeBytes(messages, written);
        return written == length;
    }

    /** The promises' listeners run in here, and may write more or close the channel. */
    private static void removeBytes(ChannelOutboundBuffer messages, long written) {
        long left = written;
        // Counted, since a listener might add empty buffers without end.
        for (int most = messages.size(); most > 0 && messages.current() instanceof ByteBuf buffer; most--) {
            long unsent = buffer.readableBytes() - messages.currentProgress();
            long part = Math.min(unsent, left);
            left -= part;
            if (part > 0) {
                messages.progress(part);
            }
            if (part < unsent) {
                return;
            }
            messages.remove();
        }
    }

    private boolean writeRegion(FileRegion region, ChannelOutboundBuffer messages, Connection connection)
            throws Exception {
        if (chunk.isEmpty() && region.transferred() < region.count()) {
            chunk.fill(region, channel.alloc());
        }
        long written = chunk.sendTo(connection);
        boolean tookAll = chunk.isEmpty();
        boolean done = tookAll && region.transferred() >= region.count();
        if (written > 0) {
            messages.progress(written);
        }
        if (done) {
            messages.remove();
        }
        return tookAll;
    }
}
