package org.itapi.conformance.wire.codec;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;

/** Small jobs on byte arrays. */
public final class Octets {
    private static final int SHOWN = 96;

    private Octets() {}

    /** Parses hexadecimal digits, ignoring white space. */
    public static byte[] parse(String hex) {
        return HexFormat.of().parseHex(hex.replaceAll("\\s", ""));
    }

    /** Shows octets in words of four, leaving out the middle of a long run. */
    public static String show(byte[] octets) {
        if (octets.length == 0) {
            return "(no octets)";
        }
        if (octets.length <= SHOWN) {
            return words(octets, 0, octets.length);
        }
        int tail = (octets.length - 12) & ~3;
        return words(octets, 0, 48) + " (" + (tail - 48) + " more) " + words(octets, tail, octets.length);
    }

    private static String words(byte[] octets, int from, int to) {
        var text = new StringBuilder();
        for (int at = from; at < to; at += 4) {
            text.append(at == from ? "" : " ").append(HexFormat.of().formatHex(octets, at, Math.min(at + 4, to)));
        }
        return text.toString();
    }

    /** Joins runs of octets. */
    public static byte[] join(byte[]... parts) {
        return join(Arrays.asList(parts));
    }

    /** Joins runs of octets. */
    public static byte[] join(List<byte[]> parts) {
        int length = 0;
        for (byte[] part : parts) {
            length += part.length;
        }
        ByteBuffer whole = ByteBuffer.allocate(length);
        parts.forEach(whole::put);
        return whole.array();
    }

    /** Returns a range, cut short where the octets end. */
    public static byte[] part(byte[] octets, int from, int length) {
        int start = Math.min(from, octets.length);
        return Arrays.copyOfRange(octets, start, start + Math.min(length, octets.length - start));
    }

    /** Returns the octets from an index on. */
    public static byte[] from(byte[] octets, int index) {
        return part(octets, index, octets.length);
    }

    /** Returns the low {@code width} octets of a number, big-endian. */
    public static byte[] of(long value, int width) {
        byte[] octets = new byte[width];
        for (int i = 0; i < width; i++) {
            octets[i] = (byte) (value >>> (8 * (width - 1 - i)));
        }
        return octets;
    }

    /** Reads an unsigned big-endian field, and fails the rule if the frame ends before it does. */
    public static long field(byte[] octets, int at, int width) {
        if (at + width > octets.length) {
            throw new AssertionError("a frame is cut short: expected a field in octets %d to %d, but it is only %s"
                    .formatted(at, at + width - 1, show(octets)));
        }
        long value = 0;
        for (int i = 0; i < width; i++) {
            value = (value << 8) | (octets[at + i] & 0xFF);
        }
        return value;
    }

    /** Returns a copy with a range replaced. */
    public static byte[] patch(byte[] octets, int at, byte[] replacement) {
        byte[] copy = octets.clone();
        System.arraycopy(replacement, 0, copy, at, replacement.length);
        return copy;
    }
}
