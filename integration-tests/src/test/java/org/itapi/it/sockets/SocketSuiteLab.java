package org.itapi.it.sockets;

import static org.junit.jupiter.api.Assertions.assertTrue;

import java.time.Duration;
import java.util.regex.Pattern;
import org.itapi.it.lab.LabRun;
import org.junit.jupiter.api.Test;

/** The tests that the JDK's sockets and the software adapters pass, on the verbs devices. */
class SocketSuiteLab {
    /** {@code -Dsockets.classes} names others. */
    private static final String CLASSES = System.getProperty("sockets.classes", "SocketContractTest");

    @Test
    void onRxe() throws Exception {
        runSuite("rxe0", "$LAB_ROCE");
    }

    @Test
    void onSiw() throws Exception {
        runSuite("siw0", "$LAB_GUEST");
    }

    private static void runSuite(String device, String address) throws Exception {
        String output = LabRun.guest("lab-java -Dsockets.adapter=verbs:%s -Dsockets.address=%s -Dsockets.shrink=8 %s %s"
                        .formatted(device, address, SocketSuite.class.getName(), CLASSES.replace(',', ' ')))
                .timeout(Duration.ofMinutes(5))
                .run()
                .orFail();

        assertTrue(
                Pattern.compile(device + ": [1-9]\\d* passed, 0 failed")
                        .matcher(output)
                        .find(),
                output);
    }
}
