package org.itapi;

/**
 * What a peer that holds a key may do. Local access is implied. Open to new constants.
 *
 * <p>Manual: {@code it_lmr_create(3)}.
 */
public enum Access {
    /** Read. */
    REMOTE_READ,
    /** Write. */
    REMOTE_WRITE,
    /** Fetch-and-add and compare-and-swap. */
    REMOTE_ATOMIC,
    /** Flush to visibility. */
    REMOTE_FLUSH,
    /** Flush to storage, or to visibility. Only for memory that is mapped from a file. */
    REMOTE_DURABLE_FLUSH,
    /** Atomic write. */
    REMOTE_ATOMIC_WRITE,
    /** Verify compute and verify check. Hashes of small ranges reveal the data, as a Read would. */
    REMOTE_VERIFY
}
