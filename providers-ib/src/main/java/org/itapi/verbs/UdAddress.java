package org.itapi.verbs;

import java.nio.ByteBuffer;
import org.itapi.DatagramAddress;
import org.itapi.ItException;
import org.itapi.Status;

/**
 * Where an unreliable-datagram queue pair or a multicast group is. Its bytes are a tag (2), the LID (2), the pair's
 * number (4), its queue key (4) and the GID (16), big-endian.
 */
record UdAddress(Gid gid, int lid, int qpNumber, int qpKey) {
    private static final short TAG = 0x7631;
    private static final int BYTES = 28;

    /** Reads the destination in a {@code struct ibv_ah_attr}. */
    static UdAddress of(long ah, int qpNumber, int qpKey) {
        return new UdAddress(
                Gid.at(ah + Ibv.AhAttr.GRH + Ibv.GlobalRoute.DGID),
                Mem.getShort(ah + Ibv.AhAttr.DLID),
                qpNumber,
                qpKey);
    }

    static UdAddress parse(DatagramAddress address) {
        ByteBuffer in = ByteBuffer.wrap(address.toBytes());
        if (in.remaining() != BYTES || in.getShort() != TAG) {
            throw new ItException(
                    Status.INVALID_ARGUMENT,
                    "These %d bytes are not a verbs datagram address. Take one from a verbs endpoint or lookup."
                            .formatted(in.capacity()));
        }
        int lid = Short.toUnsignedInt(in.getShort());
        int qpNumber = in.getInt();
        int qpKey = in.getInt();
        return new UdAddress(new Gid(in.getLong(), in.getLong()), lid, qpNumber, qpKey);
    }

    DatagramAddress toAddress() {
        return DatagramAddress.fromBytes(ByteBuffer.allocate(BYTES)
                .putShort(TAG)
                .putShort((short) lid)
                .putInt(qpNumber)
                .putInt(qpKey)
                .putLong(gid.high())
                .putLong(gid.low())
                .array());
    }
}
