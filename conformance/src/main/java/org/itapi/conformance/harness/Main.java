package org.itapi.conformance.harness;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.itapi.conformance.Kit;
import org.itapi.conformance.RuleResult;
import org.itapi.conformance.Suite;
import org.itapi.conformance.Target;

/**
 * Runs the kit with the least start-up, for work on a provider: {@code Main ADAPTER [NAME=VALUE | RULE]...}. The names
 * are those of {@link TargetText}, and {@code suite} and {@code trace}.
 */
public final class Main {
    private Main() {}

    public static void main(String[] args) {
        if (args.length == 0) {
            System.err.println("Usage: Main ADAPTER [NAME=VALUE | RULE]...");
            System.exit(2);
        }
        List<String> words = new ArrayList<>(List.of(args));
        boolean trace = words.remove("trace=true");
        boolean wire = words.remove("suite=wire");
        String[] rules =
                words.stream().skip(1).filter(word -> !word.contains("=")).toArray(String[]::new);
        words.removeAll(List.of(rules));
        Target target = TargetText.parse(words);
        Kit kit = Kit.of(target).withSuite(wire ? Suite.WIRE : Suite.API);
        List<RuleResult> results = (rules.length == 0 ? kit : kit.withRules(rules)).run(result -> {
            System.out.printf("%6d ms %s%n", result.duration().toMillis(), result);
            if (trace) {
                result.cause().ifPresent(cause -> cause.printStackTrace(System.out));
            }
        });
        Map<RuleResult.Outcome, Long> counts = results.stream()
                .collect(Collectors.groupingBy(RuleResult::outcome, TreeMap::new, Collectors.counting()));
        System.out.println(target + ": " + counts);
        System.exit(counts.containsKey(RuleResult.Outcome.FAILED) ? 1 : 0);
    }
}
