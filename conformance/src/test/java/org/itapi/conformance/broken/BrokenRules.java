package org.itapi.conformance.broken;

import java.util.List;
import org.itapi.conformance.harness.RuleSet;
import org.junit.jupiter.api.DynamicNode;
import org.junit.jupiter.api.TestFactory;

/** A factory that loses its rules, for the runner's test. */
final class BrokenRules extends RuleSet {
    @SuppressWarnings("DoNotCallSuggester")
    @TestFactory
    List<DynamicNode> catalogue() {
        throw new IllegalStateException("unreadable");
    }
}
