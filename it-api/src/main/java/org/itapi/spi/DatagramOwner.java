package org.itapi.spi;

import org.itapi.DatagramAddress;
import org.itapi.Failure;

/** The runtime's side of a {@link DatagramPair}. */
public interface DatagramOwner extends WorkOwner {
    /** Reports a received datagram. Reuse the source of an earlier one from the same sender, to allocate nothing. */
    void receivedFrom(long id, long length, int flags, DatagramAddress source);

    /** Reports that the pair can no longer work. The runtime flushes it. */
    void failed(Failure cause);
}
