package org.itapi.runtime;

import org.itapi.AddressHandle;
import org.itapi.DatagramAddress;
import org.itapi.spi.Destination;

/** An address handle. */
final class Route extends AbstractHandle implements AddressHandle {
    final Pz zone;
    final Destination destination;
    private final DatagramAddress address;

    Route(Pz zone, Destination destination) {
        super(Kind.ADDRESS);
        this.zone = zone;
        this.destination = destination;
        address = destination.address();
    }

    @Override
    public DatagramAddress address() {
        return address;
    }

    @Override
    void release() {
        zone.awaitPosts();
        destination.close();
    }
}
