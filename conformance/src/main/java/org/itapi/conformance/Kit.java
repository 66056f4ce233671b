package org.itapi.conformance;

import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.itapi.InterfaceAdapter;
import org.itapi.ItException;
import org.itapi.Status;
import org.itapi.conformance.harness.Run;

/** Runs rules on an adapter. Immutable; several runs may go on at once. */
public final class Kit {
    private final Target target;
    private final Suite suite;
    private final Predicate<String> filter;

    private Kit(Target target, Suite suite, Predicate<String> filter) {
        this.target = target;
        this.suite = suite;
        this.filter = filter;
    }

    /** Prepares to run the whole API suite. */
    public static Kit of(Target target) {
        return new Kit(target, Suite.API, id -> true);
    }

    /** Chooses the suite. */
    public Kit withSuite(Suite suite) {
        return new Kit(target, suite, filter);
    }

    /** Runs only the rules whose ID passes a test. */
    public Kit withFilter(Predicate<String> ids) {
        return new Kit(target, suite, ids);
    }

    /** Runs only the named rules. A name is an ID, or its start up to a hyphen, dot or colon, such as {@code ORDER}. */
    public Kit withRules(String... names) {
        var wanted = List.of(names);
        return withFilter(id -> wanted.stream().anyMatch(name -> isNamed(id, name)));
    }

    private static boolean isNamed(String id, String name) {
        return id.equals(name)
                || (id.startsWith(name) && (name.endsWith("-") || "-.:".indexOf(id.charAt(name.length())) >= 0));
    }

    /** Returns the IDs of the rules that would run, without running them or opening the adapter. */
    public Set<String> ruleIds() {
        Set<String> ids = ConcurrentHashMap.newKeySet();
        // Some rules are made at run time, so each is offered to a filter that takes none.
        Predicate<String> takeNone = id -> {
            ids.add(id);
            return false;
        };
        new Run(target, takeNone).execute(rulePackage(), result -> {});
        return ids.stream().filter(filter).collect(Collectors.toUnmodifiableSet());
    }

    private String rulePackage() {
        return Kit.class.getPackageName() + "." + suite.name().toLowerCase(Locale.ROOT);
    }

    /** Runs the rules, and returns one result for each, ordered by ID. */
    public List<RuleResult> run() {
        return run(result -> {});
    }

    /**
     * Runs the rules, and hands each result to a listener as it comes, one at a time.
     *
     * @throws ItException if the adapter cannot be opened, or the filter matches no rule
     */
    public List<RuleResult> run(Consumer<? super RuleResult> progress) {
        // A wrong name or option should give one error, not one for each rule.
        InterfaceAdapter.open(target.adapter(), target.options()).close();
        List<RuleResult> results = new Run(target, filter).execute(rulePackage(), progress);
        if (results.isEmpty()) {
            throw new ItException(
                    Status.INVALID_ARGUMENT,
                    "No rule of the %s suite matches. Name a rule's ID or its group.".formatted(suite));
        }
        return results;
    }
}
