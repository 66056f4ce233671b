package org.itapi.bench.load;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.function.IntConsumer;

/** One side's connections, numbered from 0. Each has at most one message of 8 bytes on its way. */
interface Wires {
    int MESSAGE = Long.BYTES;
    int POLLS_PER_YIELD = 1024;

    /** Returns where this side listens. */
    InetSocketAddress address();

    /** Makes the next connection. */
    void connect(InetSocketAddress peer) throws IOException;

    /** Accepts the next connection. */
    void accept() throws IOException;

    void send(int wire);

    /** Blocks until a connection's message has come. Not for polled connections. */
    void receive(int wire);

    /** Names each connection whose message has come, and tells whether it found any. Only for polled connections. */
    boolean poll(IntConsumer arrived);

    /** Polls until something comes. Like {@code itapi perf}, it now and then lets the CPU's other threads run. */
    @SuppressWarnings("ThreadPriorityCheck") // Parking would make it a blocking test.
    default void spin(IntConsumer arrived) {
        for (int polls = 1; !poll(arrived); polls++) {
            if (polls % POLLS_PER_YIELD == 0) {
                Thread.yield();
            }
        }
    }
}
