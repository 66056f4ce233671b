package org.itapi.runtime.settings;

import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Pattern;

/**
 * The values that one setting takes.
 *
 * @param expected finishes the sentence "Give ..."
 * @param reader returns nothing for a text that is no such value
 * @param writer gives the one spelling that is shown, and that a provider gets
 */
record Syntax<T>(String expected, Function<String, Optional<T>> reader, Function<T, String> writer) {
    private static final Duration LONGEST = Duration.ofDays(365);

    static final Syntax<Boolean> SWITCH = new Syntax<>("true or false", Syntax::truth, String::valueOf);
    static final Syntax<String> TEXT = new Syntax<>("a name", Optional::of, Function.identity());
    static final Syntax<Path> FILE = new Syntax<>("a file's path", Syntax::path, Path::toString);
    static final Syntax<Duration> TIMEOUT = duration(Duration.ofMillis(1), LONGEST);
    static final Syntax<Duration> TIMEOUT_OR_ZERO = duration(Duration.ZERO, LONGEST);

    static Syntax<Duration> duration(Duration least, Duration most) {
        return new Syntax<>(
                "a time with its unit, from %s to %s"
                        .formatted(Quantities.text(least), most.equals(LONGEST) ? "a year" : Quantities.text(most)),
                text -> Quantities.duration(text)
                        .filter(value -> value.compareTo(least) >= 0 && value.compareTo(most) <= 0),
                Quantities::text);
    }

    static Syntax<Integer> size(int least, int most) {
        return new Syntax<>(
                "a size from %s to %s".formatted(Quantities.sizeText(least), Quantities.sizeText(most)),
                text -> Quantities.size(text)
                        .filter(value -> value >= least && value <= most)
                        .map(Long::intValue),
                value -> Quantities.sizeText(value));
    }

    /** A size that is written as a plain number, for a provider that reads only those. */
    static Syntax<Integer> bytes(int least, int most) {
        Syntax<Integer> size = size(least, most);
        return new Syntax<>(size.expected, size.reader, String::valueOf);
    }

    static Syntax<Integer> number(int least, int most) {
        return new Syntax<>(
                "a number from " + least + " to " + most,
                text -> Optional.of(text)
                        .filter(digits -> digits.matches("\\d{1,9}"))
                        .map(Integer::valueOf)
                        .filter(value -> value >= least && value <= most),
                String::valueOf);
    }

    static Syntax<String> oneOf(String... words) {
        return matching("one of " + String.join(", ", words), String.join("|", List.of(words)));
    }

    /** Takes a text in any case whose lower case matches a pattern. */
    static Syntax<String> matching(String expected, String pattern) {
        return new Syntax<>(
                expected,
                text -> Optional.of(text.toLowerCase(Locale.ROOT)).filter(lower -> Pattern.matches(pattern, lower)),
                Function.identity());
    }

    private static Optional<Boolean> truth(String text) {
        return switch (text.toLowerCase(Locale.ROOT)) {
            case "true", "on", "yes", "y", "1" -> Optional.of(true);
            case "false", "off", "no", "n", "0" -> Optional.of(false);
            default -> Optional.empty();
        };
    }

    private static Optional<Path> path(String text) {
        try {
            return Optional.of(Path.of(text));
        } catch (InvalidPathException e) {
            return Optional.empty();
        }
    }
}
