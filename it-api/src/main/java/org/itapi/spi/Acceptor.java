package org.itapi.spi;

import java.net.InetSocketAddress;

/** A provider's listener. The runtime answers every reported request before it closes this. */
public interface Acceptor extends Resource {
    /** Returns the bound address. */
    InetSocketAddress address();
}
