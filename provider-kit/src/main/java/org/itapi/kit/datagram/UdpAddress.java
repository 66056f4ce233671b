package org.itapi.kit.datagram;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.zip.CRC32C;
import org.itapi.DatagramAddress;
import org.itapi.kit.datagram.UdpTransport.Reach;
import org.jspecify.annotations.Nullable;

/**
 * Where an endpoint or a group is. Its bytes are the version and the reach (1 each), the port (2), the tag (4) and the
 * IP address (4 or 16).
 *
 * @param tag tells an endpoint from an earlier one on the same port, and a group from others on its port
 */
record UdpAddress(InetSocketAddress socket, int tag) {
    private static final int FIXED = 8;
    static final int MOST_BYTES = FIXED + 16;

    /** Returns the address that all members of a group work out alike. */
    static UdpAddress ofGroup(InetSocketAddress group) {
        var crc = new CRC32C();
        crc.update(group.getAddress().getAddress());
        return new UdpAddress(group, (int) crc.getValue());
    }

    /** Returns null unless the bytes are an address of this version and reach. */
    static @Nullable UdpAddress parse(Reach reach, byte[] bytes) {
        if ((bytes.length != FIXED + 4 && bytes.length != MOST_BYTES)
                || bytes[0] != Packet.VERSION
                || bytes[1] != reach.code) {
            return null;
        }
        ByteBuffer fields = ByteBuffer.wrap(bytes);
        int port = fields.getChar(2);
        try {
            InetAddress host = InetAddress.getByAddress(Arrays.copyOfRange(bytes, FIXED, bytes.length));
            // An IPv4 address in IPv6 form would give one endpoint two names.
            return port == 0 || host.isAnyLocalAddress() || FIXED + host.getAddress().length != bytes.length
                    ? null
                    : new UdpAddress(new InetSocketAddress(host, port), fields.getInt(4));
        } catch (UnknownHostException e) {
            throw new AssertionError(e); // The length was checked.
        }
    }

    DatagramAddress encode(Reach reach) {
        byte[] host = socket.getAddress().getAddress();
        return DatagramAddress.fromBytes(ByteBuffer.allocate(FIXED + host.length)
                .put(Packet.VERSION)
                .put(reach.code)
                .putChar((char) socket.getPort())
                .putInt(tag)
                .put(host)
                .array());
    }
}
