package org.itapi;

import org.jspecify.annotations.Nullable;

/**
 * Something that holds resources until it is closed.
 *
 * <p>Manual: {@code it_handle(3)}.
 */
public interface Handle extends AutoCloseable {
    /** Returns what {@link #attach} last stored. It stays readable after the handle is closed. */
    @Nullable
    Object attachment();

    /** Stores any object on this handle, so that it can be reached from the handle's events. */
    void attach(@Nullable Object attachment);

    /** Tells whether this handle has not been closed. */
    boolean isOpen();

    /**
     * Closes this handle and all that was made from it or depends on it, and wakes its waiters. Unfinished work is
     * aborted. It may be called again, from any thread, and takes a bounded time.
     *
     * @throws ItException only with {@link Status#PEER_STALLED}, from a window or a region whose memory outlives it, if a
     *     stopped peer may yet touch that memory. The handle is closed all the same
     */
    @Override
    void close();
}
