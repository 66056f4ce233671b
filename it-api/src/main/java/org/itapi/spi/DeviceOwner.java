package org.itapi.spi;

import org.itapi.Counter;
import org.itapi.Failure;

/** Takes a {@link Device}'s reports. The runtime implements it; any thread may call it. */
public interface DeviceOwner {
    /** Reports that a port went up or down. */
    void portChanged(int port, boolean up);

    /** Reports that the device or one of its queues failed. The provider also ends each queue pair that is affected. */
    void failed(Failure failure);

    /**
     * Reports that the provider can no longer vouch for any of its connections, as after running out of heap part way
     * through a step. The runtime closes each queue pair and ends its connection. Call it holding no endpoint's lock.
     */
    void endConnections(Failure cause);

    /** Reports a device event that needs no action, such as one with an unknown code. */
    void notice(Failure notice);

    /** Adds one to a counter that belongs to no endpoint. */
    void count(Counter counter);
}
