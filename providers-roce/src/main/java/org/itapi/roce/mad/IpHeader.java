package org.itapi.roce.mad;

import java.nio.ByteBuffer;
import java.util.Arrays;
import org.itapi.roce.wire.Gid;
import org.jspecify.annotations.Nullable;

/** What librdmacm puts before the application's private data in a request or a lookup: the IP addresses and the source port. */
public record IpHeader(Gid source, int sourcePort, Gid destination) {
    public static final int LENGTH = 36;

    // A service ID is one of these plus the port.
    public static final long CONNECTIONS = 0x0106_0000;
    public static final long LOOKUPS = 0x0111_0000;

    /** Reads the start of a message's private data, or returns null for another version. */
    public static @Nullable IpHeader parse(byte[] privateData) {
        ByteBuffer bytes = ByteBuffer.wrap(privateData);
        if (bytes.get(0) != 0) {
            return null;
        }
        return switch (bytes.get(1) >> 4) {
            case 4 -> new IpHeader(Gid.ofIpv4(bytes.getInt(16)), bytes.getChar(2), Gid.ofIpv4(bytes.getInt(32)));
            case 6 -> new IpHeader(Gid.at(bytes, 4), bytes.getChar(2), Gid.at(bytes, 20));
            default -> null;
        };
    }

    /** Returns the application's part of a message's private data. */
    public static byte[] skip(byte[] privateData) {
        return Arrays.copyOfRange(privateData, LENGTH, privateData.length);
    }

    /** Returns this header followed by the application's data. */
    public byte[] before(byte[] data) {
        ByteBuffer bytes = ByteBuffer.allocate(LENGTH + data.length)
                .putShort(2, (short) sourcePort)
                .put(LENGTH, data);
        if (source.isIpv4()) {
            bytes.put(1, (byte) 0x40).putInt(16, (int) source.low()).putInt(32, (int) destination.low());
        } else {
            source.put(bytes.put(1, (byte) 0x60), 4);
            destination.put(bytes, 20);
        }
        return bytes.array();
    }
}
