package org.itapi.it.storage;

import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.List;
import org.itapi.it.lab.LabRun;
import org.junit.jupiter.api.Test;

/** Linux's own initiators against {@code itapi disk}, all in one boot. The checks are in the two scripts. */
class StorageLab {
    private static final String SCRIPTS = "bash integration-tests/src/test/resources/org/itapi/it/storage/";

    @Test
    void linuxUsesTheDiskOverEachProtocol() throws Exception {
        String output = LabRun.guest(SCRIPTS + "guest.sh")
                .host(SCRIPTS + "host.sh")
                .run()
                .orFail();
        for (String protocol : List.of("srp", "iser", "nvme")) {
            for (String step :
                    List.of("identity and capacity", "verified across a kill", "reset", "ext4", "read-only")) {
                assertTrue(output.contains(protocol + ": " + step), output);
            }
        }
        assertTrue(output.contains("nvme: rxe against roce"), output);
    }
}
