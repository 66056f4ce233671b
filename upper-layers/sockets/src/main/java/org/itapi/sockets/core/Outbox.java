package org.itapi.sockets.core;

import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import org.itapi.RemoteBuffer;
import org.itapi.sockets.core.Blocks.Block;
import org.jspecify.annotations.Nullable;

/**
 * Sends bytes to the buffers that the peer has offered, as far as its credits go.
 *
 * <p>It takes only bytes that it can post at once. So whatever a write has taken has its place at the peer, and a close
 * never waits for a slow reader.
 */
final class Outbox {
    /** The most bytes in one message, so that the peer works on one while the next is copied. */
    private static final int PIECE = 128 << 10;

    static final int LARGEST_STAGING = 512 << 10;

    private final SendQueue queue;
    private final Blocks blocks;
    private final ByteBuffer table;
    private final Staging small;
    private final Handshake peer;

    /** rsockets counts no receives for control messages, and an iWARP device breaks when one is missing. */
    private final int keptCredits;

    private final ArrayDeque<RemoteBuffer> targets = new ArrayDeque<>(Handshake.OFFERS);
    private @Nullable Staging large;
    private long targetOffset;
    private int nextEntry = 1;
    private int credits;
    private int sent;
    private boolean sentSinceRelease;

    /** @param table where the peer writes the buffers that it offers */
    Outbox(SendQueue queue, Blocks blocks, ByteBuffer table, Staging small, Handshake peer) {
        this.queue = queue;
        this.blocks = blocks;
        this.table = table;
        this.small = small;
        this.peer = peer;
        credits = peer.credits();
        keptCredits = peer.extended() ? 0 : Math.min(StreamProtocol.CONTROL_RECEIVES, credits / 4);
        targets.add(peer.buffer());
    }

    void granted(int message) {
        int now = (message - sent) & 0xFFFF;
        if (now < credits || now > peer.credits()) {
            throw Errors.violation(
                    "it changed this side's credits from %d to %d, of at most %d", credits, now, peer.credits());
        }
        credits = now;
        if (!peer.extended()) {
            while (targets.size() < Handshake.OFFERS && offeredLength() != 0) {
                takeOffer();
            }
        } else if ((message & Message.WITH_BUFFER) != 0) {
            if (targets.size() == Handshake.OFFERS) {
                throw Errors.violation("it offered a buffer while its last two were unfilled");
            }
            takeOffer();
        }
    }

    /** Tells whether a write of any length would take a byte or more. */
    boolean canWrite() {
        return hasPermit() && small.room() > 0 && (large == null || large.room() > 0);
    }

    /** Sends one message with as many of the sources' bytes as fit, and returns how many. */
    int write(ByteBuffer[] sources, int first, long remaining) {
        if (!hasPermit()) {
            return 0;
        }
        RemoteBuffer target = targets.element();
        Staging staging = stagingFor(remaining);
        int length =
                (int) Math.min(Math.min(remaining, target.length() - targetOffset), Math.min(PIECE, staging.room()));
        if (length == 0) {
            return 0;
        }
        gather(sources, first, staging, length);
        queue.data(staging, length, target, targetOffset);
        credits--;
        sent++;
        sentSinceRelease = true;
        targetOffset += length;
        if (targetOffset == target.length()) {
            nextTarget();
        }
        return length;
    }

    /** Tells whether {@link #trim} has something to give back, here or at the peer. */
    boolean holdsExtra() {
        return large != null || holdsLargeTarget();
    }

    void trim() {
        if (large != null && large.isEmpty()) {
            blocks.give(large.block);
            large = null;
        }
        if (holdsLargeTarget() && queue.hasRoomForData()) {
            sentSinceRelease = false;
            while (!targets.isEmpty()) {
                nextTarget();
                queue.message(Message.RELEASE);
            }
        }
    }

    private boolean holdsLargeTarget() {
        return peer.extended()
                && sentSinceRelease
                && !targets.isEmpty()
                && Math.max(targets.getFirst().length(), targets.getLast().length()) >= Blocks.LEAST_EXTRA;
    }

    private boolean hasPermit() {
        return credits > keptCredits && !targets.isEmpty() && queue.hasRoomForData();
    }

    private void nextTarget() {
        targets.remove();
        targetOffset = 0;
    }

    private long offeredLength() {
        long length = Integer.toUnsignedLong(table.getInt(nextEntry * Handshake.ENTRY + 12));
        VarHandle.acquireFence();
        return length;
    }

    private void takeOffer() {
        int at = nextEntry * Handshake.ENTRY;
        long length = offeredLength();
        targets.add(Handshake.range(table.getLong(at), table.getInt(at + 8), length));
        table.putInt(at + 12, 0);
        nextEntry = (nextEntry + 1) % Handshake.OFFERS;
    }

    private Staging stagingFor(long length) {
        if (length <= small.room() || (length <= small.block.size() / 4 && large == null)) {
            return small;
        }
        int size = Staging.sizeFor(length, LARGEST_STAGING);
        if (large == null || (large.block.size() < size && large.isEmpty())) {
            Block block = blocks.tryTake(size);
            if (block != null) {
                if (large != null) {
                    blocks.give(large.block);
                }
                large = new Staging(block, 0);
            }
        }
        return large != null ? large : small;
    }

    /** The sources' positions move only once the copy is known to be whole. */
    private static void gather(ByteBuffer[] sources, int first, Staging staging, int length) {
        boolean direct = false;
        for (int i = first, done = 0; done < length; i++) {
            int part = Math.min(length - done, sources[i].remaining());
            staging.block.bytes().put(staging.head() + done, sources[i], sources[i].position(), part);
            direct |= sources[i].isDirect();
            done += part;
        }
        if (direct) {
            Blocks.throwIfFaulted();
        }
        for (int i = first, done = 0; done < length; i++) {
            int part = Math.min(length - done, sources[i].remaining());
            sources[i].position(sources[i].position() + part);
            done += part;
        }
    }
}
