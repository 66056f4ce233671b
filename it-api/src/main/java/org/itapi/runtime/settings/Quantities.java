package org.itapi.runtime.settings;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.Duration;
import java.time.format.DateTimeParseException;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Durations and sizes as people write them. */
public final class Quantities {
    private record Unit(String symbol, long factor, String spellings) {}

    private static final List<Unit> TIME = List.of(
            new Unit("h", 3_600_000_000_000L, "h|hrs?|hours?"),
            new Unit("min", 60_000_000_000L, "m|mins?|minutes?"),
            new Unit("s", 1_000_000_000, "s|secs?|seconds?"),
            new Unit("ms", 1_000_000, "ms|msecs?|millis|milliseconds?"),
            new Unit("us", 1000, "[u\u00b5\u03bc]s|usecs?|micros|microseconds?"),
            new Unit("ns", 1, "ns|nsecs?|nanos|nanoseconds?"));

    private static final List<Unit> SIZE = List.of(
            new Unit("GiB", 1 << 30, "gi?b?"),
            new Unit("MiB", 1 << 20, "mi?b?"),
            new Unit("KiB", 1 << 10, "ki?b?"),
            new Unit("", 1, "|b|bytes?"));

    private static final Pattern TERM = Pattern.compile("(\\d{1,19}(?:\\.\\d{1,9})?|\\.\\d{1,9})\\h*(\\p{L}*)\\h*");

    private Quantities() {}

    /** Reads {@code 500ms}, {@code 1.5 s}, {@code 1m30s} or {@code PT5S}. Only zero needs no unit. */
    public static Optional<Duration> duration(String text) {
        String lower = text.toLowerCase(Locale.ROOT);
        try {
            if (lower.startsWith("p")) {
                return Optional.of(Duration.parse(text)).filter(time -> !time.isNegative());
            }
            if (lower.equals("0")) {
                return Optional.of(Duration.ZERO);
            }
            long nanos = 0;
            Matcher term = TERM.matcher(lower);
            do {
                Optional<BigDecimal> part = term.lookingAt() ? amount(term, TIME) : Optional.empty();
                if (part.isEmpty()) {
                    return Optional.empty();
                }
                nanos = Math.addExact(nanos, whole(part.get()));
                term.region(term.end(), lower.length());
            } while (term.regionStart() < lower.length());
            return Optional.of(Duration.ofNanos(nanos));
        } catch (ArithmeticException | DateTimeParseException senseless) {
            return Optional.empty();
        }
    }

    /** Reads {@code 1460}, {@code 64K} or {@code 1.5 MiB}. Every unit is a power of 1024, as in the JVM's own flags. */
    public static Optional<Long> size(String text) {
        Matcher term = TERM.matcher(text.toLowerCase(Locale.ROOT));
        // In 65.536 the point may be meant to group digits.
        if (!term.matches() || (term.group(1).contains(".") && !term.group(2).matches("[kmg].*"))) {
            return Optional.empty();
        }
        try {
            return amount(term, SIZE).map(Quantities::whole);
        } catch (ArithmeticException tooLarge) {
            return Optional.empty();
        }
    }

    /** Writes a duration exactly, in the largest unit that divides it. */
    public static String text(Duration duration) {
        try {
            return text(duration.toNanos(), TIME);
        } catch (ArithmeticException centuries) {
            return duration.toString();
        }
    }

    /** Writes a size exactly, in the largest unit that divides it. */
    public static String sizeText(long bytes) {
        return text(bytes, SIZE);
    }

    private static String text(long amount, List<Unit> units) {
        Unit unit = units.stream()
                .filter(each -> amount % each.factor == 0)
                .findFirst()
                .orElseThrow();
        return amount == 0 ? "0" : amount / unit.factor + unit.symbol;
    }

    private static Optional<BigDecimal> amount(Matcher term, List<Unit> units) {
        return units.stream()
                .filter(unit -> term.group(2).matches(unit.spellings))
                .findFirst()
                .map(unit -> new BigDecimal(term.group(1)).multiply(BigDecimal.valueOf(unit.factor)));
    }

    private static long whole(BigDecimal amount) {
        return amount.setScale(0, RoundingMode.HALF_UP).longValueExact();
    }
}
