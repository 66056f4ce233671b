package org.itapi.runtime.memory;

import org.itapi.AddressHandle;
import org.itapi.DatagramAddress;
import org.itapi.runtime.handle.AbstractHandle;
import org.itapi.spi.Destination;

/** An address handle. */
public final class DatagramRoute extends AbstractHandle implements AddressHandle {
    public final ZoneMemory memory;
    public final Destination destination;
    private final DatagramAddress address;

    public DatagramRoute(ZoneMemory memory, Destination destination) {
        super(Kind.ADDRESS);
        this.memory = memory;
        this.destination = destination;
        address = destination.address();
    }

    @Override
    public DatagramAddress address() {
        return address;
    }

    @Override
    protected void release() {
        memory.awaitPosts();
        destination.close();
    }

    @Override
    protected String details() {
        return "to " + address;
    }
}
