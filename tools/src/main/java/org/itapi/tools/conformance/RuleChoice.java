package org.itapi.tools.conformance;

import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import org.itapi.ItException;
import org.itapi.conformance.Kit;
import org.itapi.tools.support.Usage;
import picocli.CommandLine.Model.CommandSpec;

/** Turns the names of rules and groups into IDs, before anything runs. */
final class RuleChoice {
    private RuleChoice() {}

    /** Returns the IDs that the names stand for, or all if there is no name. Every name must match a rule. */
    static Set<String> ids(CommandSpec command, Kit kit, List<String> names) {
        Set<String> all = allIds(kit);
        var chosen = new HashSet<String>();
        for (String name : names) {
            List<String> matches = all.stream().filter(id -> matches(name, id)).toList();
            Usage.require(
                    command,
                    !matches.isEmpty(),
                    "No rule of this suite matches '%s'. Give a rule's ID, or one of the groups %s."
                            .formatted(name, groups(all)));
            chosen.addAll(matches);
        }
        return names.isEmpty() ? all : chosen;
    }

    private static boolean matches(String name, String id) {
        return !name.isEmpty()
                && id.regionMatches(true, 0, name, 0, name.length())
                && (id.length() == name.length() || "-.:".indexOf(id.charAt(name.length())) >= 0);
    }

    private static String groups(Set<String> ids) {
        return ids.stream()
                .map(id -> id.split("[-.]", 2)[0])
                .distinct()
                .sorted()
                .collect(Collectors.joining(", "));
    }

    /** Some rules are made at run time, so this offers every rule to a filter that takes none. */
    private static Set<String> allIds(Kit kit) {
        Set<String> ids = ConcurrentHashMap.newKeySet();
        try {
            kit.withFilter(id -> {
                        ids.add(id);
                        return false;
                    })
                    .run();
        } catch (ItException nothingRan) {
            if (ids.isEmpty()) {
                throw nothingRan;
            }
        }
        return ids;
    }
}
