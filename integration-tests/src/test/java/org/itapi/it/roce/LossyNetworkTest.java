package org.itapi.it.roce;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.util.List;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.itapi.conformance.Kit;
import org.itapi.conformance.Target;
import org.itapi.testing.Child;
import org.itapi.tools.Main;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The roce adapter between two network namespaces whose kernel drops packets, or loses a link. */
@EnabledOnOs(value = OS.LINUX, disabledReason = "Namespaces are Linux's")
class LossyNetworkTest {
    private static final List<String> NAMESPACE = List.of("unshare", "--user", "--map-root-user", "--net");

    /** Runs a command where 5% of RoCE's packets are lost. */
    private static final List<String> LOSSY_LOOPBACK =
            Stream.concat(NAMESPACE.stream(), Stream.of("sh", "-ec", """
            ip link set lo up
            nft 'table ip lossy { chain in { type filter hook input priority 0; udp dport 4791 numgen random mod 100 < 5 drop; }; }'
            exec "$@"
            """, "sh")).toList();

    private static void run(String fault, int mebibytes) throws Exception {
        assumeTrue(Child.works(NAMESPACE), "This user may not make a network namespace");
        if (fault.equals("loss")) {
            assumeNft();
        }
        Child.run(NAMESPACE, List.of(), LossyNetworkRun.class, fault, mebibytes);
    }

    private static void assumeNft() throws InterruptedException {
        assumeTrue(Child.works(LOSSY_LOOPBACK), "It needs a network namespace, nft, and the kernel's numgen");
    }

    @Tag("slow")
    @Test
    void connectionsStartEndAndNameTheirCausesUnderLoss() throws Exception {
        assumeNft();
        var rules = new TreeSet<>(Kit.of(Target.of("roce"))
                .withRules("CONNECT", "DISCONNECT", "RNR", "STATE", "PROTECT", "PLACE")
                .ruleIds());
        // This one needs its datagrams to arrive, and nothing sends a lost datagram again.
        rules.remove("PROTECT-19");
        Child.run(
                LOSSY_LOOPBACK,
                List.of("-Xmx256m", "-XX:TieredStopAtLevel=1"),
                Main.class,
                "conformance",
                "--adapter=roce",
                "--rule=" + String.join(",", rules));
    }

    @Test
    void aConnectionMovesToItsAlternatePath() throws Exception {
        run("cut", 8);
    }

    @Tag("slow")
    @ParameterizedTest
    @ValueSource(strings = {"loss", "cut"})
    void aGibibyteArrivesIntact(String fault) throws Exception {
        run(fault, Integer.getInteger("chaos.mebibytes", 1024));
    }
}
