package org.itapi.spi;

import java.net.InetSocketAddress;
import java.nio.channels.SocketChannel;
import org.itapi.ConnectOptions;
import org.itapi.Failure;

/**
 * One connection. The runtime offers the receives that it holds, and then starts it by one of {@link #connect}, {@link
 * #accept} and the two conversions. A start that throws has not used its request or socket. After that, the provider
 * reports {@link QueuePairOwner#ended} or {@link QueuePairOwner#rejected} once, unless it is closed first.
 *
 * <p>The send queue gets requests only after {@link QueuePairOwner#established}, or after {@link
 * QueuePairOwner#acceptArrived} in a conversion. Closing a connected pair should look like a disconnect to the peer.
 */
public interface QueuePair extends WorkQueues {
    /** Starts to connect. The options' timeout is set, and the runtime enforces it through {@link #abort}. */
    void connect(InetSocketAddress address, ConnectOptions options);

    /** Accepts a request of the same device. If the peer has gone, report the end rather than throw. */
    void accept(IncomingConnection request, byte[] privateData);

    /** Finishes a three-way handshake. */
    default void confirm() {
        throw Unsupported.feature("three-way handshake");
    }

    /** Sends an MPA Request on a connected socket. */
    default void convert(SocketChannel socket, ConnectOptions options) {
        throw Unsupported.feature("socket conversion");
    }

    /** Switches a connected socket to RDMAC with no start-up frames: as the active side unless the message is empty. */
    default void convertRaw(SocketChannel socket, byte[] lastStreamingMessage) {
        throw Unsupported.feature("socket conversion");
    }

    /** Ends an established connection in order. Every send has completed. The runtime enforces the deadline. */
    void disconnect();

    /** Ends the connection or the attempt promptly, without waiting for the peer, and tells it the cause if it can. */
    void abort(Failure cause);
}
