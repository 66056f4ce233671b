package org.itapi.storage.engine;

import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Optional;
import org.itapi.ItException;
import org.itapi.RemoteBuffer;

/** Reads and writes the kinds of field that all three protocols have, in the buffer's byte order. */
public final class Fields {
    private Fields() {}

    public static int u8(ByteBuffer message, int at) {
        return Byte.toUnsignedInt(message.get(at));
    }

    public static int u16(ByteBuffer message, int at) {
        return Short.toUnsignedInt(message.getShort(at));
    }

    public static long u32(ByteBuffer message, int at) {
        return Integer.toUnsignedLong(message.getInt(at));
    }

    public static byte[] ascii(String text) {
        return text.getBytes(StandardCharsets.US_ASCII);
    }

    /** Returns a text field that is filled up with spaces. */
    public static byte[] padded(String text, int length) {
        return ascii(text + " ".repeat(length - text.length()));
    }

    /** Returns an initiator's buffer, unless its range wraps. */
    public static Optional<RemoteBuffer> remote(int key, long address, long length) {
        try {
            return Optional.of(RemoteBuffer.of(key, address, length));
        } catch (ItException _) {
            return Optional.empty();
        }
    }

    /** Returns an address for a peer, without the IPv6 scope, which means nothing there. */
    public static String host(InetSocketAddress address) {
        return address.getAddress().getHostAddress().replaceFirst("%.*", "");
    }

    /** Makes a peer's text fit for a log. */
    public static String quote(String text) {
        return "'" + text.substring(0, Math.min(text.length(), 256)).replaceAll("[^ -~]", "?") + "'";
    }
}
