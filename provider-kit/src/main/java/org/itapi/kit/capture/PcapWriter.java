package org.itapi.kit.capture;

import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Instant;
import java.time.temporal.ChronoField;
import org.itapi.ItException;
import org.itapi.Status;
import org.itapi.runtime.jvm.GuardedLogger;

/** A pcap file of IP packets, whose IP headers it makes up. One thread at a time uses it. */
public final class PcapWriter implements AutoCloseable {
    private static final System.Logger LOG = new GuardedLogger(PcapWriter.class.getName());
    private static final int LINK_TYPE_RAW_IP = 101;
    private static final int RECORD_HEADER = 16;
    private static final int HOP_LIMIT = 64;

    private final Path path;
    private final OutputStream file;
    private final ByteBuffer packet = ByteBuffer.allocate(65_608);
    private boolean stopped;

    /** Creates or replaces the file. Only its owner may read a new one, since it holds keys and payloads. */
    public PcapWriter(Path path) throws IOException {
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

    /** Describes a file that could not be made. */
    public static ItException cannotWrite(Path path, IOException cause) {
        return new ItException(
                Status.STORAGE_ERROR,
                "Cannot write the capture file %s (%s). Name one in a folder that you can write to."
                        .formatted(path, cause),
                cause);
    }

    /** Starts a packet. Put the {@code length} bytes that follow the IP header into the result, and call {@link #store()}. */
    public ByteBuffer begin(
            InetAddress from, InetAddress to, int protocol, int trafficClass, int identification, int length) {
        boolean v4 = from instanceof Inet4Address;
        int total = (v4 ? 20 : 40) + length;
        Instant now = Instant.now();
        packet.clear()
                .putInt((int) now.getEpochSecond())
                .putInt(now.get(ChronoField.MICRO_OF_SECOND))
                .putInt(total)
                .putInt(total);
        if (v4) {
            packet.putInt(0x4500_0000 | trafficClass << 16 | total)
                    .putInt(identification << 16 | 0x4000)
                    .putInt(HOP_LIMIT << 24 | protocol << 16);
        } else {
            packet.putInt(0x6000_0000 | trafficClass << 20).putInt(length << 16 | protocol << 8 | HOP_LIMIT);
        }
        packet.put(from.getAddress()).put(to.getAddress());
        return v4 ? packet.putShort(RECORD_HEADER + 10, ipChecksum()) : packet;
    }

    /** Writes the packet. After an error the capture stops, and traffic goes on. */
    public void store() {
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
    }

    @Override
    public void close() {
        stopped = true;
        try {
            file.close();
        } catch (IOException e) {
            LOG.log(System.Logger.Level.WARNING, "Cannot close the capture file " + path, e);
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
}
