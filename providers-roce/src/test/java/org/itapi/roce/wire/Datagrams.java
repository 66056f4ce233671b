package org.itapi.roce.wire;

import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.regex.Pattern;

/** Moves packets to and from plain bytes. */
public final class Datagrams {
    private Datagrams() {}

    /** Reads hex in which (n) stands for n zero bytes. */
    public static byte[] hex(String text) {
        return HexFormat.of()
                .parseHex(Pattern.compile("\\((\\d+)\\)")
                        .matcher(text)
                        .replaceAll(zeros -> "00".repeat(Integer.parseInt(zeros.group(1)))));
    }

    public static byte[] of(Packet packet) {
        ByteBuffer bytes = packet.forSending();
        byte[] copy = new byte[bytes.remaining()];
        bytes.get(copy);
        return copy;
    }

    /** Fills a packet as a socket would, and tells whether it parses. */
    public static boolean read(byte[] datagram, Packet into) {
        ByteBuffer buffer = into.forReceiving();
        buffer.put(datagram, 0, Math.min(datagram.length, buffer.remaining()));
        return into.parse();
    }
}
