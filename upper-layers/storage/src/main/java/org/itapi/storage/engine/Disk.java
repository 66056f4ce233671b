package org.itapi.storage.engine;

import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.HexFormat;
import java.util.UUID;

/** The disk that a protocol serves. The calls that may block return false on failure, and belong in a {@link Work}. */
public interface Disk {
    int BLOCK = 512;

    /** A run of blocks, whose numbers are unsigned. */
    record Extent(long block, long count) {}

    String name();

    long blocks();

    boolean isReadOnly();

    boolean read(long block, MemorySegment sink);

    boolean write(long block, MemorySegment source);

    boolean flush();

    boolean discard(Extent extent);

    default boolean contains(Extent extent) {
        return extent.block() >= 0 && extent.block() < blocks() && extent.count() <= blocks() - extent.block();
    }

    /** Returns a UUID that depends on the name alone. */
    default byte[] id() {
        UUID id = UUID.nameUUIDFromBytes(name().getBytes(StandardCharsets.UTF_8));
        return ByteBuffer.allocate(16)
                .putLong(id.getMostSignificantBits())
                .putLong(id.getLeastSignificantBits())
                .array();
    }

    default String serialNumber() {
        return HexFormat.of().formatHex(id(), 0, 10);
    }
}
