package org.itapi.bench.rivals;

import java.io.EOFException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import org.jspecify.annotations.Nullable;

/** A bare TCP socket on loopback, polled with non-blocking reads. */
final class TcpChannel implements Channel {
    private final ServerSocketChannel listener = ServerSocketChannel.open();
    private final ByteBuffer out = ByteBuffer.allocateDirect(Long.BYTES);
    private final ByteBuffer in = ByteBuffer.allocateDirect(Long.BYTES);
    private SocketChannel socket = SocketChannel.open();

    TcpChannel(@Nullable String client) throws IOException {
        InetAddress loopback = InetAddress.getLoopbackAddress();
        if (client == null) {
            listener.bind(new InetSocketAddress(loopback, 0));
        } else {
            socket.connect(new InetSocketAddress(loopback, Integer.parseInt(client)));
            tune();
        }
    }

    @Override
    public String address() {
        return Integer.toString(listener.socket().getLocalPort());
    }

    @Override
    public void connect(String server) throws IOException {
        socket.close();
        socket = listener.accept();
        tune();
    }

    private void tune() throws IOException {
        socket.setOption(StandardSocketOptions.TCP_NODELAY, true).configureBlocking(false);
    }

    @Override
    public void send(long message) throws IOException {
        out.clear().putLong(0, message);
        while (out.hasRemaining()) {
            socket.write(out);
        }
    }

    @Override
    public boolean poll() throws IOException {
        if (socket.read(in) < 0) {
            throw new EOFException("The other side has gone.");
        }
        return !in.hasRemaining() && in.clear().getLong(0) == PING;
    }

    @Override
    public void close() throws IOException {
        socket.close();
        listener.close();
    }
}
