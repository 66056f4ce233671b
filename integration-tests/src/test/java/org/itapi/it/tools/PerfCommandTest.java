package org.itapi.it.tools;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.itapi.Status;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Checks that the tests run and their figures agree with each other, but never how fast they are. */
@Tag("slow")
class PerfCommandTest {
    private static final String BRIEFLY = " --warmup 0 --seconds 0.05 --json";

    @ParameterizedTest
    @ValueSource(strings = {"shm", "iwarp"})
    void everyTestAndVariantRunsAgainstOneServer(String adapter) throws Exception {
        try (var server = Launched.itapi("perf --server -P -p 0 --adapter " + adapter)) {
            String common = BRIEFLY + " --adapter " + adapter + " --connect 127.0.0.1:" + server.awaitPort();

            for (String test : List.of(
                    "send-lat",
                    "write-lat --size 1",
                    "write-lat --size 100K",
                    "read-lat",
                    "atomic-lat",
                    "atomic-lat --registered",
                    "send-lat --wait block --idle 40",
                    "send-lat --wait virtual --size 5000")) {
                Run run = Run.itapi("perf " + test + common).succeeded();
                assertTrue(run.number("p50_us") > 0 && run.number("p50_us") <= run.number("p99_us"), run::toString);
            }
            for (String test : List.of(
                    "send-bw --size 8",
                    "send-bw --size 8 --batch 1",
                    "send-bw --size 3 --batch 256 --wait block",
                    "send-bw",
                    "write-bw",
                    "write-bw --size 8 --registered",
                    "read-bw --size 64K --registered")) {
                Run run = Run.itapi("perf " + test + common).succeeded();
                double perSecond = run.number("operations") / run.number("seconds");
                assertEquals(1, run.number("messages_per_s") / perSecond, 1e-3, run::toString);
                assertEquals(
                        1, run.number("mib_per_s") * (1 << 20) / run.number("size") / perSecond, 1e-3, run::toString);
            }
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"shm", "iwarp"})
    void oneServerServesExclusiveAndPlainClientsInTurn(String adapter) throws Exception {
        try (var server = Launched.itapi("perf --server -P -p 0 --adapter " + adapter)) {
            String common = BRIEFLY + " --adapter " + adapter + " --connect 127.0.0.1:" + server.awaitPort();

            for (String test : List.of(
                    "send-lat --exclusive",
                    "send-lat",
                    "send-lat --exclusive --wait virtual --idle 4",
                    "write-lat --exclusive",
                    "read-lat --exclusive",
                    "atomic-lat --exclusive",
                    "send-bw --exclusive --size 8 --batch 1",
                    "send-bw --exclusive --size 3 --batch 256 --wait block",
                    "write-bw --exclusive",
                    "read-bw --exclusive --size 64K --registered")) {
                Run run = Run.itapi("perf " + test + common).succeeded();
                assertTrue(run.number("operations") > 0, run::toString);
                assertTrue(run.out().contains("\"exclusive\":" + test.contains("--exclusive")), run::toString);
            }
        }
    }

    @Test
    void aServerEndsWithItsOneClient() throws Exception {
        try (var server = Launched.itapi("perf --server -p 0 --json --adapter iwarp")) {
            Run.itapi("perf read-lat --adapter iwarp --connect 127.0.0.1:" + server.awaitPort() + BRIEFLY)
                    .succeeded();

            assertEquals(
                    "{\"served\":\"read-lat\"}\n", server.finish().succeeded().out());
        }
    }

    @Test
    void aServerTurnsAwayAnotherProgram() throws Exception {
        try (var server = Launched.itapi("perf --server -p 0 --adapter shm");
                var stranger = new ScriptedPeer()) {
            assertEquals(
                    Status.REJECTED,
                    stranger.connect(server.awaitPort(), new byte[56]).status());
            server.finish().failed(1, "not itapi perf");
        }
    }

    @Test
    void aServerWithOtherDataGivesNoFigure() {
        try (var server = new ScriptedPeer()) {
            Run.itapi("perf read-lat --adapter shm --connect 127.0.0.1:" + server.answerWithoutWorking() + BRIEFLY)
                    .failed(1, "Data mismatch");
        }
    }

    @Test
    void itFinishesWithBothProcessesOnOneCpu() throws Exception {
        String cpu = allowedCpus(ProcessHandle.current()).split("[,-]", -1)[0];
        try (var perf = Launched.itapi("perf send-lat --adapter shm --cpus " + cpu + "," + cpu + BRIEFLY)) {
            assertTrue(perf.finish().succeeded().number("operations") > 0);
        }
    }

    @Test
    void theSecondProcessIsPinnedAndDoesNotOutliveAKilledParent() throws Exception {
        String[] cpus = allowedCpus(ProcessHandle.current()).split("[,-]", -1);
        String cpu = cpus[cpus.length - 1];
        try (var perf = Launched.itapi("perf send-lat --adapter shm --wait block --seconds 600 --cpus " + cpu)) {
            ProcessHandle child = Launched.await(
                    "a pinned child",
                    () -> perf.process
                            .children()
                            .filter(process -> allowedCpus(process).equals(cpu))
                            .findAny());

            perf.process.destroyForcibly();

            // Where nothing reaps orphans, the child stays as a zombie.
            Launched.await(
                    "the child's end", () -> Optional.of(status(child, "State")).filter(s -> s.matches("|[ZX].*")));
        }
    }

    private static String allowedCpus(ProcessHandle process) {
        return status(process, "Cpus_allowed_list");
    }

    /** Returns a field of a process's status, or nothing if it has gone. */
    private static String status(ProcessHandle process, String field) {
        try {
            return Files.readAllLines(Path.of("/proc/" + process.pid() + "/status")).stream()
                    .filter(line -> line.startsWith(field + ":"))
                    .map(line -> line.substring(field.length() + 1).strip())
                    .findAny()
                    .orElse("");
        } catch (IOException _) {
            return "";
        }
    }
}
