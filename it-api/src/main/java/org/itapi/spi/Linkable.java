package org.itapi.spi;

/**
 * A window, or a linkable region. Closing it revokes its key. The runtime also closes a window to unlink it when its
 * region or its endpoint goes, and makes another later; it never posts a closed one.
 */
public interface Linkable extends Resource {
    /** Returns the key for the link that is about to be posted. It differs from the last. That link may be flushed. */
    int newKey();
}
