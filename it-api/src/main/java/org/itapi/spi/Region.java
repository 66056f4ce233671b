package org.itapi.spi;

import org.itapi.MemoryOptions;

/**
 * Registered memory. The runtime first closes the windows on it, and waits out posts that name it. Requests that were
 * posted earlier may still name it: they fail. After close returns, nothing touches the memory.
 *
 * <p>If a stopped peer may yet use the old key, close and modify do all their work, and then throw
 * {@link org.itapi.Status#PEER_STALLED}. So does the close of a {@link Linkable}.
 */
public interface Region extends Resource {
    /** Returns the key for peers. */
    int key();

    /** Changes the remote rights, and the key with them. */
    default void modify(MemoryOptions options) {
        throw Unsupported.feature("way to modify a region");
    }

    /** Throws if the device cannot link a window of this length to the region. The runtime asks before it posts the link. */
    default void checkWindow(long length) {}
}
