package org.itapi.conformance.report;

import java.util.HexFormat;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.stream.Stream;

/** Makes any string safe for one format. */
final class Escape {
    private Escape() {}

    /** Spells out what a terminal would obey or hide, line ends included. */
    static String line(String text) {
        return spell(text, Escape::isHidden);
    }

    /** Returns the lines of a text, each made safe. */
    static List<String> lines(String text) {
        return Stream.of(text.split("\r?\n", -1)).map(Escape::line).toList();
    }

    /** For HTML, in an element or a quoted attribute. */
    static String markup(String text) {
        return String.join("&#10;", lines(text.replace("&", "&amp;")))
                .replace("<", "&lt;")
                .replace(">", "&gt;")
                .replace("\"", "&quot;")
                .replace("'", "&#39;");
    }

    /** Spells out half a surrogate pair, since strict parsers refuse it. */
    static String wholeCharacters(String text) {
        return spell(text, c -> Character.getType(c) == Character.SURROGATE);
    }

    /** Format characters include those that reverse the direction of what follows. */
    private static boolean isHidden(int codePoint) {
        return switch (Character.getType(codePoint)) {
            case Character.CONTROL,
                    Character.FORMAT,
                    Character.SURROGATE,
                    Character.UNASSIGNED,
                    Character.LINE_SEPARATOR,
                    Character.PARAGRAPH_SEPARATOR -> true;
            default -> false;
        };
    }

    private static String spell(String text, IntPredicate which) {
        var out = new StringBuilder(text.length());
        text.codePoints().forEach(codePoint -> {
            if (which.test(codePoint)) {
                for (char unit : Character.toChars(codePoint)) {
                    out.append("\\u").append(HexFormat.of().toHexDigits(unit));
                }
            } else {
                out.appendCodePoint(codePoint);
            }
        });
        return out.toString();
    }
}
