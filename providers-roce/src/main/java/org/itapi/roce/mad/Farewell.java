package org.itapi.roce.mad;

import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import org.itapi.Status;
import org.jspecify.annotations.Nullable;

/**
 * The private data of a disconnect request between two of these adapters. A NAK tells only three causes apart, and an ACK
 * may be lost, so this says how far the peer's requests got and why the connection ends.
 *
 * @param expected the first sequence number that was not carried out
 * @param refused the sequence number of the packet that caused the end, or {@link #NO_PACKET}
 * @param cause {@link Status#SUCCESS} for an orderly end
 */
public record Farewell(int expected, int refused, Status cause) {
    public static final int NO_PACKET = -1;

    private static final int VERSION = 1;
    private static final int NAME = 10;

    /** Returns null for data of another version. A cause that a later release has added reads as a remote error. */
    public static @Nullable Farewell parse(byte[] privateData) {
        ByteBuffer bytes = ByteBuffer.wrap(privateData);
        if (bytes.get(0) != VERSION) {
            return null;
        }
        String name = new String(privateData, NAME, bytes.get(NAME - 1) & 0x3f, StandardCharsets.US_ASCII);
        Status cause = Arrays.stream(Status.values())
                .filter(status -> status.name().equals(name))
                .findAny()
                .orElse(Status.REMOTE_ERROR);
        return new Farewell(bytes.getInt(1), bytes.getInt(5), cause);
    }

    public byte[] toBytes() {
        byte[] name = cause.name().getBytes(StandardCharsets.US_ASCII);
        return ByteBuffer.allocate(NAME + name.length)
                .put((byte) VERSION)
                .putInt(expected)
                .putInt(refused)
                .put((byte) name.length)
                .put(name)
                .array();
    }
}
