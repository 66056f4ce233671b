package org.itapi.conformance.wire.tester;

import java.util.Arrays;
import org.itapi.conformance.wire.codec.Octets;
import org.opentest4j.AssertionFailedError;

/** Comparisons whose failures set expected beside actual. */
public final class Expect {
    private Expect() {}

    public static AssertionFailedError mismatch(String what, Object expected, Object actual) {
        return new AssertionFailedError(
                "%s\n  expected: %s\n  actual:   %s".formatted(what, expected, actual),
                expected.toString(),
                actual.toString());
    }

    public static void that(boolean holds, String what, Object expected, Object actual) {
        if (!holds) {
            throw mismatch(what, expected, actual);
        }
    }

    public static void same(String what, Object expected, Object actual) {
        that(expected.equals(actual), what, expected, actual);
    }

    public static void number(String what, long expected, long actual) {
        if (expected != actual) {
            throw mismatch(what, show(expected), show(actual));
        }
    }

    /** Compares 32-bit fields, such as STags. */
    public static void word(String what, int expected, int actual) {
        number(what, Integer.toUnsignedLong(expected), Integer.toUnsignedLong(actual));
    }

    public static void atMost(String what, long limit, long actual) {
        that(actual <= limit, what, "at most " + limit, actual);
    }

    public static void atLeast(String what, long limit, long actual) {
        that(actual >= limit, what, "at least " + limit, actual);
    }

    /** Compares octets, and shows those around the first difference. */
    public static void octets(String what, byte[] expected, byte[] actual) {
        int at = Arrays.mismatch(expected, actual);
        if (at >= 0) {
            int from = expected.length <= 64 ? 0 : Math.max(0, (at - 8) & ~3);
            throw mismatch(what + ", first wrong at octet " + at, excerpt(expected, from), excerpt(actual, from));
        }
    }

    private static String excerpt(byte[] octets, int from) {
        String shown = Octets.show(Octets.part(octets, from, 64));
        return from == 0 && octets.length <= 64 ? shown : "%s (from %d of %d)".formatted(shown, from, octets.length);
    }

    private static String show(long value) {
        return value >= 0 && value < 10
                ? Long.toString(value)
                : "%s (0x%x)".formatted(Long.toUnsignedString(value), value);
    }
}
