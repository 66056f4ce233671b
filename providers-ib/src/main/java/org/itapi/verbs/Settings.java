package org.itapi.verbs;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.itapi.ItException;
import org.itapi.Status;
import org.itapi.runtime.settings.Quantities;

/**
 * What {@link org.itapi.AdapterOptions#withSetting} tunes on a verbs adapter.
 *
 * @param vectors the completion vectors to use in turn; all if empty
 * @param receiverRetries InfiniBand's code, in which 7 means no limit
 * @param receiverTimer InfiniBand's code
 */
record Settings(
        OptionalInt inlineSize,
        int signalEvery,
        boolean relaxedOrdering,
        List<Integer> vectors,
        OptionalInt receiverRetries,
        OptionalInt receiverTimer) {
    static final String INLINE_SIZE = "inline-size";
    static final String SIGNAL_EVERY = "signal-every";
    static final String RELAXED_ORDERING = "relaxed-ordering";
    static final String COMPLETION_VECTORS = "completion-vectors";
    static final String RNR_RETRIES = "rnr-retries";
    static final String RNR_TIMER = "rnr-timer";
    static final Set<String> NAMES =
            Set.of(INLINE_SIZE, SIGNAL_EVERY, RELAXED_ORDERING, COMPLETION_VECTORS, RNR_RETRIES, RNR_TIMER);

    static final int UNLIMITED_RETRIES = 7;
    static final Settings DEFAULTS = parse(Map.of());

    private static final int MOST = 4096;

    /** Reads the settings that were given, or throws which one makes no sense. */
    static Settings parse(Map<String, String> given) {
        var text = new Text(given);
        return new Settings(
                text.inlineSize(),
                text.number(SIGNAL_EVERY, 1, MOST, "a number of posts from 1 to " + MOST)
                        .orElse(1),
                text.isOn(RELAXED_ORDERING),
                text.vectors(),
                text.of(RNR_RETRIES).equals("unlimited")
                        ? OptionalInt.of(UNLIMITED_RETRIES)
                        : text.number(RNR_RETRIES, 0, UNLIMITED_RETRIES, "0 to 6, or unlimited (7)"),
                text.timer());
    }

    /** Throws if a setting asks for something that the device lacks. */
    void checkAgainst(Card card) {
        String iwarp = "it is an iWARP device";
        refuseIf(signalEvery > 1 && card.isIwarp(), SIGNAL_EVERY, card, iwarp);
        refuseIf(receiverRetries.isPresent() && card.isIwarp(), RNR_RETRIES, card, iwarp);
        refuseIf(receiverTimer.isPresent() && card.isIwarp(), RNR_TIMER, card, iwarp);
        refuseIf(
                receiverTimer.isPresent() && card.has(Quirk.IGNORES_TIMERS),
                RNR_TIMER,
                card,
                "its driver ignores the timer");
        refuseIf(
                relaxedOrdering && !card.has(Quirk.RELAXES_ORDERING),
                RELAXED_ORDERING,
                card,
                "its driver ignores the flag");
        refuseIf(
                relaxedOrdering && !card.c.has(Call.IBV_REG_MR_IOVA2),
                RELAXED_ORDERING,
                card,
                "the installed rdma-core is older than version 28");
        for (int vector : vectors) {
            if (vector >= card.vectorCount) {
                throw beyond(COMPLETION_VECTORS, vector, card, card.vectorCount - 1);
            }
        }
    }

    static ItException beyond(String name, int value, Card card, int most) {
        return new ItException(
                Status.LIMIT_EXCEEDED,
                "The setting %s asks for %d, but %s allows at most %d. Use less."
                        .formatted(name, value, card.name, most));
    }

    private static void refuseIf(boolean lacking, String name, Card card, String reason) {
        if (lacking) {
            throw new ItException(
                    Status.UNSUPPORTED,
                    "The setting %s cannot work on %s, because %s. Leave it out.".formatted(name, card.name, reason));
        }
    }

    /** Values as people type them: in any case, and with spaces around. */
    private record Text(Map<String, String> given) {
        private static final Pattern RANGE = Pattern.compile("\\s*(\\d{1,4})\\s*(?:-\\s*(\\d{1,4})\\s*)?");

        String of(String name) {
            return given.getOrDefault(name, "").strip().toLowerCase(Locale.ROOT);
        }

        OptionalInt number(String name, int least, int most, String expected) {
            if (!given.containsKey(name)) {
                return OptionalInt.empty();
            }
            int value = of(name).matches("\\d{1,9}") ? Integer.parseInt(of(name)) : -1;
            if (value < least || value > most) {
                throw senseless(name, expected);
            }
            return OptionalInt.of(value);
        }

        OptionalInt inlineSize() {
            if (!given.containsKey(INLINE_SIZE)) {
                return OptionalInt.empty();
            }
            return OptionalInt.of(Quantities.size(of(INLINE_SIZE))
                    .filter(size -> size <= MOST)
                    .orElseThrow(() -> senseless(INLINE_SIZE, "a number of bytes from 0 to " + MOST))
                    .intValue());
        }

        boolean isOn(String name) {
            boolean on = of(name).matches("true|on|yes|1");
            if (given.containsKey(name) && !on && !of(name).matches("false|off|no|0")) {
                throw senseless(name, "true or false");
            }
            return on;
        }

        List<Integer> vectors() {
            if (!given.containsKey(COMPLETION_VECTORS) || of(COMPLETION_VECTORS).equals("all")) {
                return List.of();
            }
            var vectors = new ArrayList<Integer>();
            for (String part : of(COMPLETION_VECTORS).split(",", -1)) {
                Matcher range = RANGE.matcher(part);
                int first = range.matches() ? Integer.parseInt(range.group(1)) : -1;
                int last = first < 0 || range.group(2) == null ? first : Integer.parseInt(range.group(2));
                if (first < 0 || last < first || vectors.size() + last - first >= MOST) {
                    throw senseless(COMPLETION_VECTORS, "all, or up to " + MOST + " numbers in a list such as 0-3,8");
                }
                IntStream.rangeClosed(first, last).forEach(vectors::add);
            }
            return List.copyOf(vectors);
        }

        OptionalInt timer() {
            if (!given.containsKey(RNR_TIMER)) {
                return OptionalInt.empty();
            }
            long micros = Quantities.duration(of(RNR_TIMER))
                    .map(TimeUnit.MICROSECONDS::convert)
                    .orElse(0L);
            if (micros < Tuning.timerMicros(1) || micros > Tuning.timerMicros(0)) {
                throw senseless(RNR_TIMER, "a time with its unit, from 10us to 655.36ms");
            }
            return OptionalInt.of(Tuning.timerCode(micros));
        }

        private ItException senseless(String name, String expected) {
            return new ItException(
                    Status.INVALID_ARGUMENT,
                    "The setting %s is '%s'. Give %s.".formatted(name, given.get(name), expected));
        }
    }
}
