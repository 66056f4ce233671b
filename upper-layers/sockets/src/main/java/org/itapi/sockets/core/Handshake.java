package org.itapi.sockets.core;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.itapi.RemoteBuffer;

/**
 * What each side says of itself in a connection's private data: rsockets' {@code rs_conn_data}.
 *
 * @param order the byte order of this side's table, and of its messages where those travel as Sends
 * @param extended whether this side speaks this project's additions, which a reserved byte announces
 * @param credits how many data messages it takes before it grants more
 * @param table where the peer is to write the buffers that it offers
 * @param buffer where the peer's first bytes go
 */
record Handshake(ByteOrder order, boolean extended, int credits, RemoteBuffer table, RemoteBuffer buffer) {
    /** The size of a table's entry: address, key and length. */
    static final int ENTRY = 16;

    /** How many buffers a side has on offer at once, and the entries in our table. */
    static final int OFFERS = 2;

    private static final int BYTES = 40;
    private static final int VERSION = 1;
    private static final int BIG_ENDIAN = 1;
    private static final int EXTENDED = 1;

    /** Reads a peer's private data, which InfiniBand pads with zeros. */
    static Handshake parse(byte[] data) {
        if (data.length < BYTES) {
            throw Errors.violation("its greeting has %d bytes, not %d", data.length, BYTES);
        }
        var in = ByteBuffer.wrap(data);
        if (in.get(0) != VERSION) {
            throw Errors.violation("its greeting has version %d, not %d", in.get(0) & 0xFF, VERSION);
        }
        int credits = in.getChar(2);
        long entries = Integer.toUnsignedLong(in.getInt(20));
        if (credits == 0 || entries < OFFERS) {
            throw Errors.violation("its greeting has %d credits and a table of %d entries", credits, entries);
        }
        return new Handshake(
                (in.get(1) & BIG_ENDIAN) != 0 ? ByteOrder.BIG_ENDIAN : ByteOrder.LITTLE_ENDIAN,
                (in.get(4) & EXTENDED) != 0,
                credits,
                range(in.getLong(8), in.getInt(16), entries * ENTRY),
                range(in.getLong(24), in.getInt(32), Integer.toUnsignedLong(in.getInt(36))));
    }

    /** Checks a range that the peer named. */
    static RemoteBuffer range(long address, int key, long length) {
        if (length == 0 || Long.compareUnsigned(address + length, address) < 0) {
            throw Errors.violation("it offered a buffer of %d bytes at 0x%x", length, address);
        }
        return RemoteBuffer.of(key, address, length);
    }

    byte[] toBytes() {
        return ByteBuffer.allocate(BYTES)
                .put((byte) VERSION)
                .put((byte) (order.equals(ByteOrder.BIG_ENDIAN) ? BIG_ENDIAN : 0))
                .putChar((char) credits)
                .put((byte) (extended ? EXTENDED : 0))
                .position(8)
                .putLong(table.address())
                .putInt(table.key())
                .putInt((int) (table.length() / ENTRY))
                .putLong(buffer.address())
                .putInt(buffer.key())
                .putInt((int) buffer.length())
                .array();
    }
}
