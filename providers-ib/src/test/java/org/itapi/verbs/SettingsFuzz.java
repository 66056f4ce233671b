package org.itapi.verbs;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.code_intelligence.jazzer.junit.FuzzTest;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.stream.Stream;
import org.itapi.ItException;
import org.itapi.Status;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Any text gives a setting that a device's fields can hold, or an error that names the setting. */
final class SettingsFuzz {
    static Stream<Arguments> seeds() {
        return Stream.of("7", "1K", " On\r\n", "0-3, 8", "all", "unlimited", "640us", "P99999999D")
                .map(text -> Arguments.of((Object) text.getBytes(StandardCharsets.UTF_8)));
    }

    @MethodSource("seeds")
    @FuzzTest
    void settings(byte[] input) {
        String text = new String(input, StandardCharsets.UTF_8);
        for (String name : Settings.NAMES) {
            try {
                Settings read = Settings.parse(Map.of(name, text));
                assertWithin(0, read.inlineSize().orElse(0), 4096);
                assertWithin(1, read.signalEvery(), 4096);
                assertWithin(0, read.vectors().size(), 4096);
                assertWithin(0, read.receiverRetries().orElse(0), 7);
                assertWithin(0, read.receiverTimer().orElse(0), 31);
            } catch (ItException e) {
                assertEquals(Status.INVALID_ARGUMENT, e.status());
                assertTrue(e.getMessage().contains(name), e.getMessage());
            }
        }
    }

    private static void assertWithin(int least, int value, int most) {
        assertEquals(Math.clamp(value, least, most), value);
    }
}
