package org.itapi.it.lab;

import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.List;
import java.util.Locale;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The verbs provider against what the kernel and rdma-core's own tools say. */
class VerbsDeviceLab {
    @ParameterizedTest
    @EnumSource
    void deviceChecksPassUnderForcedSafepoints(LabDevice device) throws Exception {
        String flags =
                "-Xcheck:jni -XX:+UnlockDiagnosticVMOptions -XX:+SafepointALot -XX:GuaranteedSafepointInterval=50";
        String output = LabRun.guest("lab-java %s %s %s".formatted(flags, DeviceChecks.class.getName(), device))
                .run()
                .orFail();

        assertTrue(output.contains(DeviceChecks.FINISHED), output);
        // -Xcheck:jni warns if a library replaces one of the JVM's signal handlers; the provider, if it cannot free
        // something.
        assertFalse(output.toLowerCase(Locale.ROOT).contains("warning"), output);
    }

    @Test
    void infoNamesRealFaults() throws Exception {
        String output = LabRun.guest("""
                        ip link set dummy0 down
                        for node in /sys/class/infiniband_verbs/uverbs*; do
                          if [[ $(<$node/ibdev) == siw0 ]]; then chmod 000 /dev/infiniband/${node##*/}; fi
                        done
                        ulimit -l 1024
                        setpriv --bounding-set=-ipc_lock,-dac_override --inh-caps=-all lab-java org.itapi.tools.Main info --json
                        """).run().orFail();

        for (String diagnosis : List.of(
                "Port 1 of rxe0 is down",
                "may lock only 1048576 bytes",
                "Cannot open siw0",
                "permission on /dev/infiniband/uverbs")) {
            assertTrue(output.contains(diagnosis), () -> diagnosis + " is not in:\n" + output);
        }
    }
}
