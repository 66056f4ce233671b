package org.itapi.bench.rivals;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardProtocolFamily;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.DatagramChannel;
import org.jspecify.annotations.Nullable;

/**
 * A bare, connected UDP socket on loopback, polled with non-blocking reads. The sender keeps within what the receiver's
 * socket holds, so every datagram that is counted has arrived.
 */
final class UdpChannel implements Channel {
    /** The receiver's word that it has taken a quarter of a window. */
    private static final long CREDIT = 3;

    private final DatagramChannel socket = DatagramChannel.open(StandardProtocolFamily.INET);
    private final ByteBuffer out;
    private final ByteBuffer in;
    private final int quarter;
    private int inFlight;
    private int taken;

    UdpChannel(@Nullable String client, int size) throws IOException {
        out = ByteBuffer.allocateDirect(size);
        in = ByteBuffer.allocateDirect(size);
        socket.setOption(StandardSocketOptions.SO_RCVBUF, 4 << 20)
                .bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0))
                .configureBlocking(false);
        quarter = Math.clamp(socket.getOption(StandardSocketOptions.SO_RCVBUF) / (size + 512) / 8, 4, 64);
        if (client != null) {
            connect(client);
        }
    }

    @Override
    public String address() {
        return Integer.toString(socket.socket().getLocalPort());
    }

    @Override
    public void connect(String peer) throws IOException {
        socket.connect(new InetSocketAddress(InetAddress.getLoopbackAddress(), Integer.parseInt(peer)));
    }

    @Override
    public void send(long message) throws IOException {
        while (message == DATA && inFlight == 4 * quarter) {
            poll();
        }
        inFlight += message == DATA ? 1 : 0;
        out.clear().putLong(0, message).limit(message == CREDIT ? Long.BYTES : out.capacity());
        while (socket.write(out) == 0) {
            Thread.onSpinWait();
        }
    }

    @Override
    public boolean poll() throws IOException {
        long message = socket.read(in.clear()) > 0 ? in.getLong(0) : 0;
        if (message == CREDIT) {
            inFlight -= quarter;
        } else if (message == DATA && ++taken == quarter) {
            taken = 0;
            send(CREDIT);
        }
        return message == PING;
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }
}
