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
import org.itapi.iwarp.mpa.FpduCutter;
import org.itapi.runtime.jvm.GuardedLogger;
import org.jspecify.annotations.Nullable;

/**
 * A pcap file of iWARP streams. A socket shows no packets, so IP and TCP headers are made up, one packet for each FPDU:
 * Wireshark finds markers only in that form. A stream with both ends in one adapter is recorded once, by its senders. Any
 * thread may call it.
 */
public final class PcapFile implements AutoCloseable {
    /** A socket, or TLS on one. */
    public interface Sink {
        /** Takes some bytes, and returns how many. */
        int write(ByteBuffer bytes) throws IOException;
    }

    private static final System.Logger LOG = new GuardedLogger(PcapFile.class.getName());
    private static final int LINK_TYPE_RAW_IP = 101;
    private static final int MAX_PAYLOAD = 65_480;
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
            var second = new Tap(other.in, other.out);
            other.peerRecords = true;
            second.peerRecords = true;
            return second;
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
        /** The start of an FPDU that is not whole yet. */
        byte[] partial = {};

        @Nullable
        FpduCutter cutter;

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
        private boolean peerRecords;

        private Tap(Direction out, Direction in) {
            this.out = out;
            this.in = in;
        }

        /** Notes that start-up is over in one direction. Later calls change nothing. */
        public void startFpdus(boolean outgoing, boolean markers) {
            synchronized (PcapFile.this) {
                Direction direction = outgoing ? out : in;
                if (direction.cutter == null && (outgoing || !peerRecords)) {
                    direction.cutter = new FpduCutter(markers);
                }
            }
        }

        /** Writes to the socket and records what it took, as one step, so that no answer is recorded first. */
        public int write(Sink socket, ByteBuffer bytes) throws IOException {
            synchronized (PcapFile.this) {
                int count = socket.write(bytes);
                data(out, in, bytes.slice(bytes.position() - count, count));
                return count;
            }
        }

        /** Records bytes that go out by another way. */
        public void sent(ByteBuffer bytes) {
            synchronized (PcapFile.this) {
                data(out, in, bytes);
            }
        }

        /** Records bytes that were read. */
        public void received(ByteBuffer bytes) {
            synchronized (PcapFile.this) {
                if (!peerRecords) {
                    data(in, out, bytes);
                }
            }
        }

        /** Records the end of one direction. */
        public void finished(boolean outgoing) {
            synchronized (PcapFile.this) {
                end(outgoing ? out : in, outgoing ? in : out, FIN | ACK);
            }
        }

        /** Records the socket's close, as a reset unless its direction had ended. */
        public void close() {
            synchronized (PcapFile.this) {
                end(out, in, RST | ACK);
                open.remove(List.of(out.from, in.from), this);
            }
        }
    }

    private void data(Direction from, Direction to, ByteBuffer added) {
        ByteBuffer bytes = ByteBuffer.allocate(from.partial.length + added.remaining())
                .put(from.partial)
                .put(added)
                .flip();
        int length;
        while ((length = from.cutter == null ? bytes.remaining() : from.cutter.cut(bytes)) > 0) {
            packets(from, to, bytes, length);
        }
        from.partial = new byte[bytes.remaining()];
        bytes.get(from.partial);
    }

    private void packets(Direction from, Direction to, ByteBuffer bytes, int length) {
        for (int left = length; left > 0; left -= MAX_PAYLOAD) {
            int count = Math.min(left, MAX_PAYLOAD);
            headers(from, to, PSH | ACK, count);
            packet.put(bytes.slice(bytes.position(), count));
            bytes.position(bytes.position() + count);
            store();
            from.sequence += count;
        }
    }

    private void end(Direction from, Direction to, int flags) {
        if (!from.closed) {
            from.closed = true;
            packets(from, to, ByteBuffer.wrap(from.partial), from.partial.length);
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
