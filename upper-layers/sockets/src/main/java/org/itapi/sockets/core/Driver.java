package org.itapi.sockets.core;

import java.util.function.BooleanSupplier;
import org.itapi.CompletionDispatcher;

/** Brings a connection its completions. Every call is made under the connection's lock. */
interface Driver {
    CompletionDispatcher dispatcher();

    /** Does the adapter's work and passes on what has completed, if this thread may. */
    default void poll() {}

    /** Passes on what has completed already, if this thread may. */
    default void reap() {}

    /** Sees to it that what has completed is passed on soon, even if it was to wake nobody. */
    void nudge();

    /**
     * Waits for completions without the lock, and passes them on. It also returns when another thread meets the goal.
     *
     * @return false if another thread does this, so that the caller should sleep until it is signalled
     */
    default boolean await(BooleanSupplier goal, long nanos) {
        return false;
    }

    /** The connection has changed, which may have met the goal of a thread in {@link #await}. */
    default void changed() {}

    /** Has completions passed on as soon as they come, because no caller is about to ask. */
    default void standBy() {}

    /** The connection has ended. */
    void close();
}
