package org.itapi.storage;

import static org.junit.jupiter.api.Assertions.assertTrue;

import org.itapi.storage.DiskTarget.Protocol;
import org.itapi.testing.Choices;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A short run of each fuzz target, without Jazzer. */
class DamagedMessagesTest {
    @ParameterizedTest
    @EnumSource
    void damagedMessagesHarmNothing(Protocol protocol) {
        try (var fuzz = new TargetFuzz()) {
            Choices.seeded(Integer.getInteger("chaos.inputs", 60))
                    .forEach(input -> fuzz.play(protocol, new Choices(input)));
            assertTrue(fuzz.deviceCalls > 20, () -> "only " + fuzz.deviceCalls + " calls reached the device");
        }
    }
}
