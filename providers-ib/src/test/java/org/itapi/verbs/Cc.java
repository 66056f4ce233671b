package org.itapi.verbs;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;

/** Runs the C compiler, and what it makes. */
final class Cc {
    static final String NEEDS = "needs a C compiler, libibverbs-dev and librdmacm-dev";

    private Cc() {}

    static boolean isInstalled() {
        return Files.exists(Path.of("/usr/include/rdma/rdma_cma.h")) && Files.exists(Path.of("/usr/bin/cc"));
    }

    static String run(Path folder, String... command) throws IOException, InterruptedException {
        Process process = new ProcessBuilder(command)
                .directory(folder.toFile())
                .redirectErrorStream(true)
                .start();
        String output = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
        if (process.waitFor() != 0) {
            throw new IOException(command[0] + " failed:\n" + output);
        }
        return output;
    }
}
