package org.itapi.it.lab;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Map;
import java.util.jar.JarOutputStream;
import java.util.stream.Stream;
import java.util.zip.Deflater;
import java.util.zip.ZipEntry;

/**
 * One boot of the lab: a shell command in the guest and, optionally, one on the host beside it. Both start in the
 * project's root and stop at their first failing step. Runs are independent, so any number may go on at once.
 */
public final class LabRun {
    /** The project's root, which is the one folder of the host that the guest may write to. */
    public static final Path ROOT = findRoot();

    private static Map<String, String> javaEnvironment;

    private final String guest;
    private final Map<String, String> environment = new HashMap<>();
    private String host = "";
    private Duration timeout = Duration.ofMinutes(12);

    private LabRun(String guest) {
        this.guest = guest;
    }

    /** What both sides printed, interleaved, and the guest's exit status or, if that is 0, the host's. */
    public record Result(int status, String output) {
        /** Returns the output, or fails the test with it. */
        public String orFail() {
            assertEquals(0, status, () -> "the lab run failed:\n" + output);
            return output;
        }
    }

    /** Starts describing a run with the guest's bash command. */
    public static LabRun guest(String command) {
        return new LabRun(command);
    }

    /** Adds the host's bash command, which starts once the guest's devices are up. */
    public LabRun host(String command) {
        host = command;
        return this;
    }

    /** Passes settings to siw, such as {@code mpa_crc_required=1 peer_to_peer=1}. */
    public LabRun siw(String settings) {
        environment.put("LAB_SIW", settings);
        return this;
    }

    /** Boots Linux 6.12, which has no siw, in place of 6.1. */
    public LabRun newerKernel() {
        environment.put("LAB_KERNEL", "6.12");
        return this;
    }

    /** Replaces the time limit of twelve minutes. */
    public LabRun timeout(Duration limit) {
        timeout = limit;
        return this;
    }

    /** Boots the guest and waits for both commands. */
    public Result run() throws IOException, InterruptedException {
        Path log = Files.createTempFile(scratch(), "run-", ".log");
        String strict = "set -eo pipefail\n";
        var builder = new ProcessBuilder(
                        ROOT.resolve("lab/rdma-lab").toString(),
                        "run",
                        strict + guest,
                        host.isEmpty() ? "" : strict + host)
                .directory(ROOT.toFile())
                .redirectErrorStream(true)
                .redirectOutput(log.toFile());
        builder.environment().putAll(environment);
        builder.environment().put("LAB_TIMEOUT", Long.toString(timeout.toSeconds()));
        builder.environment().putAll(javaEnvironment());
        Process process = builder.start();
        try {
            int status = process.waitFor();
            return new Result(status, new String(Files.readAllBytes(log), StandardCharsets.UTF_8));
        } finally {
            process.descendants().forEach(ProcessHandle::destroy);
            process.destroy();
        }
    }

    /** Returns a folder that both sides can write to under the same name, and that outlives the run. */
    public static Path scratch() throws IOException {
        return Files.createDirectories(ROOT.resolve("integration-tests/target/lab"));
    }

    /** Returns what lab-java needs, with a cache of loaded and linked classes that spares the guest most of a start. */
    private static synchronized Map<String, String> javaEnvironment() throws IOException, InterruptedException {
        if (javaEnvironment == null) {
            var variables =
                    new HashMap<>(Map.of("JAVA_HOME", System.getProperty("java.home"), "LAB_CLASSPATH", classPath()));
            Path cache = Files.createTempFile(scratch(), "classes-", ".aot");
            cache.toFile().deleteOnExit();
            var rehearsal = new ProcessBuilder(
                            ROOT.resolve("lab/bin/lab-java").toString(),
                            "-XX:AOTCacheOutput=" + cache,
                            Rehearsal.class.getName())
                    .redirectErrorStream(true)
                    .redirectOutput(scratch().resolve("rehearsal.log").toFile());
            rehearsal.environment().putAll(variables);
            // Without the cache the tests are only slower.
            if (rehearsal.start().waitFor() == 0 && Files.size(cache) > 0) {
                variables.put("LAB_AOT_CACHE", cache.toString());
            }
            javaEnvironment = variables;
        }
        return javaEnvironment;
    }

    /** The tests' class path with each folder packed into a jar, because the guest opens files slowly. */
    private static String classPath() throws IOException {
        var entries = new ArrayList<String>();
        for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
            Path path = Path.of(entry).toAbsolutePath();
            if (!entry.isEmpty() && Files.exists(path)) {
                entries.add((Files.isDirectory(path) ? pack(path) : path).toString());
            }
        }
        return String.join(File.pathSeparator, entries);
    }

    private static Path pack(Path folder) throws IOException {
        Path jar = Files.createTempFile(scratch(), "classes-", ".jar");
        jar.toFile().deleteOnExit();
        try (var out = new JarOutputStream(Files.newOutputStream(jar));
                Stream<Path> files = Files.walk(folder)) {
            out.setLevel(Deflater.NO_COMPRESSION);
            for (Path file : files.filter(path -> !path.equals(folder)).toList()) {
                boolean isFolder = Files.isDirectory(file);
                out.putNextEntry(new ZipEntry(folder.relativize(file) + (isFolder ? "/" : "")));
                if (!isFolder) {
                    Files.copy(file, out);
                }
            }
        }
        return jar;
    }

    private static Path findRoot() {
        Path start = Path.of("").toAbsolutePath();
        for (Path folder = start; folder != null; folder = folder.getParent()) {
            if (Files.exists(folder.resolve("lab/rdma-lab"))) {
                return folder;
            }
        }
        throw new IllegalStateException("No lab/rdma-lab in " + start + " or above it: run from the project's folder.");
    }
}
