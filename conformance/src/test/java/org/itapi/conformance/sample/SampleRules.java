package org.itapi.conformance.sample;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.abort;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.util.List;
import java.util.concurrent.Semaphore;
import org.itapi.conformance.Rule;
import org.itapi.conformance.RuleInfo;
import org.itapi.conformance.harness.RuleSet;
import org.junit.jupiter.api.DynamicNode;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Rules with every kind of outcome, for the runner's test. None opens an adapter. */
final class SampleRules extends RuleSet {
    @Test
    @Rule(id = "S-1", source = "here", text = "Passes.")
    void passes() {
        assertEquals("none", fixture().target().adapter());
    }

    @Test
    @Rule(id = "S-2", source = "here", text = "Fails.")
    void fails() {
        assertEquals(4, "abc".length());
    }

    @Test
    @Rule(id = "S-3", source = "here", text = "Hangs, deaf to interrupts.")
    void hangs() {
        new Semaphore(0).acquireUninterruptibly();
    }

    @ParameterizedTest(name = "{0}")
    @ValueSource(ints = {1, 2, 3})
    @Rule(id = "S-4", source = "here", text = "Fails in two cases.")
    void failsTwice(int number) {
        assertTrue(number == 2, "odd");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    @Rule(id = "S-5", source = "here", text = "Skips one case.")
    void skipsOneCase(boolean applies) {
        assumeTrue(applies, "No luck.");
    }

    @Test
    @Rule(id = "S-6", source = "here", text = "Cannot close what it opened.")
    void closeFails() {
        fixture().own(() -> {
            throw new IllegalStateException("stuck");
        });
    }

    @TestFactory
    List<DynamicNode> catalogue() {
        return List.of(
                rule(info("S-10"), fixture -> abort("Not here.")),
                rule(
                        info("S-11"),
                        List.of(
                                test("first", fixture -> {}),
                                test(
                                        "second",
                                        fixture -> assertEquals(
                                                "a", fixture.target().adapter())))));
    }

    private static RuleInfo info(String id) {
        return RuleInfo.of(id, Rule.Strength.SHOULD, "a catalogue", "Made at run time.");
    }
}
