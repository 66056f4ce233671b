package org.itapi.it.iwarp;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.itapi.examples.SocketConversion;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SocketConversionExampleTest {
    @Test
    void speaksALineAndThenWritesByRdma(@TempDir Path folder) throws Exception {
        Path output = folder.resolve("output.txt");
        Process example = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-cp",
                        System.getProperty("java.class.path"),
                        SocketConversion.class.getName())
                .redirectErrorStream(true)
                .redirectOutput(output.toFile())
                .start();
        try {
            assertTrue(example.waitFor(2, TimeUnit.MINUTES), "the example did not finish");
        } finally {
            example.destroy();
        }
        assertEquals(
                List.of("The client said: UPGRADE", "The server said: OK", "Written by RDMA: hello"),
                Files.readAllLines(output));
        assertEquals(0, example.exitValue());
    }
}
