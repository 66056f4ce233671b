package org.itapi.it.chaos;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import org.itapi.testing.Node;
import org.itapi.testing.Victim;

/** A bare TCP socket that stands in for an iWARP peer. The victim may hang up at any moment, which is no error here. */
final class TcpPeer implements AutoCloseable {
    private final Socket socket;

    TcpPeer(InetSocketAddress victim) throws IOException {
        this(new Socket(victim.getAddress(), victim.getPort()));
    }

    TcpPeer(Socket socket) throws IOException {
        this.socket = socket;
        socket.setTcpNoDelay(true);
        socket.setSoTimeout((int) Node.WAIT.toMillis());
    }

    static byte[] startupFrame(String kind, int flags, int revision, byte[] privateData) {
        return ByteBuffer.allocate(20 + privateData.length)
                .put(("MPA ID " + kind + " Frame").getBytes(StandardCharsets.US_ASCII))
                .put((byte) flags)
                .put((byte) revision)
                .putShort((short) privateData.length)
                .put(privateData)
                .array();
    }

    /** Writes bytes, and tells whether the victim was still there. */
    boolean write(byte[] bytes) {
        try {
            socket.getOutputStream().write(bytes);
            return true;
        } catch (IOException hungUp) {
            return false;
        }
    }

    /** Reads that many bytes, or fewer if the victim hangs up. A victim that does neither times out. */
    byte[] read(int count) throws IOException {
        try {
            return socket.getInputStream().readNBytes(count);
        } catch (SocketException reset) {
            return new byte[0];
        }
    }

    /** Sends a FIN, and tells whether the connection was still there for it. */
    boolean shutdown() {
        try {
            socket.shutdownOutput();
            return true;
        } catch (IOException hungUp) {
            return false;
        }
    }

    /** Sends a FIN, and reads what the victim has left to say. */
    void finish() throws IOException {
        shutdown();
        Victim.assertNoSecret(MemorySegment.ofArray(read(Integer.MAX_VALUE)));
    }

    @Override
    public void close() throws IOException {
        try (socket) {
            // A long run would otherwise fill the host's ports with TIME_WAIT.
            socket.setSoLinger(true, 0);
        }
    }
}
