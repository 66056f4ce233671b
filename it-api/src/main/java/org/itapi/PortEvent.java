package org.itapi;

/** A port went up or down. Immutable. */
public interface PortEvent extends Event {
    /** Returns the {@link Port}'s number. */
    int port();

    /** Tells whether the port is now up. */
    boolean isUp();
}
