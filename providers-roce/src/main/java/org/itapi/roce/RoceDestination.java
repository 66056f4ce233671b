package org.itapi.roce;

import org.itapi.DatagramAddress;
import org.itapi.roce.net.Remote;
import org.itapi.spi.Destination;

/** An address handle. That of a multicast group leaves the group when it closes. */
record RoceDestination(UdAddress target, Remote remote, Runnable onClose) implements Destination {
    RoceDestination(UdAddress target, Runnable onClose) {
        this(target, Remote.of(target.gid().toAddress()), onClose);
    }

    @Override
    public DatagramAddress address() {
        return target.encode();
    }

    @Override
    public void close() {
        onClose.run();
    }
}
