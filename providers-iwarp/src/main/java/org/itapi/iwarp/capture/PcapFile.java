package org.itapi.iwarp.capture;

import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.Inet4Address;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Instant;
import java.time.temporal.ChronoField;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * A pcap file of TCP streams. A socket shows no packets, so IP and TCP headers are made up around the bytes that each
 * call read or wrote. A stream with both ends in one adapter is recorded once. Any thread may call it.
 */
public final class PcapFile implements AutoCloseable {
    private static final System.Logger LOG = System.getLogger(PcapFile.class.getName());
    private static final int LINK_TYPE_RAW_IP = 101;
    private static final int MAX_PAYLOAD = 65_000;
    private static final int RECORD_HEADER = 16;
    private static final int TCP_HEADER = 20;
    private static final int TCP = 6;
    private static final int FIN = 0x01;
    private static final int SYN = 0x02;
    private static final int RST = 0x04;
    private static final int PSH = 0x08;
    private static final int ACK = 0x10;

    private final Path path;
    private final OutputStream file;
    private final ByteBuffer packet = ByteBuffer.allocate(MAX_PAYLOAD + 128);
    private final Map<List<InetSocketAddress>, Tap> open = new HashMap<>();
    private boolean stopped;

    /** Creates or replaces the file. Only its owner may read a new one, since it holds keys and payloads. */
    public PcapFile(Path path) throws IOException {
        this.path = path;
        if (Files.notExists(path)
                && path.getFileSystem().supportedFileAttributeViews().contains("posix")) {
            Files.createFile(path, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")));
        }
        // Not a channel, which an interrupt of any posting thread would close.
        file = new FileOutputStream(path.toFile());
        packet.putInt(0xa1b2c3d4)
                .putShort((short) 2)
                .putShort((short) 4)
                .putLong(0)
                .putInt(packet.capacity())
                .putInt(LINK_TYPE_RAW_IP);
        store();
    }

    /** Starts to record one end of a stream. */
    public synchronized Tap tap(InetSocketAddress local, InetSocketAddress remote, boolean initiator) {
        Tap other = open.remove(List.of(remote, local));
        if (other != null) {
            return new Tap(other.in, other.out);
        }
        var tap = new Tap(new Direction(local), new Direction(remote));
        open.put(List.of(local, remote), tap);
        Direction client = initiator ? tap.out : tap.in;
        Direction server = initiator ? tap.in : tap.out;
        control(client, server, SYN);
        control(server, client, SYN | ACK);
        control(client, server, ACK);
        return tap;
    }

    @Override
    public synchronized void close() {
        stopped = true;
        try {
            file.close();
        } catch (IOException e) {
            LOG.log(System.Logger.Level.WARNING, "Cannot close the capture file " + path, e);
        }
    }

    private static final class Direction {
        final InetSocketAddress from;
        long sequence;
        boolean closed;

        Direction(InetSocketAddress from) {
            this.from = from;
        }
    }

    /** One end's view of a stream. */
    public final class Tap {
        private final Direction out;
        private final Direction in;
        private long sent = 1;
        private long received = 1;

        private Tap(Direction out, Direction in) {
            this.out = out;
            this.in = in;
        }

        /** Records bytes that were written. */
        public void sent(ByteBuffer bytes, int at, int length) {
            sent += length;
            data(out, in, sent, bytes, at + length);
        }

        /** Records bytes that were read. */
        public void received(ByteBuffer bytes, int at, int length) {
            received += length;
            data(in, out, received, bytes, at + length);
        }

        /** Records the end of one direction. */
        public void finished(boolean outgoing) {
            end(outgoing ? out : in, outgoing ? in : out, FIN | ACK);
        }

        /** Records the socket's close, as a reset unless its direction had ended. */
        public void close() {
            synchronized (PcapFile.this) {
                end(out, in, RST | ACK);
                open.remove(List.of(out.from, in.from), this);
            }
        }
    }

    private synchronized void data(Direction from, Direction to, long endSequence, ByteBuffer bytes, int end) {
        while (from.sequence < endSequence) {
            int left = (int) (endSequence - from.sequence);
            int length = Math.min(left, MAX_PAYLOAD);
            headers(from, to, PSH | ACK, length);
            packet.put(bytes.slice(end - left, length));
            store();
            from.sequence += length;
        }
    }

    private synchronized void end(Direction from, Direction to, int flags) {
        if (!from.closed) {
            from.closed = true;
            control(from, to, flags);
        }
    }

    private void control(Direction from, Direction to, int flags) {
        headers(from, to, flags, 0);
        store();
        from.sequence += (flags & (SYN | FIN)) == 0 ? 0 : 1;
    }

    private void headers(Direction from, Direction to, int flags, int payload) {
        boolean v4 = from.from.getAddress() instanceof Inet4Address;
        // A SYN offers the largest window scale, so that a big write does not seem to overrun the window.
        int tcpHeader = TCP_HEADER + ((flags & SYN) == 0 ? 0 : 4);
        int total = (v4 ? 20 : 40) + tcpHeader + payload;
        Instant now = Instant.now();
        packet.putInt((int) now.getEpochSecond())
                .putInt(now.get(ChronoField.MICRO_OF_SECOND))
                .putInt(total)
                .putInt(total);
        if (v4) {
            packet.putInt(0x4500_0000 | total)
                    .putInt(0x4000)
                    .put((byte) 64)
                    .put((byte) TCP)
                    .putShort((short) 0);
        } else {
            packet.putInt(0x6000_0000)
                    .putShort((short) (tcpHeader + payload))
                    .put((byte) TCP)
                    .put((byte) 64);
        }
        packet.put(from.from.getAddress().getAddress()).put(to.from.getAddress().getAddress());
        if (v4) {
            packet.putShort(RECORD_HEADER + 10, ipChecksum());
        }
        packet.putShort((short) from.from.getPort()).putShort((short) to.from.getPort());
        packet.putInt((int) from.sequence).putInt((int) to.sequence);
        packet.putShort((short) (tcpHeader << 10 | flags))
                .putShort((short) 0xFFFF)
                .putInt(0);
        if ((flags & SYN) != 0) {
            packet.putInt(0x0103_030E);
        }
    }

    private short ipChecksum() {
        int sum = 0;
        for (int at = RECORD_HEADER; at < packet.position(); at += 2) {
            sum += packet.getChar(at);
        }
        sum = (sum & 0xFFFF) + (sum >>> 16);
        return (short) ~(sum + (sum >>> 16));
    }

    private void store() {
        try {
            if (!stopped) {
                file.write(packet.array(), 0, packet.position());
            }
        } catch (IOException e) {
            LOG.log(
                    System.Logger.Level.WARNING,
                    "Cannot write to " + path + "; the capture stops, and traffic goes on",
                    e);
            close();
        }
        packet.clear();
    }
}
