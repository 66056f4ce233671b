package org.itapi.conformance.report;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import org.itapi.conformance.RuleResult;
import org.itapi.conformance.RuleResult.Outcome;

/** The results whose IDs start alike. */
record Group(String name, List<RuleResult> results) {
    static List<Group> of(List<RuleResult> results) {
        var groups = new LinkedHashMap<String, List<RuleResult>>();
        results.forEach(result -> groups.computeIfAbsent(result.rule().group(), _ -> new ArrayList<>())
                .add(result));
        return groups.entrySet().stream()
                .map(entry -> new Group(entry.getKey(), entry.getValue()))
                .toList();
    }

    static int count(List<RuleResult> results, Outcome outcome) {
        return (int)
                results.stream().filter(result -> result.outcome() == outcome).count();
    }

    int count(Outcome outcome) {
        return count(results, outcome);
    }
}
