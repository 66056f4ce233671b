package org.itapi;

/**
 * The kind of a posted operation. Open to new constants.
 *
 * <p>Manual: {@code it_post(3)}.
 */
public enum Operation {
    /** A message into the peer's next receive, or a datagram. */
    SEND,
    /** A buffer for the peer's next message, or for its next Write with immediate data. */
    RECEIVE,
    /** A copy into the peer's memory. */
    WRITE,
    /** A copy from the peer's memory. */
    READ,
    /** An atomic addition in the peer's memory. */
    FETCH_ADD,
    /** An atomic compare-and-swap in the peer's memory. */
    COMPARE_SWAP,
    /** Linking a window or a region to memory. */
    LINK,
    /** Revoking a link. */
    UNLINK,
    /** Making earlier Writes visible or durable. */
    FLUSH,
    /** An indivisible store of 8 bytes. */
    ATOMIC_WRITE,
    /** Fetching the hash of a range. */
    VERIFY_COMPUTE,
    /** Having the peer compare the hash of a range. */
    VERIFY_CHECK
}
