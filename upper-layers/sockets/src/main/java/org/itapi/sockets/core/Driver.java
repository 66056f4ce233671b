package org.itapi.sockets.core;

import org.itapi.CompletionDispatcher;

/** Brings a connection its completions. Every call is made under the connection's lock. */
interface Driver {
    CompletionDispatcher dispatcher();

    /** Does the adapter's work and passes on what has completed, if this thread may. */
    default void poll() {}

    /** Passes on what has completed already, if this thread may. */
    default void reap() {}

    /**
     * Waits a short while for completions without the lock, and passes them on.
     *
     * @return false if none came or another thread does this, so that the caller should sleep until it is signalled
     */
    default boolean await(long nanos) {
        return false;
    }

    /** Has completions passed on as soon as they come, because no caller is about to ask. */
    default void standBy() {}

    /** The connection has ended. */
    void close();
}
