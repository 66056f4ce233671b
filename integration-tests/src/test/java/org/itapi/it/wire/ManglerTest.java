package org.itapi.it.wire;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.itapi.conformance.Kit;
import org.itapi.conformance.RuleResult;
import org.itapi.conformance.RuleResult.Outcome;
import org.itapi.conformance.Suite;
import org.itapi.conformance.Target;
import org.itapi.spi.Provider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.FieldSource;

/** The wire suite can fail: each fault is caught by the rule meant for it, and for the right reason. */
class ManglerTest {
    @TempDir
    Path services;

    @ParameterizedTest
    @FieldSource("org.itapi.it.wire.Mangler#ALL")
    void theRuleCatchesItsFault(Mangler mangler) throws IOException {
        RuleResult result = run(mangler.name(), mangler.rule()).getFirst();
        String verdict = result.reason().split("last on the wire:", -1)[0];

        assertEquals(Outcome.FAILED, result.outcome(), result::toString);
        assertTrue(verdict.contains(mangler.complaint()), result::toString);
        assertNotEquals(result.expected().orElseThrow(), result.actual().orElseThrow());
        assertTrue(result.reason().matches("(?s).*last on the wire:.*received +\\p{XDigit}{8} .*"), result::toString);
    }

    @ParameterizedTest
    @CsvSource({"MPA.7.1.2-2::b, before the Request is whole", "MPA.7.1.2-6::a, before the Reply is whole"})
    void aProviderThatActsOnPartOfAFrameIsCaught(String rule, String complaint) throws IOException {
        RuleResult result = run(HastyRelay.NAME, rule).getFirst();

        assertEquals(Outcome.FAILED, result.outcome(), result::toString);
        assertTrue(result.reason().contains(complaint), result::toString);
    }

    @Test
    void theSameRulesPassThroughARelayWithNoFault() throws IOException {
        String[] rules = Mangler.ALL.stream().map(Mangler::rule).distinct().toArray(String[]::new);

        List<RuleResult> results = run(Mangler.NONE.name(), rules);

        assertEquals(rules.length, results.size());
        results.forEach(result -> assertEquals(Outcome.PASSED, result.outcome(), result::toString));
    }

    /** The provider is on a class loader of its own, so that no other test sees it. */
    private List<RuleResult> run(String fault, String... rules) throws IOException {
        Path folder = Files.createDirectories(services.resolve("META-INF/services"));
        Files.writeString(folder.resolve(Provider.class.getName()), MangledProvider.class.getName());
        Thread thread = Thread.currentThread();
        ClassLoader before = thread.getContextClassLoader();
        try (var loader = new URLClassLoader(new URL[] {services.toUri().toURL()}, before)) {
            thread.setContextClassLoader(loader);
            return Kit.of(Target.of("mangled:" + fault))
                    .withSuite(Suite.WIRE)
                    .withRules(rules)
                    .run();
        } finally {
            thread.setContextClassLoader(before);
        }
    }
}
