package org.itapi.it.place;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.nio.file.Path;
import java.util.List;
import org.itapi.Status;
import org.itapi.examples.DatagramEcho;
import org.itapi.examples.LogReplica;
import org.itapi.examples.LogWriter;
import org.itapi.examples.PeerTableTour;
import org.itapi.testing.Child;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

@EnabledOnOs(OS.LINUX)
@Tag("slow")
class ExamplesTest {
    private static StagedPrograms programs;

    @BeforeAll
    static void stage(@TempDir Path folder) throws Exception {
        programs = StagedPrograms.in(folder);
    }

    @ParameterizedTest
    @ValueSource(strings = {"shm", "iwarp", "roce"})
    void aSecondWriterAppendsWhereTheFirstStopped(String adapter, @TempDir Path folder) throws Exception {
        Path file = folder.resolve("copy.log");
        try (var replica = new Child(programs.java(LogReplica.class, adapter, "127.0.0.1", 0, file, "127.0.0.1"))) {
            int port = StagedPrograms.awaitAddress(replica).getPort();
            assertEquals(
                    List.of("Committed through byte 7", "Committed through byte 14"),
                    run(LogWriter.class, adapter, "127.0.0.1", port, "one", "two"));
            assertEquals("SUCCESS", replica.awaitLine("The writer left: "));
            assertEquals(
                    List.of("Committed through byte 23"), run(LogWriter.class, adapter, "127.0.0.1", port, "three"));
        }
        assertEquals(
                List.of("one", "two", "three"),
                LogReplica.records(file).stream()
                        .map(record -> new String(record, UTF_8))
                        .toList());
    }

    @ParameterizedTest
    @ValueSource(strings = {"shm", "iwarp", "roce"})
    void theDatagramIsEchoed(String adapter) throws Exception {
        assertEquals(List.of("The echo: hello"), run(DatagramEcho.class, adapter, "127.0.0.1"));
    }

    @ParameterizedTest
    @CsvSource({
        "shm, USER_DENIED, An access key that the client lacks: ACCESS_KEY_MISMATCH",
        "iwarp, ADDRESS_DENIED, An access key on this adapter: UNSUPPORTED"
    })
    void thePeerTableGivesEachRefusalItsCause(String adapter, Status denial, String accessKey) throws Exception {
        assertEquals(
                List.of(
                        "Everyone denied: " + denial,
                        "Peers turned away: 1",
                        "This network may read: OPERATION_NOT_ALLOWED",
                        "This host may write: SUCCESS",
                        accessKey),
                run(PeerTableTour.class, adapter));
    }

    private static List<String> run(Class<?> main, Object... arguments) throws Exception {
        try (var child = new Child(programs.java(main, arguments))) {
            return child.finish();
        }
    }
}
