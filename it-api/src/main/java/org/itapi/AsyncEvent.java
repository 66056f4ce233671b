package org.itapi;

import java.util.Optional;

/**
 * An error or a watermark that belongs to no operation. Immutable.
 *
 * <p>Manual: {@code it_async_event(3)}.
 */
public interface AsyncEvent extends Event {
    /** What happened. Open to new constants. */
    enum Kind {
        /** An endpoint broke. Its terminal event has the same cause. */
        ENDPOINT_ERROR,
        /** A shared receive queue fell below its low watermark. */
        LOW_WATERMARK,
        /** An endpoint passed its soft high watermark. */
        HIGH_WATERMARK,
        /** A listener dropped a peer whose request was malformed or late. */
        HANDSHAKE_FAILED,
        /** The device, or one of its queues, failed. */
        DEVICE_ERROR,
        /** The device reported something else, which needs no action. */
        NOTICE,
        /** An endpoint has moved to its alternate path, and lost nothing. Its connection names the new path. */
        PATH_MIGRATED
    }

    /** Returns what happened. */
    Kind kind();

    /** Returns the endpoint, shared receive queue or listener concerned, or else the adapter. */
    Handle handle();

    /** Returns the cause of an error, or the text of a notice. */
    Optional<Failure> failure();
}
