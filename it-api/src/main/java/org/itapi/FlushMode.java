package org.itapi;

/** How far a flush takes earlier Writes. Open to new constants. */
public enum FlushMode {
    /** Until every reader of the memory sees them. */
    VISIBLE,
    /** Until they are on storage. */
    DURABLE
}
