package org.itapi.shm;

/**
 * The layout of one cache line of a ring, in the host's byte order.
 *
 * <p>Its first 8 bytes are stored last, at once: a stamp (32 bits) that counts cells from 1, the kind (8), flags (8) and the
 * payload's length (16). A cell only ever starts with a stamp, so the reader need not clear it, and nothing stale can
 * pass for new. A payload too long for the cell is the next run of the bulk ring, which starts on a cache line.
 */
final class Cell {
    static final int SIZE = 64;
    static final int LONGEST_PAYLOAD = 32 << 10;

    /** A whole Send, whose payload follows the first 8 bytes. It has no other field. */
    static final int SHORT_SEND = 1;

    static final int SEND = 2;
    /** A Send whose payload the receiver copies from the sender's allocation: the operand holds its key. */
    static final int PULL = 3;

    static final int WRITE = 4;
    /** Follows a Write: the operand holds the immediate data. */
    static final int IMMEDIATE = 5;

    static final int READ = 6;
    static final int FETCH_ADD = 7;
    static final int COMPARE_SWAP = 8;
    static final int FLUSH = 9;
    static final int ATOMIC_WRITE = 10;
    /** The operand holds the length of the hash. */
    static final int VERIFY_COMPUTE = 11;

    static final int VERIFY_CHECK = 12;
    /** Part of the answer to the oldest request that awaits one: bytes as the payload, a value as the operand. */
    static final int ANSWER = 13;

    /** Short Sends, as the payload: each is a header of 8 bytes without its stamp, and its bytes padded to 8. */
    static final int BATCH = 14;

    static final int SOLICITED = 1;
    static final int UNLINK = 2;
    static final int DURABLE = 4;

    static final long SHORT_PAYLOAD = 8;
    static final int SHORT_ROOM = 56;

    static final long KEY = 8;
    /** The low half of the request's ID, so that a failure can name it. */
    static final long ID = 12;

    static final long ADDRESS = 16;
    /** The bytes that the operation has left, this cell's included. */
    static final long REMAINING = 24;

    static final long OPERAND = 32;
    static final long EXPECTED = 40;
    static final long PAYLOAD = 40;
    static final int ROOM = 24;

    private Cell() {}

    static long offset(long index) {
        return Channel.CELL_RING + (index & (Channel.CELLS - 1)) * SIZE;
    }

    static long header(long index, int kind, int flags, int length) {
        return ((index + 1) & 0xffffffffL) | (long) kind << 32 | (long) flags << 40 | (long) length << 48;
    }

    static boolean isStamped(long header, long index) {
        return (int) header == (int) (index + 1);
    }

    static int kind(long header) {
        return (int) (header >>> 32) & 0xff;
    }

    static int flags(long header) {
        return (int) (header >>> 40) & 0xff;
    }

    static int length(long header) {
        return (int) (header >>> 48);
    }

    /** Returns how much of a batch a short Send takes. */
    static int batched(int length) {
        return (Long.BYTES + length + 7) & -8;
    }

    /** Returns how much of the bulk ring a payload takes. */
    static int bulk(int length) {
        return length <= ROOM ? 0 : (length + SIZE - 1) & -SIZE;
    }

    static int bulkOffset(long position) {
        return (int) position & (Channel.BULK_BYTES - 1);
    }
}
