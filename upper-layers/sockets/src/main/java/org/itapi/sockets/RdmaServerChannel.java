package org.itapi.sockets;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketException;
import java.nio.channels.Channel;
import java.nio.channels.ClosedChannelException;
import java.util.Objects;
import org.itapi.sockets.core.Acceptor;
import org.itapi.sockets.core.Connection;
import org.jspecify.annotations.Nullable;

/**
 * A listener that never blocks, for event loops. Any thread may use it.
 *
 * <p>Manual: {@code it_socket_channel(3)}.
 */
public final class RdmaServerChannel implements Channel {
    private final Acceptor acceptor;
    private volatile boolean open = true;

    RdmaServerChannel(Acceptor acceptor) {
        this.acceptor = acceptor;
    }

    /** Sets what is called when peers have arrived, as {@link RdmaChannel#onReady} does. Accept until there is none. */
    public void onReady(Runnable callback) {
        acceptor.setListener(Objects.requireNonNull(callback));
    }

    /** Returns the address, with the port that was picked if 0 was asked for. */
    public InetSocketAddress localAddress() {
        return acceptor.address();
    }

    /** Returns a connected channel, or null if no peer waits. */
    public @Nullable RdmaChannel accept() throws IOException {
        try {
            Connection connection = acceptor.poll();
            return connection == null ? null : new RdmaChannel(connection);
        } catch (SocketException closed) {
            open = false;
            throw new ClosedChannelException();
        }
    }

    @Override
    public boolean isOpen() {
        return open;
    }

    /** Stops listening, and resets the connections that were not accepted. */
    @Override
    public void close() {
        open = false;
        acceptor.close();
    }
}
