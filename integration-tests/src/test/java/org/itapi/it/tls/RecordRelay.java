package org.itapi.it.tls;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.itapi.testing.Relay;

/** Carries one TLS connection, keeps its records, and can change those that the client sends. */
final class RecordRelay implements AutoCloseable {
    /** Returns what goes on in place of a record, or throws to end that direction. */
    interface Edit {
        List<byte[]> apply(byte[] record) throws IOException;
    }

    final List<byte[]> fromClient = new CopyOnWriteArrayList<>();
    final List<byte[]> fromServer = new CopyOnWriteArrayList<>();
    volatile Edit edit = List::of;

    private final Relay relay;

    RecordRelay(InetSocketAddress target) throws IOException {
        relay = new Relay(
                target,
                (in, out) -> carry(in, out, fromClient, record -> edit.apply(record)),
                (in, out) -> carry(in, out, fromServer, List::of));
    }

    InetSocketAddress address() {
        return relay.address();
    }

    /** Returns each direction's bytes. */
    byte[] wire() {
        var all = new ByteArrayOutputStream();
        fromClient.forEach(all::writeBytes);
        fromServer.forEach(all::writeBytes);
        return all.toByteArray();
    }

    private static void carry(InputStream in, OutputStream out, List<byte[]> seen, Edit edit) throws IOException {
        for (byte[] header = in.readNBytes(5); header.length == 5; header = in.readNBytes(5)) {
            byte[] body = in.readNBytes(ByteBuffer.wrap(header).getChar(3));
            byte[] record =
                    ByteBuffer.allocate(5 + body.length).put(header).put(body).array();
            seen.add(record);
            for (byte[] bytes : edit.apply(record.clone())) {
                out.write(bytes);
            }
        }
    }

    @Override
    public void close() throws IOException {
        relay.close();
    }
}
