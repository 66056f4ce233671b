package org.itapi.runtime.settings;

import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * One row of {@link Settings}, with its value. That is read at first use and again whenever an adapter opens, so asking
 * for it costs next to nothing and never throws: a bad value counts as none here, and the open refuses it.
 */
public final class Setting<T> {
    /** Spaces of any kind, and the mark that some editors put before a file's first line. */
    private static final String BLANK = "[\\s\\h\\uFEFF]";

    /** An environment file passes on its quotes. */
    private static final Pattern QUOTED = Pattern.compile("(?s)([\"'])(.*)\\1");

    /** @param source the property or variable that gave the value or the problem, or null if none is set */
    private record Reading<T>(
            Optional<T> value,
            @Nullable String source,
            @Nullable String problem) {}

    private final String name;
    private final Syntax<T> syntax;
    private final String fallback;
    private final String meaning;
    private volatile @Nullable Reading<T> reading;
    private volatile @Nullable T parsedFallback;

    Setting(String name, Syntax<T> syntax, String fallback, String meaning) {
        this.name = name;
        this.syntax = syntax;
        this.fallback = fallback;
        this.meaning = meaning;
    }

    /** Returns the name of the system property. */
    public String name() {
        return name;
    }

    /** Returns the name of the environment variable. */
    public String variable() {
        return name.toUpperCase(Locale.ROOT).replace('.', '_').replace('-', '_');
    }

    /** Returns what applies if nothing is set: a value, or words that describe one. */
    public String fallback() {
        return fallback;
    }

    public String meaning() {
        return meaning;
    }

    /** Describes the values that are taken. */
    public String expected() {
        return syntax.expected();
    }

    /** Returns the value that the operator gave. */
    public Optional<T> given() {
        return current().value;
    }

    /** Returns the given value or else the fallback, which must then be a value. */
    public T get() {
        T unset = parsedFallback;
        if (unset == null) {
            unset = syntax.reader().apply(fallback).orElseThrow();
            parsedFallback = unset;
        }
        return given().orElse(unset);
    }

    /** Returns the given value in its usual spelling. */
    public Optional<String> givenText() {
        return given().map(syntax.writer());
    }

    /** Returns the name of the property or variable that is set. */
    public Optional<String> source() {
        return Optional.ofNullable(current().source);
    }

    /** Says what is wrong with the given value. */
    public Optional<String> problem() {
        return Optional.ofNullable(current().problem);
    }

    void reload() {
        reading = read();
    }

    private Reading<T> current() {
        Reading<T> last = reading;
        if (last == null) {
            last = read();
            reading = last;
        }
        return last;
    }

    private Reading<T> read() {
        String source = name;
        String text = clean(System.getProperty(name));
        if (text.isEmpty()) {
            source = variable();
            text = clean(System.getenv(source));
        }
        if (text.isEmpty()) {
            return new Reading<>(Optional.empty(), null, null);
        }
        Optional<T> value = syntax.reader().apply(text);
        String problem = value.isPresent()
                ? null
                : "The setting " + source + " is '" + text.replace("\r", "\\r").replace("\n", "\\n") + "'. Give "
                        + expected() + ".";
        return new Reading<>(value, source, problem);
    }

    private static String clean(@Nullable String text) {
        if (text == null) {
            return "";
        }
        Matcher quoted = QUOTED.matcher(trim(text));
        return trim(quoted.matches() ? quoted.group(2) : text);
    }

    private static String trim(String text) {
        return text.replaceAll("^" + BLANK + "+|" + BLANK + "+$", "");
    }
}
