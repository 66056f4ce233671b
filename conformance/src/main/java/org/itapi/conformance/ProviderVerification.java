package org.itapi.conformance;

import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;
import org.opentest4j.AssertionFailedError;
import org.opentest4j.TestAbortedException;

/**
 * Runs the kit under JUnit, as one test for each rule.
 *
 * {@snippet :
 * class AcmeConformanceTest extends ProviderVerification {
 *     @Override
 *     protected Target target() {
 *         return Target.of("acme");
 *     }
 * }
 * }
 */
public abstract class ProviderVerification {
    /** For subclasses. */
    protected ProviderVerification() {}

    /** Returns the adapter to test. */
    protected abstract Target target();

    /** Returns the suites to run; {@link Suite#API} unless overridden. */
    protected Set<Suite> suites() {
        return Set.of(Suite.API);
    }

    /** Tells whether to run a rule; true unless overridden. */
    protected boolean includes(String ruleId) {
        return true;
    }

    /** Runs the rules side by side, and then reports each as a test. */
    @TestFactory
    public final Stream<DynamicTest> conformance() {
        Kit kit = Kit.of(target()).withFilter(this::includes);
        List<RuleResult> results = suites().stream()
                .sorted()
                .flatMap(suite -> kit.withSuite(suite).run().stream())
                .toList();
        return results.stream()
                .map(result -> DynamicTest.dynamicTest(result.rule().toString(), () -> report(result)));
    }

    private static void report(RuleResult result) {
        if (result.outcome() == RuleResult.Outcome.SKIPPED) {
            throw new TestAbortedException(result.reason());
        }
        if (result.outcome() != RuleResult.Outcome.PASSED) {
            throw new AssertionFailedError(
                    "%s (%s) %s".formatted(result.rule(), result.rule().source(), result.reason()),
                    result.cause().orElse(null));
        }
    }
}
