package org.itapi;

/**
 * A port went up or down. Immutable.
 *
 * <p>Manual: {@code it_async_event(3)}.
 */
public interface PortEvent extends Event {
    /** Returns the {@link Port}'s number. */
    int port();

    /** Tells whether the port is now up. */
    boolean isUp();
}
