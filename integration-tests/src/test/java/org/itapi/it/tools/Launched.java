package org.itapi.it.tools;

import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.File;
import java.io.IOException;
import java.lang.module.ModuleFinder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.itapi.tools.Main;

/** One of our programs in a JVM of its own. */
final class Launched implements AutoCloseable {
    static final Duration PATIENCE = Duration.ofSeconds(90);

    private static final String CLASS_PATH = System.getProperty("java.class.path");

    final Process process;
    private final Path out = Files.createTempFile("itapi-test", ".out");
    private final Path err = Files.createTempFile("itapi-test", ".err");

    private Launched(List<String> launch, String arguments) throws IOException {
        var command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:+UseSerialGC",
                "-XX:-UsePerfData",
                "-XX:TieredStopAtLevel=1"));
        command.addAll(launch);
        command.addAll(List.of(arguments.split(" ")));
        process = new ProcessBuilder(command)
                .redirectOutput(out.toFile())
                .redirectError(err.toFile())
                .start();
    }

    static Launched itapi(String arguments) throws IOException {
        return onClassPath(Main.class, arguments);
    }

    /** Runs {@code itapi} with more flags for its JVM. */
    static Launched itapi(List<String> flags, String arguments) throws IOException {
        var launch = new ArrayList<>(flags);
        launch.addAll(List.of("--enable-native-access=ALL-UNNAMED", "-cp", CLASS_PATH, Main.class.getName()));
        return new Launched(launch, arguments);
    }

    static Launched onClassPath(Class<?> main, String arguments) throws IOException {
        // The MBean server would take a good part of each short run.
        return new Launched(
                List.of("--enable-native-access=ALL-UNNAMED", "-Ditapi.jmx=false", "-cp", CLASS_PATH, main.getName()),
                arguments);
    }

    /** Runs a class whose package has its module's name. */
    static Launched onModulePath(Class<?> main, String arguments) throws IOException {
        String modules = Stream.of(CLASS_PATH.split(File.pathSeparator))
                .filter(entry -> isModule(Path.of(entry)))
                .collect(Collectors.joining(File.pathSeparator));
        return new Launched(
                List.of(
                        "--enable-native-access=org.itapi.shm,org.itapi.verbs",
                        "--add-modules=org.itapi.verbs",
                        "-p",
                        modules,
                        "-m",
                        main.getPackageName() + "/" + main.getName()),
                arguments);
    }

    private static boolean isModule(Path entry) {
        return Files.isDirectory(entry)
                ? Files.exists(entry.resolve("module-info.class"))
                : ModuleFinder.of(entry).findAll().stream()
                        .anyMatch(module -> !module.descriptor().isAutomatic()
                                || module.descriptor().name().equals("HdrHistogram"));
    }

    /** Asks again and again, until there is an answer. */
    static <T> T await(String what, Callable<Optional<T>> question) throws Exception {
        for (long start = System.nanoTime(); System.nanoTime() - start < PATIENCE.toNanos(); Thread.sleep(20)) {
            Optional<T> answer = question.call();
            if (answer.isPresent()) {
                return answer.get();
            }
        }
        throw new AssertionError("Waited in vain for " + what);
    }

    /** Waits until standard error matches a pattern, and returns its first group. */
    String awaitMessage(String pattern) throws Exception {
        return await(pattern, () -> {
            boolean alive = process.isAlive();
            String printed = Files.readString(err);
            Optional<String> found = Pattern.compile(pattern)
                    .matcher(printed)
                    .results()
                    .findFirst()
                    .map(m -> m.group(1));
            assertTrue(alive || found.isPresent(), printed);
            return found;
        });
    }

    /** Returns the whole lines that it has printed so far. */
    List<String> lines() throws IOException {
        assertTrue(process.isAlive(), Files.readString(err));
        String printed = Files.readString(out);
        return printed.substring(0, printed.lastIndexOf('\n') + 1).lines().toList();
    }

    /** Waits until a server listens, which must be on loopback. */
    int awaitPort() throws Exception {
        return Integer.parseInt(awaitMessage("Listening on 127\\.0\\.0\\.1:(\\d+)\\s"));
    }

    Run finish() throws Exception {
        assertTrue(process.waitFor(PATIENCE), "The program did not end");
        return new Run(process.exitValue(), Files.readString(out), Files.readString(err));
    }

    @Override
    public void close() throws IOException {
        process.destroyForcibly();
        Files.delete(out);
        Files.delete(err);
    }
}
