package org.itapi.conformance.harness;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.itapi.AdapterOptions;
import org.itapi.ItException;
import org.itapi.IwarpOptions;
import org.itapi.Status;
import org.itapi.conformance.Kit;
import org.itapi.conformance.RuleResult;
import org.itapi.conformance.Target;
import org.junit.jupiter.api.Test;

class RunTest {
    private static final String SAMPLES = "org.itapi.conformance.sample";
    private static final Target TARGET = Target.of("none");

    @Test
    void eachRuleGivesOneResultInOrder() {
        var progress = new ArrayList<RuleResult>();
        List<RuleResult> results = new Run(TARGET, id -> !id.equals("S-3")).execute(SAMPLES, progress::add);
        assertEquals(
                List.of(
                        "PASSED S-1",
                        "FAILED S-2",
                        "FAILED S-4",
                        "PASSED S-5",
                        "FAILED S-6",
                        "SKIPPED S-10",
                        "FAILED S-11"),
                results.stream()
                        .map(result -> result.outcome() + " " + result.id())
                        .toList());
        assertEquals(Set.copyOf(results), Set.copyOf(progress));
    }

    @Test
    void aFailureShowsExpectedBesideActual() {
        RuleResult result = only("S-2");
        assertEquals(Optional.of("4"), result.expected());
        assertEquals(Optional.of("3"), result.actual());
        assertEquals("here", result.rule().source());
    }

    @Test
    void reasonsNameTheCases() {
        assertTrue(only("S-4").reason().endsWith("(2 cases failed)"));
        assertEquals("Some cases were skipped. No luck.", only("S-5").reason());
        assertEquals("Not here.", only("S-10").reason());
        assertTrue(only("S-11").reason().startsWith("second: "));
    }

    @Test
    void aHungRuleFailsAndTheRunGoesOn() {
        Target impatient = TARGET.withRuleTimeout(Duration.ofSeconds(1)).withConcurrency(1);
        List<RuleResult> results = new Run(impatient, Set.of("S-3", "S-10")::contains).execute(SAMPLES, result -> {});
        assertEquals(
                "FAILED S-3: The case still ran after 1000 ms.",
                results.getFirst().toString());
        assertEquals(2, results.size());
    }

    @Test
    void aFactoryThatThrowsIsAFailure() {
        List<RuleResult> results = new Run(TARGET, "S-1"::equals).execute("org.itapi.conformance.broken", result -> {});
        assertEquals("[FAILED KIT-catalogue: java.lang.IllegalStateException: unreadable]", results.toString());
    }

    @Test
    void anUnknownAdapterIsOneError() {
        assertEquals(
                Status.ADAPTER_UNAVAILABLE,
                assertThrows(ItException.class, Kit.of(TARGET)::run).status());
    }

    @Test
    void aTargetSurvivesTheWayToAChild() {
        IwarpOptions iwarp = IwarpOptions.defaults()
                .withRevision(IwarpOptions.Revision.RDMAC)
                .withReadyToReceive();
        Target target = TARGET.withMemory(Target.Memory.REGISTERED)
                .withTimeoutScale(2.5)
                .withOptions(AdapterOptions.defaults().withIwarp(iwarp).withSetting("a", "b=c"));
        Target parsed = TargetText.parse(TargetText.format(target));
        assertEquals(TargetText.format(target), TargetText.format(parsed));
        assertEquals(Map.of("a", "b=c"), parsed.options().settings());
        assertEquals(
                IwarpOptions.Revision.RDMAC,
                parsed.options().iwarp().orElseThrow().revision());
    }

    @Test
    void aNameChoosesARuleOrItsGroup() {
        assertEquals(
                Set.of("SEND-1", "PROGRESS-1", "PROGRESS-2"),
                Kit.of(TARGET).withRules("SEND-1", "PROGRESS", "PROT").ruleIds());
    }

    private static RuleResult only(String id) {
        List<RuleResult> results = new Run(TARGET, id::equals).execute(SAMPLES, result -> {});
        assertEquals(List.of(id), results.stream().map(RuleResult::id).toList());
        return results.getFirst();
    }
}
