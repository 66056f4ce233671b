package org.itapi.spi;

import java.net.InetSocketAddress;
import org.itapi.DatagramAddress;

/** A service lookup. The runtime answers it once, from any thread. */
public interface IncomingLookup {
    /** Returns the peer's address. */
    InetSocketAddress remoteAddress();

    /** Returns the peer's private data. */
    byte[] privateData();

    /** Names the datagram endpoint to use. */
    void reply(DatagramAddress endpoint, byte[] privateData);

    /** Turns the peer away. It neither blocks nor throws. */
    void reject();
}
