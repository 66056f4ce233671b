package org.itapi.shm;

import java.nio.ByteBuffer;
import org.itapi.spi.IncomingConnection;

/** A hello that awaits its answer. It owns the socket and the channel's descriptor until then. */
record ShmRequest(UnixSocket socket, int file, ControlMessages.Hello hello, ShmInfo info, boolean isSameUser)
        implements IncomingConnection {
    @Override
    public byte[] privateData() {
        return ControlMessages.bytes(hello.data());
    }

    @Override
    public int accessKey() {
        return hello.accessKey();
    }

    @Override
    public void reject(byte[] privateData) {
        socket.send(ControlMessages.encode(new ControlMessages.Reject(ByteBuffer.wrap(privateData))), -1);
        socket.close();
        Libc.close(file);
    }
}
