package org.itapi.spi;

import org.itapi.DatagramAddress;

/** A provider's address handle. The runtime waits out posts that name it before closing it, and never posts a closed one. */
public interface Destination extends Resource {
    /** Returns the destination. */
    DatagramAddress address();
}
