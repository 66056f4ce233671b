package org.itapi.it.chaos;

import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.util.ArrayList;
import java.util.List;
import org.itapi.testing.Child;
import org.itapi.testing.Node;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The runs that need processes of their own. Their sizes are properties; docs/reliability.md gives the full ones. */
@EnabledOnOs(value = OS.LINUX, disabledReason = "It needs /proc, prlimit and unshare")
@Tag("slow")
class ProcessTest {
    private static final String QUICK_START = "-XX:TieredStopAtLevel=1";

    @ParameterizedTest
    @ValueSource(strings = {"shm", "iwarp"})
    void faultsEndCleanlyAndHarmNoOtherEndpoint(String adapter) throws Exception {
        Child.run(
                List.of(),
                List.of(EchoPeer.COMPILERS),
                FaultRun.class,
                adapter,
                Integer.getInteger("chaos.faults", 25));
    }

    @Test
    void aCutLinkBreaksItsConnections() throws Exception {
        inNamespaces(List.of(), "cut", Integer.getInteger("chaos.cuts", 1));
    }

    @Test
    void shmDoesNotRelyOnProcessIds() throws Exception {
        inNamespaces(List.of("--pid", "--kill-child", "--mount-proc"), "pid");
    }

    @ParameterizedTest
    @ValueSource(strings = {"shm", "iwarp"})
    void operationsAndConnectionsLeakNothing(String adapter) throws Exception {
        Child.run(
                List.of(),
                List.of("-XX:NativeMemoryTracking=summary", "-XX:MarkSweepDeadRatio=0"),
                SoakRun.class,
                adapter,
                Long.getLong("chaos.operations", 100_000),
                Long.getLong("chaos.connections", 200));
    }

    @ParameterizedTest
    @ValueSource(strings = {"shm", "iwarp"})
    void closingAnyHandleUnderPostsAndPollsGivesOnlyDocumentedErrors(String adapter) throws Exception {
        String log = Child.run(
                List.of(),
                List.of(
                        "-Xcheck:jni",
                        "-XX:+UnlockDiagnosticVMOptions",
                        "-XX:+SafepointALot",
                        "-XX:GuaranteedSafepointInterval=2"),
                CloseRace.class,
                adapter,
                Node.LOOPBACK.getHostAddress(),
                Integer.getInteger("chaos.closes", 2));

        assertFalse(log.contains("Warning: SIG") || log.contains("in native method"), log);
    }

    @Test
    void roceStandsFaultsTheSoakAndCloses() throws Exception {
        faultsEndCleanlyAndHarmNoOtherEndpoint("roce");
        operationsAndConnectionsLeakNothing("roce");
        closingAnyHandleUnderPostsAndPollsGivesOnlyDocumentedErrors("roce");
    }

    private static void inNamespaces(List<String> more, Object... arguments) throws Exception {
        var unshare = new ArrayList<>(List.of("unshare", "--map-root-user", "--net"));
        unshare.addAll(more);
        assumeTrue(
                Child.works(unshare) && Child.works(List.of("sh", "-c", "command -v ip >/dev/null")),
                "This host lacks the ip command, or does not allow " + unshare);
        Child.run(unshare, List.of(QUICK_START), NamespaceRun.class, arguments);
    }
}
