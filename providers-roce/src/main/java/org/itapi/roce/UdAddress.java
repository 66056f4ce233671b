package org.itapi.roce;

import java.nio.ByteBuffer;
import org.itapi.DatagramAddress;
import org.itapi.ItException;
import org.itapi.Status;
import org.itapi.roce.wire.Gid;
import org.itapi.roce.wire.Packet;
import org.itapi.roce.wire.Psn;

/**
 * Where a datagram queue pair or a multicast group is. Its bytes are those of the verbs provider, so that the two can swap
 * addresses: a tag (2), a LID (2) that RoCE has no use for, the pair's number (4), its queue key (4) and the GID (16).
 */
record UdAddress(Gid gid, int queuePair, int queueKey) {
    /** The key of librdmacm's datagram queue pairs. */
    static final int QUEUE_KEY = 0x0123_4567;

    private static final short TAG = 0x7631;
    private static final int BYTES = 28;

    static UdAddress parse(DatagramAddress address) {
        ByteBuffer bytes = ByteBuffer.wrap(address.toBytes());
        // Numbers 0 and 1 are for management, and so is a key with its top bit set.
        if (bytes.capacity() != BYTES
                || bytes.getShort(0) != TAG
                || bytes.getInt(4) <= Packet.MANAGEMENT_QP
                || bytes.getInt(4) > Psn.MASK
                || bytes.getInt(8) < 0) {
            throw new ItException(
                    Status.INVALID_ARGUMENT,
                    "%s is not a RoCE datagram address. Use the bytes of DatagramEndpoint.address() from a peer on roce or verbs."
                            .formatted(address));
        }
        return new UdAddress(Gid.at(bytes, 12), bytes.getInt(4), bytes.getInt(8));
    }

    DatagramAddress encode() {
        ByteBuffer bytes =
                ByteBuffer.allocate(BYTES).putShort(0, TAG).putInt(4, queuePair).putInt(8, queueKey);
        gid.put(bytes, 12);
        return DatagramAddress.fromBytes(bytes.array());
    }
}
