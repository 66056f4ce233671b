package org.itapi.it.place;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.zip.CRC32C;
import org.itapi.testing.Relay;

/** Relays one iWARP connection on loopback, and flips a bit in the FPDU that carries {@link #MARK}. */
final class CorruptingProxy implements AutoCloseable {
    static final String MARK = "corrupt this";
    private static final int REQUEST_HEADER = 20;

    final AtomicInteger corrupted = new AtomicInteger();
    private final boolean repairCrc;
    private final Relay relay;

    CorruptingProxy(InetSocketAddress target, boolean repairCrc) throws IOException {
        this.repairCrc = repairCrc;
        relay = new Relay(target, this::forward, Relay.UNCHANGED);
    }

    InetSocketAddress address() {
        return relay.address();
    }

    private void forward(InputStream writer, OutputStream out) throws IOException {
        var in = new DataInputStream(writer);
        byte[] request = new byte[REQUEST_HEADER];
        in.readFully(request);
        out.write(request);
        out.write(in.readNBytes(ByteBuffer.wrap(request).getChar(REQUEST_HEADER - 2)));
        while (true) {
            int length = in.readUnsignedShort();
            int covered = (2 + length + 3) & ~3;
            byte[] fpdu =
                    ByteBuffer.allocate(covered + 4).putChar((char) length).array();
            in.readFully(fpdu, 2, fpdu.length - 2);
            corrupt(fpdu, covered);
            out.write(fpdu);
        }
    }

    private void corrupt(byte[] fpdu, int covered) {
        int at = new String(fpdu, ISO_8859_1).indexOf(MARK);
        if (at >= 0) {
            corrupted.incrementAndGet();
            fpdu[at] ^= 1;
            if (repairCrc) {
                var crc = new CRC32C();
                crc.update(fpdu, 0, covered);
                ByteBuffer.wrap(fpdu).order(ByteOrder.LITTLE_ENDIAN).putInt(covered, (int) crc.getValue());
            }
        }
    }

    @Override
    public void close() throws IOException {
        relay.close();
    }
}
