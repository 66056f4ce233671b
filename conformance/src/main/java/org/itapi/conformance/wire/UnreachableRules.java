package org.itapi.conformance.wire;

import java.util.stream.Stream;
import org.itapi.conformance.harness.RuleSet;
import org.junit.jupiter.api.DynamicNode;
import org.junit.jupiter.api.TestFactory;
import org.opentest4j.TestAbortedException;

/** Reports the rows that no socket can check as skipped, with the catalogue's reason. */
final class UnreachableRules extends RuleSet {
    @TestFactory
    Stream<DynamicNode> rules() {
        return Catalogue.rows().stream()
                .filter(row -> !row.isReachable())
                .map(row -> rule(row.rule(), fixture -> {
                    throw new TestAbortedException("Out of a socket tester's reach. " + row.note());
                }));
    }
}
