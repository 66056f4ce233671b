package org.itapi.roce;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.util.Objects;
import org.itapi.Status;
import org.itapi.testing.Choices;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** The roce fuzz targets, on the same inputs in every run. */
class RoceSeededFuzzTest {
    @Test
    void codecs() {
        var target = new RoceCodecFuzz();
        assertEquals(
                11,
                Choices.seeded(3000)
                        .map(target::read)
                        .filter(Objects::nonNull)
                        .map(Object::getClass)
                        .distinct()
                        .count());
    }

    @Test
    @EnabledOnOs(value = OS.LINUX, disabledReason = "It needs all of 127.0.0.0/8")
    void connection() throws IOException {
        var target = new RocePeerFuzz();
        try {
            target.runSeeded(
                    Status.SUCCESS,
                    Status.PROTOCOL_ERROR,
                    Status.INVALID_KEY,
                    Status.BOUNDS_VIOLATION,
                    Status.ACCESS_VIOLATION,
                    Status.VERIFY_MISMATCH);
        } finally {
            target.closePeer();
        }
    }
}
