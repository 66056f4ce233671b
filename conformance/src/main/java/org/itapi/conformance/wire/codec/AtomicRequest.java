package org.itapi.conformance.wire.codec;

import java.nio.ByteBuffer;

/** The Atomic Operation Request header (RFC 7306, section 5.2.1). */
public record AtomicRequest(
        int operation, int id, int stag, long to, long data, long mask, long compare, long compareMask) {
    public static final int FETCH_ADD = 0;
    public static final int COMPARE_SWAP = 2;

    public byte[] octets() {
        return ByteBuffer.allocate(52)
                .putInt(operation)
                .putInt(id)
                .putInt(stag)
                .putLong(to)
                .putLong(data)
                .putLong(mask)
                .putLong(compare)
                .putLong(compareMask)
                .array();
    }
}
