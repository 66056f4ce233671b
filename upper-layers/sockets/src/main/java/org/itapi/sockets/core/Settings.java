package org.itapi.sockets.core;

import org.itapi.ConnectOptions;
import org.itapi.EndpointOptions;
import org.itapi.ListenOptions;

/** What the connections of one {@link Hub} are made with. The sizes are in bytes. */
public record Settings(
        EndpointOptions endpoint, ConnectOptions connect, ListenOptions listen, int receiveBuffer, long memoryLimit) {
    public static final Settings DEFAULTS = new Settings(
            EndpointOptions.defaults(), ConnectOptions.defaults(), ListenOptions.defaults(), 4 << 20, 1L << 30);
}
