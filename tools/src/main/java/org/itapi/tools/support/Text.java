package org.itapi.tools.support;

import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Text for people. */
public final class Text {
    private static final Pattern SIZE = Pattern.compile("([0-9]{1,18}) ?(?:([KMGT])I?)?B?");

    private Text() {}

    /** Escapes control characters, so that what a peer sent cannot steer a terminal. */
    public static String printable(String text) {
        var out = new StringBuilder(text.length());
        text.chars().forEach(c -> {
            if (Character.isISOControl(c)) {
                out.append("\\x%02x".formatted(c));
            } else {
                out.append((char) c);
            }
        });
        return out.toString();
    }

    /** Returns a constant's name in lower case. */
    public static String name(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT);
    }

    /** Reads a size such as {@code 8}, {@code 64K} or {@code 2 GiB}. Returns -1 for any other text, or too large a size. */
    public static long parseBytes(String text) {
        Matcher size = SIZE.matcher(text.strip().toUpperCase(Locale.ROOT));
        if (!size.matches()) {
            return -1;
        }
        long count = Long.parseLong(size.group(1));
        int shift = size.group(2) == null ? 0 : 10 * ("KMGT".indexOf(size.group(2)) + 1);
        return count <= Long.MAX_VALUE >> shift ? count << shift : -1;
    }

    /** Returns a size in the largest unit that divides it. */
    public static String bytes(long size) {
        if (size > 0 && size % (1 << 20) == 0) {
            return (size >> 20) + " MiB";
        }
        return size > 0 && size % 1024 == 0 ? (size >> 10) + " KiB" : size + " B";
    }
}
