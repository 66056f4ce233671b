package org.itapi.it.place;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.DataInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.zip.CRC32C;

/** Relays one iWARP connection on loopback, and flips a bit in the FPDU that carries {@link #MARK}. */
final class CorruptingProxy implements AutoCloseable {
    static final String MARK = "corrupt this";
    private static final int REQUEST_HEADER = 20;

    final AtomicInteger corrupted = new AtomicInteger();
    private final ServerSocket front = new ServerSocket(0, 1, Child.HOST);
    private final Socket back = new Socket();
    private final boolean repairCrc;

    CorruptingProxy(InetSocketAddress target, boolean repairCrc) throws IOException {
        this.repairCrc = repairCrc;
        Thread.startVirtualThread(() -> relay(target));
    }

    InetSocketAddress address() {
        return (InetSocketAddress) front.getLocalSocketAddress();
    }

    private void relay(InetSocketAddress target) {
        try (Socket writer = front.accept()) {
            back.connect(target);
            Thread.startVirtualThread(() -> forward(writer));
            back.getInputStream().transferTo(writer.getOutputStream());
            writer.shutdownOutput();
        } catch (IOException e) {
            // One side has gone, which the other learns from the close.
        }
    }

    private void forward(Socket writer) {
        try {
            var in = new DataInputStream(writer.getInputStream());
            OutputStream out = back.getOutputStream();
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
        } catch (IOException e) {
            // The end of the stream.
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
        front.close();
        back.close();
    }
}
