package org.itapi;

import java.util.Set;

/**
 * What an iWARP start-up settled on. Providers implement this, immutably.
 *
 * <p>Manual: {@code it_iwarp_options(3)}.
 */
public interface IwarpInfo {
    /** Returns the revision in use. */
    IwarpOptions.Revision revision();

    /** Tells whether FPDUs carry a CRC. */
    boolean crc();

    /** Tells whether this side sends markers. */
    boolean sendsMarkers();

    /** Tells whether the peer sends markers. */
    boolean receivesMarkers();

    /** Returns the ready-to-receive kinds that both sides agreed on; empty if none is used. */
    Set<IwarpOptions.ReadyToReceive> readyToReceive();
}
