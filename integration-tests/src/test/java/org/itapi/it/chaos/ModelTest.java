package org.itapi.it.chaos;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.nio.file.Path;
import java.util.SplittableRandom;
import org.itapi.Counter;
import org.itapi.testing.LoggedErrors;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Runs random programs on a provider and on a reference model. Repeat one with -Dchaos.seed=N -Dchaos.programs=1. */
@Tag("hot")
class ModelTest {
    private static final long SEED = Long.getLong("chaos.seed", 1);
    private static final int PROGRAMS = Integer.getInteger("chaos.programs", 25);

    @ParameterizedTest(name = "{0}, {1}")
    @CsvSource({"shm, ALLOCATED", "shm, REGISTERED", "shm, HUGE", "iwarp, ALLOCATED", "iwarp, MAPPED", "iwarp, HUGE"})
    void memoryAndCompletionsMatchTheModel(String adapter, ModelSide.Memory memory, @TempDir Path folder) {
        LoggedErrors.watch();
        long direct = 0;
        for (long seed = SEED; seed < SEED + PROGRAMS; seed++) {
            var random = new SplittableRandom(seed);
            try (var a = new ModelSide(adapter, memory, folder.resolve("a"), random);
                    var b = new ModelSide(adapter, memory, folder.resolve("b"), random)) {
                a.connect(a.endpoint, b, b.listen(), b.endpoint);
                new ModelProgram(a, b, random).run();
                direct += a.adapter.statistics().count(Counter.DIRECT_OPERATIONS);
                LoggedErrors.assertNone();
            } catch (RuntimeException | AssertionError e) {
                throw new AssertionError("Seed " + seed + ": " + e.getMessage(), e);
            }
        }
        if (PROGRAMS >= 10) {
            assertEquals(
                    adapter.equals("shm") && memory == ModelSide.Memory.ALLOCATED,
                    direct > 0,
                    "whether the direct path was taken");
        }
    }
}
