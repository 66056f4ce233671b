package org.itapi.shm;

import java.lang.foreign.MemorySegment;
import org.itapi.Operation;
import org.itapi.PostFlags;
import org.itapi.runtime.ring.WorkRecord;
import org.itapi.runtime.ring.WorkRing;
import org.itapi.spi.WorkRequest;

/** The writing end of a channel's rings. The peer's counters decide only when to write, never where. */
final class Outbox {
    private static final int BATCH_BYTES = 1024;
    private static final int SEND = WorkRecord.markOf(Operation.SEND);
    private static final int NOT_BATCHED = WorkRecord.OPERATION | WorkRecord.WITH_UNLINK;

    private final Channel channel;
    private final long ring;
    private long cells;
    private long bulk;
    private long cellsDone;
    private long bulkDone;
    private long trimmedAt;
    private boolean wrote;

    /** The payload that last found no room, or -1. */
    private long blockedOn = -1;

    private int batchLength;
    private int batchRoom;

    Outbox(Channel channel) {
        this.channel = channel;
        ring = channel.mineAt;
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

    /** Writes a short Send into a cell of its own, or returns false if there is no room. */
    boolean sendShort(WorkRequest send, int flags) {
        if (claim(0) < 0) {
            return false;
        }
        int length = (int) send.length();
        Payloads.gather(send, 0, cell() + Cell.SHORT_PAYLOAD, length);
        publishCell(Cell.SHORT_SEND, flags, length);
        return true;
    }

    /** As {@link #sendShort}, between steps: for bytes at an address, and the caller rings. It never counts as blocked. */
    boolean sendAlone(long from, int length, int flags) {
        long index = cells;
        if (index - cellsDone >= Channel.CELLS) {
            refresh();
        }
        // An answer that waits for room goes first.
        if (index - cellsDone >= Channel.CELLS || isBlocked()) {
            return false;
        }
        long cell = ring + Cell.offset(index);
        Raw.copy(from, cell + Cell.SHORT_PAYLOAD, length);
        Raw.putLongRelease(cell, Cell.header(index, Cell.SHORT_SEND, flags, length));
        cells = index + 1;
        return true;
    }

    /** Adds a short Send to a batch in the bulk ring, or returns false if there is no room. {@link #flush} publishes it. */
    boolean addToBatch(WorkRequest send, int flags) {
        int length = (int) send.length();
        int needed = Cell.batched(length);
        if (batchLength + needed > batchRoom && !startBatch()) {
            return false;
        }
        long at = bulkAddress() + batchLength;
        Payloads.gather(send, 0, at + Long.BYTES, length);
        Raw.putLong(at, Cell.header(-1, Cell.SHORT_SEND, flags, length));
        batchLength += needed;
        return true;
    }

    /**
     * Does what {@link #addToBatch} does for a run of records, as long as they are short Sends from allocated memory and
     * there is room. Returns the position of the first that it left.
     */
    long addToBatches(WorkRing records, long from, long end) {
        long position = from;
        while (position < end && isPlainShortSend(records.get(position)) && startBatch()) {
            long start = bulkAddress();
            int length = 0;
            for (int room = batchRoom; position < end; position++) {
                WorkRecord send = records.get(position);
                long source = send.plainAddress();
                int size = (int) send.length();
                if (source == 0 || !isShortSend(send) || length + Cell.batched(size) > room) {
                    break;
                }
                int flags = send.flags().has(PostFlags.SOLICITED) ? Cell.SOLICITED : 0;
                Raw.putLong(start + length, Cell.header(-1, Cell.SHORT_SEND, flags, size));
                Raw.copy(source, start + length + Long.BYTES, size);
                length += Cell.batched(size);
            }
            batchLength = length;
        }
        return position;
    }

    private static boolean isPlainShortSend(WorkRecord record) {
        return isShortSend(record) && record.plainAddress() != 0;
    }

    private static boolean isShortSend(WorkRecord record) {
        return (record.marks & NOT_BATCHED) == SEND && record.length() <= Cell.SHORT_ROOM;
    }

    /** The bulk ring goes by cache lines, so whatever room this finds holds one short Send at least. */
    private boolean startBatch() {
        batchRoom = Math.max(0, claim(BATCH_BYTES));
        return batchRoom > 0;
    }

    boolean hasBatch() {
        return batchLength > 0;
    }

    /** Publishes the batch, if there is one. Whatever else uses the ring does this first. */
    void flush() {
        if (batchRoom > 0) {
            publishBatch();
        }
    }

    private void publishBatch() {
        int length = batchLength;
        batchLength = 0;
        batchRoom = 0;
        if (length > 0) {
            if (length <= Cell.ROOM) {
                Raw.copy(bulkAddress(), payload(length), length);
            }
            fields(0, 0, 0, length, 0);
            publish(Cell.BATCH, 0, length);
        }
    }

    /** Returns the address of the claimed cell. */
    long cell() {
        return ring + Cell.offset(cells);
    }

    /** Returns the address where the payload of the claimed cell goes. */
    long payload(int length) {
        return length <= Cell.ROOM ? cell() + Cell.PAYLOAD : bulkAddress();
    }

    void fields(int key, long id, long address, long remaining, long operand) {
        long cell = cell();
        Raw.putInt(cell + Cell.KEY, key);
        Raw.putInt(cell + Cell.ID, (int) id);
        Raw.putLong(cell + Cell.ADDRESS, address);
        Raw.putLong(cell + Cell.REMAINING, remaining);
        Raw.putLong(cell + Cell.OPERAND, operand);
    }

    void publish(int kind, int flags, int length) {
        publishCell(kind, flags, length);
        bulk += kind == Cell.SHORT_SEND ? 0 : Cell.bulk(length);
    }

    private void publishCell(int kind, int flags, int length) {
        Raw.putLongRelease(cell(), Cell.header(cells, kind, flags, length));
        cells++;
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
            MemorySegment bytes = channel.mine.asSlice(Channel.BULK_RING, Channel.BULK_BYTES);
            SharedFile.discard(SharedFile.wholePages(bytes, Libc.Call.GETPAGESIZE.run(0)));
        }
    }

    private long bulkAddress() {
        return ring + Channel.BULK_RING + Cell.bulkOffset(bulk);
    }

    private boolean fits(int length) {
        return cells - cellsDone < Channel.CELLS && bulk + Cell.bulk(length) - bulkDone <= Channel.BULK_BYTES;
    }

    private void refresh() {
        cellsDone = Raw.getLongVolatile(channel.theirsAt + Channel.CELLS_DONE);
        bulkDone = Raw.getLongVolatile(channel.theirsAt + Channel.BULK_DONE);
    }
}
