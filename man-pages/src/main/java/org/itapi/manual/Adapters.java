package org.itapi.manual;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.ServiceLoader;
import java.util.Set;
import java.util.function.Function;
import org.itapi.AdapterInfo;
import org.itapi.Capability;
import org.itapi.Limit;
import org.itapi.spi.Provider;

/** Tables of what the adapters offer. The software ones are asked; for verbs, docs/verbs.md has what the lab found. */
final class Adapters {
    private final Map<String, AdapterInfo> software = new HashMap<>();
    private final List<List<String>> verbs;

    Adapters(Path docs, Problems problems) throws IOException {
        for (Provider provider : ServiceLoader.load(Provider.class)) {
            if (Set.of("shm", "iwarp", "roce").contains(provider.name())) {
                provider.adapters().stream()
                        .filter(AdapterInfo::isAvailable)
                        .forEach(info -> software.put(info.name(), info));
            }
        }
        var rows = Markdown.tableRows(docs.resolve("verbs.md"));
        if (!rows.contains(List.of("Capability", "Present when", "rxe", "siw"))) {
            problems.add("docs/verbs.md", "the manual needs its table 'Capability | Present when | rxe | siw'");
        }
        verbs = rows.stream().filter(row -> row.size() == 4).toList();
    }

    /** Compares the adapters on each capability that a text names. */
    String capabilities(String text, Format format) {
        var rows = new ArrayList<List<String>>();
        rows.add(List.of("Capability", "shm", "iwarp", "roce", "verbs:rxe", "verbs:siw"));
        for (Capability capability : Capability.values()) {
            if (text.contains("`" + capability + "`") || text.contains("Capability." + capability + "`")) {
                Function<AdapterInfo, String> has = info -> info.has(capability) ? "yes" : "no";
                rows.add(List.of(
                        "`" + capability + "`",
                        ask("shm", has),
                        ask("iwarp", has),
                        ask("roce", has),
                        onVerbs(capability, 2),
                        onVerbs(capability, 3)));
            }
        }
        return rows.size() == 1 ? "" : format.table(rows);
    }

    String limits(String adapter, Format format) {
        var rows = new ArrayList<List<String>>();
        rows.add(List.of("Limit", "Value"));
        for (Limit limit : Limit.values()) {
            rows.add(List.of(
                    "`Limit." + limit + "`",
                    ask(adapter, info -> String.format(Locale.ROOT, "%,d", info.limit(limit)))));
        }
        return format.table(rows);
    }

    /** A host that cannot run an adapter can still build the manual. */
    private String ask(String adapter, Function<AdapterInfo, String> question) {
        return Optional.ofNullable(software.get(adapter)).map(question).orElse("?");
    }

    private String onVerbs(Capability capability, int column) {
        return verbs.stream()
                .filter(row -> row.getFirst().contains("`" + capability + "`"))
                .map(row -> row.get(column))
                .findFirst()
                .orElse("no");
    }
}
