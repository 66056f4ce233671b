package org.itapi.kit.datagram;

import java.nio.ByteBuffer;
import org.itapi.DatagramAddress;
import org.itapi.kit.datagram.UdpTransport.Reach;
import org.jspecify.annotations.Nullable;

/**
 * A lookup or its answer. Pure. After the preamble come the ID (8 bytes), the lengths of the private data (2) and of the
 * address (1), the address, which only a reply has, and the private data. A lookup is padded to the size of the largest
 * answer, so that a forged source address amplifies nothing.
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared, and the array is not changed.
record LookupMessage(byte kind, long id, @Nullable DatagramAddress address, byte[] data) {
    static final int MOST_DATA = 256;
    private static final int FIXED = Packet.PREAMBLE + 11;
    static final int LOOKUP_SIZE = FIXED + UdpAddress.MOST_BYTES + MOST_DATA;

    /** Returns null unless the buffer, from index 0 to its limit, holds exactly one message. */
    static @Nullable LookupMessage parse(ByteBuffer packet, Reach reach) {
        byte kind = Packet.kind(packet, reach);
        if (kind < Packet.LOOKUP || kind > Packet.REJECT || packet.limit() < FIXED) {
            return null;
        }
        int dataLength = packet.getChar(FIXED - 3);
        int addressLength = Byte.toUnsignedInt(packet.get(FIXED - 1));
        if (dataLength > MOST_DATA
                || (kind == Packet.REPLY) != (addressLength > 0)
                || packet.limit() != size(kind, addressLength, dataLength)) {
            return null;
        }
        byte[] address = new byte[addressLength];
        byte[] data = new byte[dataLength];
        packet.get(FIXED, address).get(FIXED + addressLength, data);
        long id = packet.getLong(Packet.PREAMBLE);
        if (kind != Packet.REPLY) {
            return new LookupMessage(kind, id, null, data);
        }
        return UdpAddress.parse(reach, address) == null
                ? null
                : new LookupMessage(kind, id, DatagramAddress.fromBytes(address), data);
    }

    ByteBuffer encode(Reach reach) {
        byte[] named = address == null ? new byte[0] : address.toBytes();
        return Packet.start(ByteBuffer.allocate(size(kind, named.length, data.length)), reach, kind, 0)
                .putLong(id)
                .putChar((char) data.length)
                .put((byte) named.length)
                .put(named)
                .put(data)
                .clear();
    }

    private static int size(byte kind, int addressLength, int dataLength) {
        return kind == Packet.LOOKUP ? LOOKUP_SIZE : FIXED + addressLength + dataLength;
    }
}
