package org.itapi.kit;

/** How the {@link ProgressThread} sleeps on a transport's descriptors. */
public interface Reactor {
    /** Waits up to {@code millis} (0: not at all) for I/O or a wake-up, and serves the I/O. Only that thread calls it. */
    void await(int millis);

    /** Makes the current or the next {@link #await} return. Any thread may call it, even after {@link #close}. */
    void wakeUp();

    /** Frees the descriptors. The thread calls it last. */
    void close();
}
