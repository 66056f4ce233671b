package org.itapi.it.roce;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.util.List;
import java.util.stream.Stream;
import org.itapi.testing.Child;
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

    private static void run(String fault, int mebibytes) throws Exception {
        assumeTrue(Child.works(NAMESPACE), "This user may not make a network namespace");
        if (fault.equals("loss")) {
            List<String> nft = List.of("sh", "-c", "nft 'table ip t { chain c { numgen random mod 2 < 1 drop; }; }'");
            assumeTrue(
                    Child.works(Stream.concat(NAMESPACE.stream(), nft.stream()).toList()),
                    "nft is missing, or the kernel lacks its numgen");
        }
        Child.run(NAMESPACE, List.of(), LossyNetworkRun.class, fault, mebibytes);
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
