package org.itapi.sockets.core;

import org.itapi.sockets.core.Blocks.Block;

/** A ring of registered bytes that operations borrow, and give back in the same order. */
final class Staging implements SendQueue.Borrower {
    final Block block;
    private final int start;
    private int head;
    private int used;

    /** Makes a ring of a block's bytes from an offset on. */
    Staging(Block block, int start) {
        this.block = block;
        this.start = start;
        head = start;
    }

    /** Returns the size of a block that holds a few operations of a length, within a bound. */
    static int sizeFor(long length, int most) {
        return Math.clamp(Long.highestOneBit(Math.min(length, most)) * 4, Blocks.LEAST_EXTRA, most);
    }

    /** Returns how many bytes can be borrowed in one piece, at {@link #head}. */
    int room() {
        return Math.min(block.size() - start - used, block.size() - head);
    }

    int head() {
        return head;
    }

    void borrow(int bytes) {
        used += bytes;
        head = head + bytes == block.size() ? start : head + bytes;
    }

    @Override
    public void completed(int bytes) {
        used -= bytes;
        if (used == 0) {
            // Those bytes are the likeliest to be in the cache.
            head = start;
        }
    }

    boolean isEmpty() {
        return used == 0;
    }

    boolean isHalfFull() {
        return used * 2 >= block.size() - start;
    }
}
