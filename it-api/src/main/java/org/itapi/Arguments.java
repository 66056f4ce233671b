package org.itapi;

import java.time.Duration;
import java.util.Collection;
import java.util.Collections;
import java.util.EnumSet;
import java.util.Set;

/** Checks that the value classes share. */
final class Arguments {
    private Arguments() {}

    static int between(String what, int value, int least, int most) {
        if (value < least || value > most) {
            throw new ItException(
                    Status.INVALID_ARGUMENT,
                    "%s is %d. Give a value from %d to %d.".formatted(what, value, least, most));
        }
        return value;
    }

    static int atLeast(String what, int value, int least) {
        return between(what, value, least, Integer.MAX_VALUE);
    }

    static Duration notNegative(String what, Duration value) {
        if (value.isNegative()) {
            throw new ItException(Status.INVALID_ARGUMENT, "%s is %s. Give zero or more.".formatted(what, value));
        }
        return value;
    }

    static Duration positive(String what, Duration value) {
        if (!value.isPositive()) {
            throw new ItException(Status.INVALID_ARGUMENT, "%s is %s. Give more than zero.".formatted(what, value));
        }
        return value;
    }

    static <E extends Enum<E>> Set<E> setOf(Class<E> type, Collection<E> values) {
        EnumSet<E> set = EnumSet.noneOf(type);
        set.addAll(values);
        return Collections.unmodifiableSet(set);
    }
}
