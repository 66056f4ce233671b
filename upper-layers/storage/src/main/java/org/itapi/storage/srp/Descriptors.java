package org.itapi.storage.srp;

import static org.itapi.storage.engine.Fields.u32;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.itapi.RemoteBuffer;
import org.itapi.storage.engine.Fields;
import org.jspecify.annotations.Nullable;

/** An initiator's buffer for one direction of an SRP command. */
record Descriptors(List<RemoteBuffer> pieces, long length) {
    private static final int NONE = 0;
    private static final int DIRECT = 1;
    private static final int INDIRECT = 2;
    private static final int BYTES = 16;

    /**
     * Parses from a message's position, and moves it. Returns null if they are malformed, or if their table is not all
     * in the message.
     */
    static @Nullable Descriptors parse(ByteBuffer message, int format, int listed) {
        return switch (format) {
            case NONE -> new Descriptors(List.of(), 0);
            case DIRECT -> list(message, 1);
            case INDIRECT -> indirect(message, listed);
            default -> null;
        };
    }

    private static @Nullable Descriptors indirect(ByteBuffer message, int listed) {
        int table = message.position();
        if (message.remaining() < BYTES + 4 || u32(message, table + 12) != (long) listed * BYTES) {
            return null;
        }
        Descriptors list = list(message.position(table + BYTES + 4), listed);
        return list != null && list.length == u32(message, table + BYTES) ? list : null;
    }

    private static @Nullable Descriptors list(ByteBuffer message, int count) {
        if (message.remaining() < count * BYTES) {
            return null;
        }
        var pieces = new ArrayList<RemoteBuffer>(count);
        long length = 0;
        while (pieces.size() < count) {
            long address = message.getLong();
            int key = message.getInt();
            RemoteBuffer piece = Fields.remote(key, address, Integer.toUnsignedLong(message.getInt()))
                    .orElse(null);
            if (piece == null) {
                return null;
            }
            pieces.add(piece);
            length += piece.length();
        }
        return new Descriptors(pieces, length);
    }
}
