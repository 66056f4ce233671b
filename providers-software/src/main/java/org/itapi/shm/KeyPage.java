package org.itapi.shm;

import org.itapi.kit.KeyTable;

/**
 * The layout of the key table that an adapter publishes, version {@link ControlMessages#VERSION}: one cache line for each slot of
 * the {@link KeyTable}. The key is stored last and cleared first, so an entry is whole if the key is there both before
 * and after it is read. Only keys on allocated memory appear.
 */
final class KeyPage {
    static final long KEY = 0;
    static final long RIGHTS = 4;
    static final long ZONE = 8;
    /** The one pair that the key works on, or 0. */
    static final long PAIR = 16;

    static final long ALLOCATION = 24;
    /** Where the granted range starts in the allocation. */
    static final long OFFSET = 32;

    static final long LENGTH = 40;
    /** The remote address of its first byte. */
    static final long BASE = 48;

    static final long SIZE = 64L * KeyTable.SLOTS;

    /** An allocation's ID is a serial number above a small index that is reused, so that peers can keep arrays. */
    static final int MOST_ALLOCATIONS = 1 << 16;

    private KeyPage() {}

    static long entry(int key) {
        return 64L * (key & (KeyTable.SLOTS - 1));
    }

    static int index(long allocation) {
        return (int) allocation & (MOST_ALLOCATIONS - 1);
    }
}
