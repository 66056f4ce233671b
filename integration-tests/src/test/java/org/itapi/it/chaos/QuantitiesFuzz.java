package org.itapi.it.chaos;

import static org.junit.jupiter.api.Assertions.assertEquals;

import com.code_intelligence.jazzer.junit.FuzzTest;
import java.nio.charset.StandardCharsets;
import java.util.Optional;
import java.util.stream.Stream;
import org.itapi.runtime.settings.Quantities;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Any text is a time or a size that is shown as the same value, or is refused without an exception. */
final class QuantitiesFuzz {
    static Stream<Arguments> seeds() {
        return Stream.of("500ms", "1m 30.5 s", "PT5S", "P99999999D", "1.5 MiB", "65536")
                .map(text -> Arguments.of((Object) text.getBytes(StandardCharsets.UTF_8)));
    }

    @MethodSource("seeds")
    @FuzzTest
    void quantities(byte[] input) {
        String text = new String(input, StandardCharsets.UTF_8);
        Quantities.duration(text)
                .ifPresent(time -> assertEquals(Optional.of(time), Quantities.duration(Quantities.text(time))));
        Quantities.size(text)
                .ifPresent(size -> assertEquals(Optional.of(size), Quantities.size(Quantities.sizeText(size))));
    }
}
