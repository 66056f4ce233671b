package org.itapi.spi;

import org.itapi.ConnectionInfo;

/** A connection request. The runtime either rejects it or gives it to {@link QueuePair#accept}, once, from any thread. */
public interface IncomingConnection {
    /** Returns the addresses, and what the peer named. */
    ConnectionInfo info();

    /** Returns the peer's private data. */
    byte[] privateData();

    /** Tells whether the peer runs as this process's user. It matters only if {@link ConnectionInfo#peerUser} is known. */
    default boolean isSameUser() {
        return false;
    }

    /** Returns the access key that the peer presented, or 0. */
    default int accessKey() {
        return 0;
    }

    /** Turns the peer away. It neither blocks nor throws, even if the peer has gone. */
    void reject(byte[] privateData);
}
