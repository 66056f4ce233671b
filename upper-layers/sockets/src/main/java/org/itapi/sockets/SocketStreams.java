package org.itapi.sockets;

import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.concurrent.locks.ReentrantLock;
import org.itapi.sockets.core.Connection;

/** A socket's streams. {@code Socket} wraps them, and closes itself when one reports a virtual thread's interrupt. */
final class SocketStreams {
    private SocketStreams() {}

    static final class Input extends InputStream {
        private final RdmaSocketImpl socket;
        private final Connection connection;

        Input(RdmaSocketImpl socket, Connection connection) {
            this.socket = socket;
            this.connection = connection;
        }

        @Override
        public int read() throws IOException {
            byte[] one = new byte[1];
            return read(one, 0, 1) < 0 ? -1 : one[0] & 0xFF;
        }

        @Override
        public int read(byte[] bytes, int offset, int length) throws IOException {
            ByteBuffer sink = ByteBuffer.wrap(bytes, offset, length);
            try {
                return length == 0 ? 0 : connection.read(sink, socket.timeoutNs());
            } catch (InterruptedException e) {
                throw new InterruptedIOException();
            }
        }

        @Override
        public int available() throws IOException {
            return connection.available();
        }
    }

    static final class Output extends OutputStream {
        private final Connection connection;

        /** Keeps one write's bytes together while it waits for room. */
        private final ReentrantLock writing = new ReentrantLock();

        Output(Connection connection) {
            this.connection = connection;
        }

        @Override
        public void write(int value) throws IOException {
            write(new byte[] {(byte) value}, 0, 1);
        }

        @Override
        public void write(byte[] bytes, int offset, int length) throws IOException {
            ByteBuffer source = ByteBuffer.wrap(bytes, offset, length);
            if (length == 0) {
                return;
            }
            writing.lock();
            try {
                connection.writeFully(source);
            } catch (InterruptedException e) {
                throw new InterruptedIOException();
            } finally {
                writing.unlock();
            }
        }
    }
}
