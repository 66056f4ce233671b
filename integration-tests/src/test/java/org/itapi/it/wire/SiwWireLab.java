package org.itapi.it.wire;

import static org.junit.jupiter.api.Assertions.assertTrue;

import java.time.Duration;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.itapi.it.lab.LabRun;
import org.junit.jupiter.api.Test;

/** The wire suite on an iWARP stack that we did not write. It must fail there as {@link SiwFault} says, and only so. */
class SiwWireLab {
    /** So that rules cannot turn from passes into skips unseen. */
    private static final int PASSES = 158;

    @Test
    void siwFailsOnlyWhereItIsKnownToBeWrong() throws Exception {
        // The run is long enough for earlier compilation to pay.
        String command = "lab-java -XX:CompileThresholdScaling=2 %s $LAB_GUEST '%s'"
                .formatted(SiwRun.class.getName(), LabRun.scratch().resolve("siw0-wire.json"));

        String output =
                LabRun.guest(command).timeout(Duration.ofMinutes(12)).run().orFail();

        Matcher passed = Pattern.compile("\\{PASSED=(\\d+)").matcher(output);
        assertTrue(passed.find() && Integer.parseInt(passed.group(1)) >= PASSES, output);
    }
}
