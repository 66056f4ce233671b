package org.itapi.sockets.core;

import java.nio.ByteOrder;
import org.itapi.Endpoint;
import org.itapi.ItException;
import org.itapi.LocalMemoryRegion;
import org.itapi.PostFlags;
import org.itapi.RemoteBuffer;
import org.itapi.Status;
import org.itapi.sockets.core.Blocks.Block;
import org.jspecify.annotations.Nullable;

/**
 * Posts to a connection's send queue, and counts its places so that no post is refused.
 *
 * <p>An <em>entry</em> is one or two operations with one completion. Completions wake nobody while room is plentiful, so a
 * writer does not disturb a thread that waits to read.
 */
final class SendQueue {
    static final int DEPTH = 31;
    private static final int ENTRIES = DEPTH + 1;

    /** Each entry has room for a table entry and a message. */
    private static final int SCRATCH = 24;

    static final int SCRATCH_BYTES = ENTRIES * SCRATCH;

    /** The cookie of an entry's first operation, which completes only if it fails. */
    static final long SILENT = -1;

    static final PostFlags FIRST_OF_TWO = PostFlags.UNSIGNALLED.with(PostFlags.MORE);

    /** Data leaves these places to the protocol's own messages. */
    private static final int CONTROL_PLACES = 4;

    /** Is told when an entry has succeeded. */
    interface Borrower {
        void completed(int bytes);
    }

    private final Endpoint endpoint;
    private final Block scratch;
    private final boolean immediate;
    private final @Nullable Borrower[] borrowers = new Borrower[ENTRIES];
    private final int[] borrowed = new int[ENTRIES];
    private final byte[] places = new byte[ENTRIES];
    private long posted;
    private long finished;
    private int inUse;

    /**
     * @param scratch a block whose first {@link #SCRATCH_BYTES} are this queue's
     * @param immediate whether messages travel as immediate data, or else as Sends
     */
    SendQueue(Endpoint endpoint, Block scratch, boolean immediate) {
        this.endpoint = endpoint;
        this.scratch = scratch;
        this.immediate = immediate;
    }

    boolean hasRoomForData() {
        return inUse + 2 <= DEPTH - CONTROL_PLACES;
    }

    boolean hasRoomForControl() {
        return inUse + 2 <= DEPTH;
    }

    boolean isEmpty() {
        return posted == finished;
    }

    /** Sends a message by itself. The completion of the last one is waited for. */
    void message(int message) {
        post(scratch.region(), 0, 0, RemoteBuffer.EMPTY, 0, message, message == Message.DISCONNECT);
    }

    /** Writes a buffer into an entry of the peer's table, in the peer's byte order, and then sends a message. */
    void offer(RemoteBuffer buffer, Handshake peer, long entryOffset, int message) {
        int at = scratchOffset();
        scratch.bytes()
                .order(peer.order())
                .putLong(at, buffer.address())
                .putInt(at + 8, buffer.key())
                .putInt(at + 12, (int) buffer.length())
                .order(ByteOrder.nativeOrder());
        post(scratch.region(), at, Handshake.ENTRY, peer.table(), entryOffset, message, false);
    }

    /** Writes the bytes at a ring's head to the peer, and then says how many. */
    void data(Staging from, int length, RemoteBuffer target, long targetOffset) {
        int at = from.head();
        from.borrow(length);
        lend(from, length);
        post(from.block.region(), at, length, target, targetOffset, Message.DATA | length, from.isHalfFull());
    }

    /** Begins an entry whose operations the caller posts, and returns the cookie for the last. */
    long begin(int operations, Borrower borrower, int bytes) {
        lend(borrower, bytes);
        return begin(operations);
    }

    void completed(long cookie, boolean success) {
        if (cookie == SILENT) {
            return;
        }
        int entry = (int) (finished++ % ENTRIES);
        inUse -= places[entry];
        Borrower borrower = borrowers[entry];
        borrowers[entry] = null;
        if (borrower != null && success) {
            borrower.completed(borrowed[entry]);
        }
    }

    static void require(boolean posted) {
        if (!posted) {
            throw new ItException(
                    Status.QUEUE_FULL, "The adapter refused a post for which a socket had room. Report this as a bug.");
        }
    }

    private void lend(Borrower borrower, int bytes) {
        borrowers[(int) (posted % ENTRIES)] = borrower;
        borrowed[(int) (posted % ENTRIES)] = bytes;
    }

    private long begin(int operations) {
        places[(int) (posted % ENTRIES)] = (byte) operations;
        inUse += operations;
        return posted++;
    }

    private int scratchOffset() {
        return (int) (posted % ENTRIES) * SCRATCH;
    }

    private void post(
            LocalMemoryRegion from, int at, int length, RemoteBuffer to, long offset, int message, boolean wakes) {
        int word = scratchOffset() + Handshake.ENTRY;
        long cookie = begin(immediate || length == 0 ? 1 : 2);
        PostFlags flags = wakes || inUse > DEPTH / 2 ? PostFlags.NONE : PostFlags.QUIET;
        if (immediate) {
            require(endpoint.tryPostWriteWithImmediate(from, at, length, to, offset, message, cookie, flags));
            return;
        }
        if (length > 0) {
            require(endpoint.tryPostWrite(from, at, length, to, offset, SILENT, FIRST_OF_TWO));
        }
        scratch.bytes().putInt(word, message);
        require(endpoint.tryPostSend(scratch.region(), word, Integer.BYTES, cookie, flags));
    }
}
