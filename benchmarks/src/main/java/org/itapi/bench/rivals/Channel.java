package org.itapi.bench.rivals;

import java.io.IOException;

/** Carries 8-byte messages between two processes. The client makes its end first; the server is given its address. */
interface Channel extends AutoCloseable {
    /** A message that needs no answer. */
    long DATA = 1;

    /** A message that the server answers with another. */
    long PING = 2;

    /** Returns what the other end needs to know, as one word. */
    String address() throws Exception;

    /** On the client: finishes the set-up, once the server's end exists. */
    void connect(String server) throws Exception;

    /** Sends a message, and waits for room if need be. */
    void send(long message) throws Exception;

    /** Takes what has arrived without waiting, and tells whether a {@link #PING} was among it. */
    boolean poll() throws Exception;

    @Override
    void close() throws IOException;
}
