package org.itapi.runtime.settings;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.SplittableRandom;
import org.itapi.AdapterOptions;
import org.itapi.IwarpOptions;
import org.itapi.IwarpOptions.Revision;
import org.itapi.LatencyDomain;
import org.itapi.ListenOptions;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SettingsTest {
    private final List<String> changed = new ArrayList<>();

    @AfterEach
    void restore() {
        changed.forEach(System::clearProperty);
        Configuration.read(List.of());
    }

    @ParameterizedTest
    @CsvSource({
        "500ms,PT0.5S",
        "5 s,PT5S",
        "5 Seconds,PT5S",
        "1.5S,PT1.5S",
        ".5s,PT0.5S",
        "1m30s,PT90S",
        "2 min,PT2M",
        "1h,PT1H",
        "50\u00b5s,PT0.00005S",
        "50 us,PT0.00005S",
        "pt5s,PT5S",
        "0,PT0S",
        "0ms,PT0S",
        "5\u00a0s,PT5S"
    })
    void durationsAreReadAsTyped(String text, Duration value) {
        assertEquals(Optional.of(value), Quantities.duration(text));
    }

    @ParameterizedTest
    @CsvSource({"1460,1460", "64K,65536", "64 kB,65536", "1MiB,1048576", "1.5m,1572864", "1G,1073741824", "9 bytes,9"})
    void sizesAreReadAsTyped(String text, long value) {
        assertEquals(Optional.of(value), Quantities.size(text));
    }

    @ParameterizedTest
    @ValueSource(strings = {"500", "-1s", "1,5s", "5 parsecs", "s", "1m30", "9999999999999999999h", "P", "5s # short"})
    void aDoubtfulDurationIsRefused(String text) {
        assertEquals(Optional.empty(), Quantities.duration(text));
    }

    @ParameterizedTest
    @ValueSource(strings = {"65.536", "65,536", "-1", "1 mbit", "K", "1e6", "9999999999999999999G", "0x10"})
    void aDoubtfulSizeIsRefused(String text) {
        assertEquals(Optional.empty(), Quantities.size(text));
    }

    @Test
    void whatIsShownReadsBackTheSame() {
        var random = new SplittableRandom(1);
        for (int i = 0; i < 500; i++) {
            long amount = random.nextLong(5000)
                    * (i % 2 == 0 ? 1L << random.nextInt(35) : Math.powExact(10L, random.nextInt(13)));
            assertEquals(Optional.of(amount), Quantities.size(Quantities.sizeText(amount)));
            assertEquals(
                    Optional.of(Duration.ofNanos(amount)),
                    Quantities.duration(Quantities.text(Duration.ofNanos(amount))));
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {" 5s ", "5s\r", "\"5s\"", "'5 s'\r\n", "\uFEFF5s", "\t5s\u00a0"})
    void whatAFileAddsAroundAValueIsDropped(String text) {
        set("itapi.stall-timeout", text);
        assertEquals(Duration.ofSeconds(5), AdapterOptions.defaults().stallTimeout());
    }

    @Test
    void theTablesDefaultsAreTheApis() {
        assertEquals(LatencyDomain.LOCAL.connectTimeout(), Settings.CONNECT_TIMEOUT.get());
        assertEquals(LatencyDomain.LOCAL.receiverTimeout(), Settings.RECEIVER_TIMEOUT.get());
        assertEquals(LatencyDomain.LOCAL.peerTimeout(), Settings.PEER_TIMEOUT.get());
        assertEquals(
                Settings.rows().size(),
                Settings.rows().stream().map(Setting::variable).distinct().count());
    }

    @Test
    void codeWinsFieldByField() {
        set("itapi.iwarp.crc", "OFF");
        set("itapi.iwarp.send-buffer", "1M");
        set("itapi.answer-timeout", "3s");
        set("itapi.connect-timeout", "4s");
        IwarpOptions marked = IwarpOptions.defaults().withMarkers(true);
        assertFalse(marked.crc());
        assertEquals(1 << 20, marked.sendBufferSize());
        assertTrue(marked.withCrc(true).crc());
        assertEquals(0, marked.withSendBufferSize(0).sendBufferSize());
        assertEquals(
                Duration.ofSeconds(3),
                ListenOptions.defaults().withAnyUser(true).answerTimeout());
        assertEquals(Duration.ofSeconds(4), LatencyDomain.LOCAL.connectTimeout());
        assertEquals(Duration.ofSeconds(60), LatencyDomain.WIDE.connectTimeout());
    }

    @Test
    void aSettingNeverMakesTheCodesChoiceIllegal() {
        set("itapi.iwarp.crc", "false");
        assertTrue(IwarpOptions.defaults().withRevision(Revision.RDMAC).crc());
        set("itapi.iwarp.revision", "0");
        assertTrue(IwarpOptions.defaults().crc() && IwarpOptions.defaults().markers());
        assertEquals(Revision.IETF, IwarpOptions.defaults().withCrc(false).revision());
    }

    @Test
    void aBadValueIsNamedWithWhatToGive() {
        assertEquals(
                List.of("The setting itapi.iwarp.segment-size is '64K'. Give a size from 0 to 65535."),
                set("itapi.iwarp.segment-size", "64K").problems());
        assertEquals(0, IwarpOptions.defaults().segmentSize());
    }

    @ParameterizedTest
    @CsvSource({
        "itapi.conect-timeout,itapi.connect-timeout", "itapi.spinLimit,itapi.spin-limit", "itapi.crc,itapi.iwarp.crc",
        "ITAPI_PEER_TIMEOUT,itapi.peer-timeout", "itapi.iwarp.capture,itapi.capture", "itapi.spin,itapi.spin-limit"
    })
    void anUnknownNameGetsTheNearest(String typed, String meant) {
        List<String> warnings = set(typed, "1").unknownNames();
        assertTrue(
                warnings.stream()
                        .anyMatch(text -> text.contains(typed + ",") && text.contains("nearest is " + meant + ";")),
                warnings::toString);
    }

    private Configuration set(String name, String value) {
        changed.add(name);
        System.setProperty(name, value);
        return Configuration.read(List.of());
    }
}
