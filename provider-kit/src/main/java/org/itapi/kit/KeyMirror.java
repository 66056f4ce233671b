package org.itapi.kit;

/** A copy of the key table that peers read, so that they can access memory without this process. Any thread may call it. */
public interface KeyMirror {
    /** For transports whose peers never access memory themselves. */
    KeyMirror NONE = new KeyMirror() {};

    /** Shows a key to peers. */
    default void publish(Grant grant) {}

    /** Withdraws a key, with a full fence. */
    default void withdraw(Grant grant) {}

    /** Tells whether a peer may still be using a withdrawn key. */
    default boolean isInUse(Grant grant) {
        return false;
    }

    /** Breaks the connections of peers that still use a withdrawn key. The caller may hold an endpoint's lock. */
    default void evictUsers(Grant grant) {}
}
