package org.itapi.roce.net;

import java.net.InetSocketAddress;
import org.itapi.roce.wire.Gid;
import org.itapi.roce.wire.Packet;

/** A packet buffer of one socket and, once it has been received into, where its packet came from. */
public final class Frame {
    public final Packet packet = new Packet();
    public final RoceSocket socket;
    InetSocketAddress sender;
    Gid source = Gid.NONE;

    Frame(RoceSocket socket) {
        this.socket = socket;
        sender = socket.local.socket();
    }

    public Gid source() {
        return source;
    }

    /** Returns where an answer goes. */
    public Remote origin() {
        return Remote.of(sender.getAddress());
    }

    /** Gives the buffer back. */
    public void release() {
        socket.give(this);
    }
}
