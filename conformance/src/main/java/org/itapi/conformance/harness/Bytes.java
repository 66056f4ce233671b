package org.itapi.conformance.harness;

import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.SplittableRandom;
import org.opentest4j.AssertionFailedError;

/** Test data, and comparisons that show where it differs. */
public final class Bytes {
    private static final int SHOWN = 16;

    private Bytes() {}

    /** Returns bytes that depend on the seed and do not repeat. The first is never zero. */
    public static byte[] pattern(int size, long seed) {
        byte[] bytes = new byte[size];
        new SplittableRandom(seed).nextBytes(bytes);
        if (size > 0) {
            bytes[0] |= 1;
        }
        return bytes;
    }

    public static byte[] of(MemorySegment memory) {
        return memory.toArray(ValueLayout.JAVA_BYTE);
    }

    public static void assertSame(byte[] expected, byte[] actual, String what) {
        int at = Arrays.mismatch(expected, actual);
        if (at >= 0) {
            String wanted = excerpt(expected, at);
            String found = excerpt(actual, at);
            throw new AssertionFailedError(
                    "%s: expected %s, but found %s".formatted(what, wanted, found), wanted, found);
        }
    }

    public static void assertSame(MemorySegment expected, MemorySegment actual, String what) {
        assertSame(of(expected), of(actual), what);
    }

    public static void assertZero(MemorySegment memory, String what) {
        assertSame(new byte[(int) memory.byteSize()], of(memory), what);
    }

    private static String excerpt(byte[] bytes, int at) {
        String hex = HexFormat.ofDelimiter(" ").formatHex(bytes, at, Math.min(bytes.length, at + SHOWN));
        return "[%s] at offset %d of %d".formatted(hex, at, bytes.length);
    }
}
