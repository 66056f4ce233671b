package org.itapi.conformance.harness;

import java.math.BigInteger;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.itapi.conformance.Rule;
import org.itapi.conformance.RuleInfo;
import org.itapi.conformance.RuleResult;
import org.itapi.conformance.RuleResult.Outcome;
import org.jspecify.annotations.Nullable;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;

/** Folds JUnit's tree of tests into one result for each rule. */
final class ResultCollector implements TestExecutionListener {
    private static final Pattern NUMBER = Pattern.compile("\\d+");

    private final Run run;
    private final Consumer<? super RuleResult> progress;
    /** The rule that each running node belongs to, by the node's unique ID. */
    private final Map<String, Tally> tallies = new HashMap<>();

    private final List<RuleResult> results = new ArrayList<>();

    ResultCollector(Run run, Consumer<? super RuleResult> progress) {
        this.run = run;
        this.progress = progress;
    }

    @Override
    public synchronized void executionStarted(TestIdentifier node) {
        Tally tally = node.getParentId().map(tallies::get).orElse(null);
        if (tally == null) {
            tally = Run.annotation(node.getSource())
                    .map(RuleInfo::of)
                    .or(() -> Optional.ofNullable(run.dynamicRules.get(node.getDisplayName())))
                    .map(rule -> new Tally(rule, node))
                    .orElse(null);
        }
        if (tally != null) {
            tallies.put(node.getUniqueId(), tally);
        }
    }

    @Override
    public synchronized void executionSkipped(TestIdentifier node, String reason) {
        executionStarted(node);
        executionFinished(node, TestExecutionResult.aborted(new org.opentest4j.TestAbortedException(reason)));
    }

    @Override
    public synchronized void executionFinished(TestIdentifier node, TestExecutionResult result) {
        Tally tally = tallies.remove(node.getUniqueId());
        if (tally == null) {
            if (result.getStatus() == TestExecutionResult.Status.SUCCESSFUL) {
                return;
            }
            // A factory or a class that gave up has lost its rules, which must not go unseen.
            String id = "KIT-" + node.getDisplayName().replaceAll("\\W", "");
            tally = new Tally(RuleInfo.of(id, Rule.Strength.MUST, "The kit", "The rules can be set up."), node);
        }
        tally.add(node, result);
        if (tally.root.equals(node) && (run.filter.test(tally.rule.id()) || tally.cause != null)) {
            RuleResult finished = tally.result();
            results.add(finished);
            progress.accept(finished);
        }
    }

    synchronized List<RuleResult> sorted() {
        return results.stream()
                .sorted(Comparator.comparing(result ->
                        NUMBER.matcher(result.id()).replaceAll(n -> "%020d".formatted(new BigInteger(n.group())))))
                .toList();
    }

    private static final class Tally {
        final RuleInfo rule;
        final TestIdentifier root;
        final long startNs = System.nanoTime();
        final List<String> failures = new ArrayList<>();
        final Set<String> skips = new LinkedHashSet<>();
        int passes;

        @Nullable
        Throwable cause;

        Tally(RuleInfo rule, TestIdentifier root) {
            this.rule = rule;
            this.root = root;
        }

        void add(TestIdentifier node, TestExecutionResult result) {
            Throwable thrown = result.getThrowable().orElse(null);
            if (thrown == null) {
                passes += node.isTest() ? 1 : 0;
            } else if (result.getStatus() == TestExecutionResult.Status.ABORTED) {
                skips.add(String.valueOf(thrown.getMessage()).replace("Assumption failed: ", ""));
            } else {
                String where = node.equals(root) || node.getDisplayName().equals(rule.id())
                        ? ""
                        : node.getDisplayName() + ": ";
                failures.add(where + (thrown instanceof AssertionError ? thrown.getMessage() : thrown));
                cause = cause == null ? thrown : cause;
            }
        }

        RuleResult result() {
            Duration took = Duration.ofNanos(System.nanoTime() - startNs);
            if (!failures.isEmpty()) {
                String more = failures.size() == 1 ? "" : " (%d cases failed)".formatted(failures.size());
                return RuleResult.of(rule, Outcome.FAILED, failures.getFirst() + more, took, cause);
            }
            String skipped = String.join(" ", skips);
            if (passes > 0) {
                return RuleResult.of(
                        rule, Outcome.PASSED, skips.isEmpty() ? "" : "Some cases were skipped. " + skipped, took, null);
            }
            return RuleResult.of(
                    rule, Outcome.SKIPPED, skips.isEmpty() ? "The rule has no case." : skipped, took, null);
        }
    }
}
