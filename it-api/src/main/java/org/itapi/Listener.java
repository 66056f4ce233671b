package org.itapi;

import java.net.InetSocketAddress;

/**
 * A place where requests arrive. Closing it rejects those that are unanswered, and leaves accepted connections alone.
 *
 * <p>Manual: {@code it_listen_create(3)}.
 */
public interface Listener extends Handle {
    /** Returns the address, with the port that was picked if 0 was asked for. */
    InetSocketAddress address();

    /** Returns the options. */
    ListenOptions options();
}
