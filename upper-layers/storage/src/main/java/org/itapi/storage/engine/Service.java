package org.itapi.storage.engine;

import java.net.InetAddress;
import java.util.function.Function;

/** One protocol's side of a target. One thread at a time calls it. */
public interface Service {
    /** The answer to a connection request. */
    sealed interface Answer {}

    /** Accepts with this private data, and makes the session once there is a connection. */
    @SuppressWarnings("ArrayRecordComponent")
    record Accept(byte[] privateData, Function<Connection, Session> session) implements Answer {}

    /** Rejects with this private data, and logs the reason. */
    @SuppressWarnings("ArrayRecordComponent")
    record Reject(byte[] privateData, String reason) implements Answer {}

    /** One connection's protocol. It is called under the connection's lock, and must not block. */
    interface Session {
        /** Takes a message. The session must, now or later, reply to it or drop it. */
        void receive(Command command);

        default void ended() {}
    }

    int longestRequest();

    int longestResponse();

    Answer answer(InetAddress peer, byte[] privateData);

    /** Returns the private data that rejects a request for lack of resources. */
    byte[] busy(byte[] privateData);
}
