package org.itapi.tools.support;

import java.util.Locale;

/** Text for people. */
public final class Text {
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

    /** Returns a size in the largest unit that divides it. */
    public static String bytes(long size) {
        if (size > 0 && size % (1 << 20) == 0) {
            return (size >> 20) + " MiB";
        }
        return size > 0 && size % 1024 == 0 ? (size >> 10) + " KiB" : size + " B";
    }
}
