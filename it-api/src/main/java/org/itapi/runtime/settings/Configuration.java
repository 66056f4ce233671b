package org.itapi.runtime.settings;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.itapi.spi.Provider;

/** One reading of all settings: the table's, and those that other providers name. */
public final class Configuration {
    /** The variables of the {@code itapi} command. */
    private static final Set<String> NOT_SETTINGS = Set.of("ITAPI_CLASSPATH", "ITAPI_JAVA_OPTS", "ITAPI_TRACE");

    private final Map<String, Setting<?>> byName = new LinkedHashMap<>();

    private Configuration() {}

    /** Reads the properties and variables anew. */
    public static Configuration read(List<Provider> providers) {
        var all = new Configuration();
        Settings.rows().forEach(row -> all.byName.put(row.name(), row));
        for (Provider provider : providers) {
            for (String own : new TreeSet<>(provider.settings())) {
                all.byName.computeIfAbsent(
                        nameOf(provider, own), name -> new Setting<>(name, Syntax.TEXT, "the provider's", ""));
            }
        }
        all.byName.values().forEach(Setting::reload);
        return all;
    }

    public List<Setting<?>> settings() {
        return List.copyOf(byName.values());
    }

    /** Returns the value that was given for one of a provider's own settings. */
    public Optional<String> of(Provider provider, String own) {
        return Optional.ofNullable(byName.get(nameOf(provider, own))).flatMap(Setting::givenText);
    }

    /** Returns a sentence for each bad value. */
    public List<String> problems() {
        return byName.values().stream()
                .flatMap(setting -> setting.problem().stream())
                .toList();
    }

    /** Returns a sentence for each property or variable that looks like a setting and is none. */
    public List<String> unknownNames() {
        var warnings = new ArrayList<String>();
        for (String name : new TreeSet<>(System.getProperties().stringPropertyNames())) {
            warnIfUnknown(name, Setting::name, warnings);
        }
        for (String name : new TreeSet<>(System.getenv().keySet())) {
            if (!NOT_SETTINGS.contains(name)) {
                warnIfUnknown(name, Setting::variable, warnings);
            }
        }
        return warnings;
    }

    private void warnIfUnknown(String name, Function<Setting<?>, String> spelling, List<String> warnings) {
        String plain = plain(name);
        if (!plain.startsWith(Settings.PREFIX)) {
            return;
        }
        List<String> known = byName.values().stream().map(spelling).toList();
        if (!known.contains(name)) {
            String nearest = known.stream()
                    .min(Comparator.comparingInt(each -> remoteness(plain, plain(each))))
                    .orElseThrow();
            warnings.add("There is no setting " + name + ", so it is ignored. The nearest is " + nearest
                    + "; 'itapi info' lists all.");
        }
    }

    /** A name that only lacks a word, or has one too many, is nearer than any slip. */
    private static int remoteness(String typed, String known) {
        List<String> typedWords = List.of(typed.split("\\.", -1));
        List<String> knownWords = List.of(known.split("\\.", -1));
        int slips = distance(typed, known);
        return typedWords.containsAll(knownWords) || knownWords.containsAll(typedWords) ? slips : 1000 + slips;
    }

    private static String plain(String name) {
        return name.toLowerCase(Locale.ROOT).replace('_', '.').replace('-', '.');
    }

    /** Counts the insertions, deletions and replacements that turn one text into another. */
    private static int distance(String from, String to) {
        int[] above = IntStream.rangeClosed(0, to.length()).toArray();
        for (int i = 0; i < from.length(); i++) {
            int[] row = new int[above.length];
            row[0] = i + 1;
            for (int j = 0; j < to.length(); j++) {
                int replaced = above[j] + (from.charAt(i) == to.charAt(j) ? 0 : 1);
                row[j + 1] = Math.min(replaced, 1 + Math.min(row[j], above[j + 1]));
            }
            above = row;
        }
        return above[to.length()];
    }

    private static String nameOf(Provider provider, String own) {
        return Settings.PREFIX + provider.name() + "." + own;
    }
}
