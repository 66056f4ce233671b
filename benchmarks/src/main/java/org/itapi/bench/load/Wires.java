package org.itapi.bench.load;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.function.IntConsumer;

/** One side's connections, numbered from 0. Each has at most one message of 8 bytes on its way. */
interface Wires {
    int MESSAGE = Long.BYTES;

    /** Returns where this side listens. */
    InetSocketAddress address();

    /** Makes the next connection. */
    void connect(InetSocketAddress peer) throws IOException;

    /** Accepts the next connection. */
    void accept() throws IOException;

    void send(int wire);

    /** Blocks until a connection's message has come. Not for polled connections. */
    void receive(int wire);

    /** Names each connection whose message has come, and never blocks. Only for polled connections. */
    void poll(IntConsumer arrived);
}
