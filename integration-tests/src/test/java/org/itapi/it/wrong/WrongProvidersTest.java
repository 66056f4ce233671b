package org.itapi.it.wrong;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.itapi.InterfaceAdapter;
import org.itapi.conformance.Kit;
import org.itapi.conformance.RuleResult;
import org.itapi.conformance.RuleResult.Outcome;
import org.itapi.conformance.Target;
import org.itapi.conformance.harness.Run;
import org.itapi.spi.Provider;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;

/** The kit can fail: each fault is caught by the rule meant for it, which passes once the fault is taken out. */
final class WrongProvidersTest {
    /** Many faults show as an event that never comes, so the runs wait side by side. */
    private static final int AT_ONCE = 16;

    private static final Duration ARRIVAL = Duration.ofSeconds(6);
    private static final int RACES = 10;

    private record Trial(Defect defect, Future<RuleResult> wrong, Future<RuleResult> mended) {}

    @TestFactory
    Stream<DynamicTest> eachFaultIsCaught(@TempDir Path folder) throws IOException {
        Path services = Files.createDirectories(folder.resolve("META-INF/services"));
        Files.writeString(services.resolve(Provider.class.getName()), WrongProvider.class.getName());
        var trials = new ArrayList<Trial>();
        try (var loader = new URLClassLoader(
                        new URL[] {folder.toUri().toURL()}, getClass().getClassLoader());
                ExecutorService pool = Executors.newFixedThreadPool(AT_ONCE, task -> {
                    var thread = new Thread(task);
                    thread.setContextClassLoader(loader);
                    return thread;
                })) {
            SpiDefects.all().forEach(defect -> trials.add(start(pool, defect, WrongProvidersTest::belowTheRuntime)));
            ApiDefects.all().forEach(defect -> trials.add(start(pool, defect, WrongProvidersTest::aboveTheRuntime)));
        }
        return trials.stream()
                .map(trial -> DynamicTest.dynamicTest(
                        "%s catches a provider that %s".formatted(trial.defect.rule(), trial.defect.name()),
                        () -> check(trial)));
    }

    private static void check(Trial trial) throws Exception {
        RuleResult wrong = trial.wrong.get();
        RuleResult mended = trial.mended.get();
        String name = trial.defect.name();
        assertEquals(Outcome.PASSED, mended.outcome(), "Without the fault '%s': %s".formatted(name, mended));
        assertEquals(Outcome.FAILED, wrong.outcome(), "%s missed the fault '%s'".formatted(wrong.id(), name));
        assertTrue(
                Pattern.compile(trial.defect.evidence()).matcher(wrong.reason()).find(),
                "With the fault '%s', the reason is another: %s".formatted(name, wrong));
    }

    private static Trial start(ExecutorService pool, Defect defect, Function<Defect, RuleResult> run) {
        Future<RuleResult> wrong = pool.submit(() -> {
            RuleResult result = run.apply(defect);
            for (int i = 1; i < RACES && defect.racy() && result.outcome() == Outcome.PASSED; i++) {
                result = run.apply(defect);
            }
            return result;
        });
        return new Trial(defect, wrong, pool.submit(() -> run.apply(defect.mended())));
    }

    private static RuleResult belowTheRuntime(Defect defect) {
        String adapter = WrongProvider.add(new Membrane(defect.hooks()));
        return only(Kit.of(target(adapter)).withFilter(defect.rule()::equals).run());
    }

    private static RuleResult aboveTheRuntime(Defect defect) {
        var membrane = new Membrane(defect.hooks());
        return only(new Run(target("iwarp"), defect.rule()::equals, real -> membrane.wrap(InterfaceAdapter.class, real))
                .execute("org.itapi.conformance.api", _ -> {}));
    }

    private static Target target(String adapter) {
        return Target.of(adapter).withArrivalTimeout(ARRIVAL);
    }

    private static RuleResult only(List<RuleResult> results) {
        assertEquals(1, results.size(), results::toString);
        return results.getFirst();
    }
}
