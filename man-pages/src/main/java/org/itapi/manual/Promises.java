package org.itapi.manual;

import java.io.IOException;
import java.lang.reflect.Method;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.itapi.conformance.Rule;
import org.itapi.conformance.RuleInfo;

/** Finds the conformance rules that name a promise as their source. */
final class Promises {
    private final List<RuleInfo> rules = new ArrayList<>();

    Promises(Path root) throws IOException {
        for (Path file :
                Folders.list(root.resolve("conformance/src/main/java/org/itapi/conformance/api"), "Rules.java")) {
            try {
                String name = "org.itapi.conformance.api." + Folders.stem(file);
                for (Method method :
                        Class.forName(name, false, Rule.class.getClassLoader()).getDeclaredMethods()) {
                    Optional.ofNullable(method.getAnnotation(Rule.class))
                            .map(RuleInfo::of)
                            .ifPresent(rules::add);
                }
            } catch (ClassNotFoundException e) {
                throw new IllegalStateException("The conformance module is stale. Build with -am.", e);
            }
        }
        rules.sort(
                Comparator.comparingInt((RuleInfo rule) -> rule.id().length()).thenComparing(RuleInfo::id));
    }

    String rulesOf(String promise, Problems problems) {
        var groups = new TreeMap<String, List<String>>();
        rules.stream()
                .filter(rule -> rule.source().startsWith("Promise " + promise + ","))
                .forEach(rule -> groups.computeIfAbsent(rule.group(), _ -> new ArrayList<>())
                        .add(rule.id().substring(rule.group().length() + 1)));
        if (groups.isEmpty()) {
            problems.add("Promise " + promise, "no conformance rule names it as its source");
        }
        return groups.entrySet().stream()
                .map(group -> "`" + group.getKey() + "` " + String.join(", ", group.getValue()))
                .collect(Collectors.joining("; ", "Rules: ", ".\n"));
    }
}
