package org.itapi.tools;

import java.io.PrintWriter;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.itapi.runtime.adapter.Providers;
import org.itapi.runtime.settings.Configuration;
import org.itapi.runtime.settings.Setting;
import org.itapi.tools.support.Text;

/** The settings in force in this process, for {@code itapi info}. */
final class SettingsList {
    private final Configuration configuration = Providers.configuration();

    boolean hasBadValues() {
        return !configuration.problems().isEmpty();
    }

    /** Returns a sentence for each bad value and each unknown name. */
    List<String> problems() {
        return Stream.concat(configuration.problems().stream(), configuration.unknownNames().stream())
                .toList();
    }

    List<Map<String, Object>> fields() {
        return configuration.settings().stream().map(SettingsList::fields).toList();
    }

    void print(PrintWriter out) {
        out.println("settings: see itapi-settings(7)");
        int width = configuration.settings().stream()
                .mapToInt(each -> each.name().length())
                .max()
                .orElse(0);
        for (Setting<?> setting : configuration.settings()) {
            out.println(Text.printable("  " + setting.name()
                    + " ".repeat(width + 2 - setting.name().length()) + value(setting)
                    + setting.source()
                            .map(source -> "  (set by " + (source.equals(setting.name()) ? "-D" : source) + ")")
                            .orElse("")));
        }
        problems().forEach(problem -> out.println("  problem: " + Text.printable(problem)));
    }

    private static Map<String, Object> fields(Setting<?> setting) {
        var fields = new LinkedHashMap<String, Object>();
        fields.put("name", setting.name());
        fields.put("value", value(setting));
        fields.put("source", setting.source().orElse("default"));
        return fields;
    }

    private static String value(Setting<?> setting) {
        return setting.problem().isPresent() ? "refused" : setting.givenText().orElse(setting.fallback());
    }
}
