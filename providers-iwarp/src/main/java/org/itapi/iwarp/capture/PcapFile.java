package org.itapi.iwarp.capture;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.itapi.iwarp.mpa.FpduCutter;
import org.itapi.kit.capture.PcapWriter;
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

    private static final int MAX_PAYLOAD = 65_480;
    private static final int TCP_HEADER = 20;
    private static final int TCP = 6;
    private static final int FIN = 0x01;
    private static final int SYN = 0x02;
    private static final int RST = 0x04;
    private static final int PSH = 0x08;
    private static final int ACK = 0x10;

    private final PcapWriter file;
    private final Map<List<InetSocketAddress>, Tap> open = new HashMap<>();

    /** Creates or replaces the file. Only its owner may read a new one, since it holds keys and payloads. */
    public PcapFile(Path path) throws IOException {
        file = new PcapWriter(path);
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
        file.close();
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
            headers(from, to, PSH | ACK, count).put(bytes.slice(bytes.position(), count));
            bytes.position(bytes.position() + count);
            file.store();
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
        file.store();
        from.sequence += (flags & (SYN | FIN)) == 0 ? 0 : 1;
    }

    private ByteBuffer headers(Direction from, Direction to, int flags, int payload) {
        // A SYN offers the largest window scale, so that a big write does not seem to overrun the window.
        int tcpHeader = TCP_HEADER + ((flags & SYN) == 0 ? 0 : 4);
        ByteBuffer packet = file.begin(from.from.getAddress(), to.from.getAddress(), TCP, 0, 0, tcpHeader + payload);
        packet.putShort((short) from.from.getPort()).putShort((short) to.from.getPort());
        packet.putInt((int) from.sequence).putInt((int) to.sequence);
        packet.putShort((short) (tcpHeader << 10 | flags))
                .putShort((short) 0xFFFF)
                .putInt(0);
        if ((flags & SYN) != 0) {
            packet.putInt(0x0103_030E);
        }
        return packet;
    }
}
