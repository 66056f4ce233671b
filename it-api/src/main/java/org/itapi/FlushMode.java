package org.itapi;

/**
 * How far a flush takes earlier Writes. Open to new constants.
 *
 * <p>Manual: {@code it_post_flush(3)}.
 */
public enum FlushMode {
    /** Until every reader of the memory sees them. */
    VISIBLE,
    /** Until they are on storage. */
    DURABLE
}
