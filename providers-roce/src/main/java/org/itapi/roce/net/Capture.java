package org.itapi.roce.net;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import org.itapi.kit.capture.PcapWriter;
import org.itapi.roce.wire.Packet;

/** An adapter's pcap file. Its packets have the IP identification that their ICRC was made for. Any thread may call it. */
public final class Capture implements AutoCloseable {
    private static final int UDP = 17;

    private final PcapWriter file;

    public Capture(Path path) {
        try {
            file = new PcapWriter(path);
        } catch (IOException e) {
            throw PcapWriter.cannotWrite(path, e);
        }
    }

    synchronized void record(
            InetSocketAddress from, InetAddress to, int trafficClass, int identification, ByteBuffer payload) {
        int length = 8 + payload.remaining();
        file.begin(from.getAddress(), to, UDP, trafficClass, identification, length)
                .putInt(from.getPort() << 16 | Packet.UDP_PORT)
                .putInt(length << 16)
                .put(payload);
        file.store();
    }

    @Override
    public synchronized void close() {
        file.close();
    }
}
