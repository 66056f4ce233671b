package org.itapi.it.wire;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.itapi.conformance.Kit;
import org.itapi.conformance.RuleResult;
import org.itapi.conformance.RuleResult.Outcome;
import org.itapi.conformance.Suite;
import org.itapi.conformance.Target;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;

/** {@code iwarp} passes every case of every wire rule that a socket can reach. */
class IwarpWireTest {
    private static final String OUT_OF_REACH = "Out of a socket tester's reach.";

    @TestFactory
    Stream<DynamicTest> passesWithNoCaseSkipped() {
        Map<Boolean, List<RuleResult>> byReach = Kit.of(Target.of("iwarp")).withSuite(Suite.WIRE).run().stream()
                .collect(Collectors.partitioningBy(result -> !result.reason().startsWith(OUT_OF_REACH)));

        assertEquals(
                254,
                byReach.get(true).stream()
                        .filter(result -> result.id().matches("(MPA|DDP|RDMAP)\\..*"))
                        .count());
        assertEquals(13, byReach.get(false).size());
        assertTrue(byReach.get(false).stream().allMatch(result -> result.outcome() == Outcome.SKIPPED));
        return byReach.get(true).stream()
                .map(result -> dynamicTest(result.id(), () -> {
                    assertEquals(Outcome.PASSED, result.outcome(), result::toString);
                    assertEquals("", result.reason());
                }));
    }

    @Test
    void anAdapterOfAnotherTransportIsSkippedWithTheReason() {
        RuleResult result = Kit.of(Target.of("shm"))
                .withSuite(Suite.WIRE)
                .withRules("DDP.4.1-4::a")
                .run()
                .getFirst();

        assertEquals(Outcome.SKIPPED, result.outcome());
        assertTrue(result.reason().contains("not iWARP"), result::toString);
    }
}
