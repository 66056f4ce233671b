package org.itapi.it.tools;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import org.itapi.examples.FileCopy;
import org.itapi.examples.FirstProgram;
import org.itapi.examples.KeyValueStore;
import org.itapi.examples.Rpc;
import org.itapi.examples.Snapshots;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The examples that do real work, each side in a JVM of its own. */
@Tag("slow")
class WorkingExamplesTest {
    @TempDir
    Path folder;

    @ParameterizedTest
    @CsvSource({"shm, 20000003", "iwarp, 20000003", "roce, 20000003", "shm, 0"})
    void theFileCopyArrivesWholeWithItsChecksum(String adapter, int size) throws Exception {
        byte[] content = new byte[size];
        new Random(size).nextBytes(content);
        Path source = Files.write(folder.resolve("source"), content);
        Path target = Files.writeString(folder.resolve("target"), "old");
        String checksum =
                HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(content));
        try (var receiver = Launched.onClassPath(FileCopy.class, "receive " + adapter + " 127.0.0.1 0 " + target)) {
            Run sent = run(FileCopy.class, "send " + adapter + " 127.0.0.1 " + receiver.awaitPort() + " " + source)
                    .succeeded();
            assertEquals(checksum + "  " + source, sent.out().strip());
            assertEquals(size > 0, sent.err().contains("#] 100%"), sent.err());
            assertEquals(
                    checksum + "  " + target,
                    receiver.finish().succeeded().out().strip());
        }
        assertEquals(-1, Files.mismatch(source, target));
        try (var files = Files.list(folder)) {
            assertEquals(2, files.count());
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"shm", "iwarp", "roce"})
    void theStoreKeepsCollidingKeysAcrossClients(String adapter) throws Exception {
        try (var server = Launched.onClassPath(KeyValueStore.class, "serve " + adapter + " 127.0.0.1 0")) {
            String ask = "ask " + adapter + " 127.0.0.1 " + server.awaitPort();
            // Aa and BB have the same hash.
            run(KeyValueStore.class, ask + " Aa=1 BB=2 Aa=3").succeeded();
            assertEquals(
                    List.of("Aa=3", "BB=2", "C# is not there"),
                    run(KeyValueStore.class, ask + " Aa BB C#")
                            .succeeded()
                            .out()
                            .lines()
                            .toList());
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"shm", "iwarp", "roce"})
    void theRpcServerAnswersManyClients(String adapter) throws Exception {
        try (var server = Launched.onClassPath(Rpc.class, "serve " + adapter + " 127.0.0.1 0")) {
            Run load = run(Rpc.class, "call " + adapter + " 127.0.0.1 " + server.awaitPort() + " 40 100")
                    .succeeded();
            assertTrue(load.out().startsWith("4000 calls answered correctly"), load.out());
        }
    }

    @Test
    void snapshotsAreFetchedWholeWhileTheyAreReplaced() throws Exception {
        try (var server = Launched.onClassPath(Snapshots.class, "serve shm 127.0.0.1 0")) {
            Run fetch = run(Snapshots.class, "fetch shm 127.0.0.1 " + server.awaitPort() + " 20")
                    .succeeded();

            assertEquals("20 versions fetched whole", fetch.out().strip());
        }
    }

    @Test
    void theTutorialShowsTheProgramThatRuns() throws Exception {
        String source = Files.readString(Path.of("../examples/src/main/java/org/itapi/examples/FirstProgram.java"));
        String body = source.substring(source.indexOf("public final class"));
        assertTrue(Files.readString(Path.of("../docs/tutorial.md")).contains(body), "docs/tutorial.md is out of date");
        assertEquals(
                List.of("The server got: hello", "The client read: world"),
                run(FirstProgram.class, "shm").succeeded().out().lines().toList());
    }

    private static Run run(Class<?> main, String arguments) throws Exception {
        try (var program = Launched.onClassPath(main, arguments)) {
            return program.finish();
        }
    }
}
