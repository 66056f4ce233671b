package org.itapi;

import java.net.InetAddress;
import java.util.List;

/**
 * One of an adapter's attachments to a network, IT-API's spigot. Providers implement this, immutably.
 *
 * <p>Manual: {@code it_ia_query(3)}.
 */
public interface Port {
    /** Returns the port's number, counted from 1. */
    int number();

    /** Returns a name for people, such as that of the network interface. */
    String name();

    /** Tells whether the port carries traffic. */
    boolean isUp();

    /** Returns the addresses that the port can listen on. */
    List<InetAddress> addresses();

    /** Returns the link's MTU in bytes, or 0 where there is none. */
    default int mtu() {
        return 0;
    }

    /** Returns the port's InfiniBand GIDs, in IPv6 notation. */
    default List<String> gids() {
        return List.of();
    }

    /** Returns the port's InfiniBand partition keys. */
    default List<Integer> partitionKeys() {
        return List.of();
    }

    /** Returns the link's rate in bits a second, over all its lanes, or 0 if it is down or has none. */
    default long bitsPerSecond() {
        return 0;
    }

    /** Returns the link's width, such as 4 for 4X, or 0 if it is down or has none. */
    default int lanes() {
        return 0;
    }
}
