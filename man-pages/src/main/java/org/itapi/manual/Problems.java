package org.itapi.manual;

import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** Collects faults, so that one build shows them all. */
final class Problems {
    private final Set<String> found = new LinkedHashSet<>();

    void add(String where, String what) {
        found.add(where + ": " + what);
    }

    List<String> list() {
        return List.copyOf(found);
    }

    void exitIfAny() {
        found.forEach(problem -> System.err.println("[ERROR] " + problem));
        if (!found.isEmpty()) {
            System.exit(1);
        }
    }
}
