package org.itapi.roce.rc;

import org.itapi.Counter;
import org.itapi.roce.wire.Opcode;
import org.itapi.roce.wire.Packet;

/** Where a connection's packets go. */
public interface Wire {
    /** Returns a packet with its base header written. It is good until the next call. */
    Packet begin(Opcode opcode, long psn);

    /** Sends that packet, or returns false if there is no room for it now. It may still be lost. */
    boolean send(Packet packet);

    void count(Counter counter);
}
