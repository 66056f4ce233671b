package org.itapi.shm;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.itapi.kit.Slices;
import org.itapi.spi.WorkRequest;

/** The writing end of a channel's rings. The peer's counters decide only when to write, never where. */
final class Outbox {
    private static final int BATCH_BYTES = 1024;

    final MemorySegment memory;
    private final MemorySegment peer;
    private long cells;
    private long bulk;
    private long cellsDone;
    private long bulkDone;
    private long trimmedAt;
    private boolean wrote;
    /** The payload that last found no room, or -1. */
    private long blockedOn = -1;

    private MemorySegment batch = MemorySegment.NULL;
    private int batchLength;
    private int batchRoom;

    Outbox(Channel channel) {
        memory = channel.mine;
        peer = channel.theirs;
    }

    /** Returns how many bytes of a payload the next cell can carry, or -1 if it must wait for room. */
    int claim(long wanted) {
        flush();
        int length = 0;
        if (wanted > 0) {
            length = (int) Math.min(wanted, Cell.LONGEST_PAYLOAD);
            length = length <= Cell.ROOM ? length : Math.min(length, Channel.BULK_BYTES - Cell.bulkOffset(bulk));
        }
        if (!fits(length)) {
            refresh();
            if (!fits(length)) {
                blockedOn = wanted;
                return -1;
            }
        }
        blockedOn = -1;
        return length;
    }

    /**
     * Adds a short Send to a batch that has its room in the ring already, or returns false. The batch is private until it is
     * flushed: a store to the ring would miss the cache, and the next post's lock would wait for it.
     */
    boolean addToBatch(WorkRequest send, int flags) {
        int length = (int) send.length();
        int needed = Cell.batched(length);
        if (batchLength + needed > batchRoom && !startBatch(needed)) {
            return false;
        }
        Slices.gather(send, 0, batch, (long) batchLength + Long.BYTES, length);
        batch.set(JAVA_LONG, batchLength, Cell.header(-1, Cell.SHORT_SEND, flags, length));
        batchLength += needed;
        return true;
    }

    private boolean startBatch(int needed) {
        int room = claim(BATCH_BYTES);
        forgetBlock();
        if (room < needed) {
            return false;
        }
        if (batch.byteSize() == 0) {
            batch = Arena.ofAuto().allocate(BATCH_BYTES, Cell.SIZE);
        }
        batchRoom = room;
        return true;
    }

    boolean hasBatch() {
        return batchLength > 0;
    }

    /** Publishes the batch, if there is one. Whatever else uses the ring does this first. */
    void flush() {
        if (batchLength > 0) {
            MemorySegment.copy(batch, 0, memory, payload(batchLength), batchLength);
            fields(0, 0, 0, batchLength, 0);
            publish(Cell.BATCH, 0, batchLength);
            batchLength = 0;
        }
        batchRoom = 0;
    }

    long cell() {
        return Cell.offset(cells);
    }

    /** Returns where the payload of the claimed cell goes. */
    long payload(int length) {
        return length <= Cell.ROOM ? cell() + Cell.PAYLOAD : Channel.BULK_RING + Cell.bulkOffset(bulk);
    }

    void fields(int key, long id, long address, long remaining, long operand) {
        long cell = cell();
        memory.set(JAVA_INT, cell + Cell.KEY, key);
        memory.set(JAVA_INT, cell + Cell.ID, (int) id);
        memory.set(JAVA_LONG, cell + Cell.ADDRESS, address);
        memory.set(JAVA_LONG, cell + Cell.REMAINING, remaining);
        memory.set(JAVA_LONG, cell + Cell.OPERAND, operand);
    }

    void publish(int kind, int flags, int length) {
        Channel.LONG.setRelease(memory, cell(), Cell.header(cells, kind, flags, length));
        cells++;
        bulk += kind == Cell.SHORT_SEND ? 0 : Cell.bulk(length);
        wrote = true;
    }

    /** Tells whether a cell was published since the last call. */
    boolean takeWrote() {
        boolean did = wrote;
        wrote = false;
        return did;
    }

    /** Tells whether the peer has successfully executed every cell. */
    boolean isDrained() {
        flush();
        if (cellsDone != cells) {
            refresh();
        }
        return cellsDone == cells;
    }

    boolean isBlocked() {
        return blockedOn >= 0;
    }

    /** Tells whether room has come for the payload that was blocked. */
    boolean isUnblocked() {
        return blockedOn >= 0 && claim(blockedOn) >= 0;
    }

    void forgetBlock() {
        blockedOn = -1;
    }

    /** Gives the bulk ring's pages back, if it is empty and has been used. */
    void trim() {
        if (bulk != trimmedAt && isDrained()) {
            trimmedAt = bulk;
            SharedFile.discard(memory.asSlice(Channel.BULK_RING, Channel.BULK_BYTES));
        }
    }

    private boolean fits(int length) {
        return cells - cellsDone < Channel.CELLS && bulk + Cell.bulk(length) - bulkDone <= Channel.BULK_BYTES;
    }

    private void refresh() {
        cellsDone = (long) Channel.LONG.getVolatile(peer, Channel.CELLS_DONE);
        bulkDone = (long) Channel.LONG.getVolatile(peer, Channel.BULK_DONE);
    }
}
