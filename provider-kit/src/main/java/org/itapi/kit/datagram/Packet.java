package org.itapi.kit.datagram;

import java.nio.ByteBuffer;
import org.itapi.kit.datagram.UdpTransport.Reach;

/**
 * Views a UDP payload in place, from index 0 to its limit. Pure. Everything starts with a magic number (2 bytes), the
 * version, the reach, the kind and flags (1 each). A datagram goes on with its destination's tag and its source's (4
 * each), and then the payload. Numbers are big-endian.
 */
final class Packet {
    static final byte VERSION = 1;
    static final int PREAMBLE = 6;
    static final int HEADER = PREAMBLE + 8;
    /** InfiniBand's largest, so that what fits hardware fits here. */
    static final int MOST_PAYLOAD = 4096;

    static final byte FOREIGN = 0;
    static final byte DATAGRAM = 1;
    static final byte LOOKUP = 2;
    static final byte REPLY = 3;
    static final byte REJECT = 4;

    private static final short MAGIC = 0x4955;
    private static final int SOLICITED = 1;

    private Packet() {}

    /** Returns the kind, or {@link #FOREIGN} for another protocol, version or reach. */
    static byte kind(ByteBuffer packet, Reach reach) {
        return packet.limit() >= PREAMBLE
                        && packet.getShort(0) == MAGIC
                        && packet.get(2) == VERSION
                        && packet.get(3) == reach.code
                ? packet.get(4)
                : FOREIGN;
    }

    /** Returns the length of the payload, or -1 if this is not a datagram for that tag. */
    static int payloadLength(ByteBuffer packet, Reach reach, int tag) {
        int length = packet.limit() - HEADER;
        return length >= 0
                        && length <= MOST_PAYLOAD
                        && kind(packet, reach) == DATAGRAM
                        && packet.getInt(PREAMBLE) == tag
                ? length
                : -1;
    }

    static boolean isSolicited(ByteBuffer datagram) {
        return (datagram.get(5) & SOLICITED) != 0;
    }

    static int sourceTag(ByteBuffer datagram) {
        return datagram.getInt(PREAMBLE + 4);
    }

    /** Writes the preamble at the buffer's position. */
    static ByteBuffer start(ByteBuffer packet, Reach reach, byte kind, int flags) {
        return packet.putShort(MAGIC).put(VERSION).put(reach.code).put(kind).put((byte) flags);
    }

    /** Writes a datagram's header, and leaves the buffer ready to send it with a payload of that length. */
    static void frame(ByteBuffer packet, Reach reach, boolean solicited, int toTag, int fromTag, int length) {
        start(packet.clear(), reach, DATAGRAM, solicited ? SOLICITED : 0)
                .putInt(toTag)
                .putInt(fromTag);
        packet.position(0).limit(HEADER + length);
    }
}
