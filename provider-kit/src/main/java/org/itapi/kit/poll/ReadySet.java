package org.itapi.kit.poll;

/** One dispatcher's own set of descriptors, such as a selector. One thread at a time waits on it. */
public interface ReadySet {
    /** Waits up to {@code millis} (0: not at all) for I/O, a wake-up or an interrupt, and serves the I/O. */
    void await(int millis);

    /** Makes the current or the next {@link #await} return. Any thread may call it, even after {@link #close}. */
    void wakeUp();

    void close();

    /** A device whose dispatchers can have sets of their own. */
    interface Source {
        /** Opens a set, or throws an {@link org.itapi.ItException}. */
        ReadySet openReadySet();
    }
}
