package org.itapi.kit.datagram;

import org.itapi.DatagramAddress;
import org.itapi.spi.Destination;

/** An address handle. Closing it runs {@code leave}, which ends a group's membership. */
record UdpDestination(UdpAddress target, DatagramAddress address, Runnable leave) implements Destination {
    @Override
    public void close() {
        leave.run();
    }
}
