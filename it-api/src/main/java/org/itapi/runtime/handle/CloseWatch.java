package org.itapi.runtime.handle;

/** A handle that tells others of its close. */
public interface CloseWatch {
    /** Runs a task when the handle closes, or now if it has.  */
    void whenClosed(Runnable task);

    void forget(Runnable task);
}
