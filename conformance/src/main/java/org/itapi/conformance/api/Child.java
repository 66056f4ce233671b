package org.itapi.conformance.api;

import static org.junit.jupiter.api.Assertions.fail;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URISyntaxException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.itapi.conformance.harness.Fixture;
import org.itapi.conformance.harness.TargetText;

/** A second JVM that runs {@link ChildMain} on the same target. It ends with the case, or when this JVM does. */
final class Child implements AutoCloseable {
    private static final String END = "\0";

    private final Process process;
    private final Duration patience;
    private final BlockingQueue<String> lines = new LinkedBlockingQueue<>();

    Child(Fixture fixture, String role) throws IOException {
        assumeTrue(
                fixture.target()
                        .options()
                        .tls()
                        .map(tls -> !tls.settings().isEmpty())
                        .orElse(true),
                "A second process cannot share an SSLContext or a password. Give the TLS options as files.");
        var command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Ditapi.jmx=false",
                "--enable-native-access=ALL-UNNAMED",
                "-XX:+UseSerialGC",
                "-XX:TieredStopAtLevel=1",
                "-XX:-UsePerfData",
                "-Xmx256m",
                "-XX:+ErrorFileToStdout",
                "-XX:-CreateCoredumpOnCrash",
                "-cp",
                classPath(),
                ChildMain.class.getName(),
                role));
        command.addAll(TargetText.format(fixture.target()));
        // Just short of the rule's own limit, so that a failure shows the child's output.
        patience =
                fixture.scaled(fixture.target().ruleTimeout()).multipliedBy(9).dividedBy(10);
        process = new ProcessBuilder(command).redirectErrorStream(true).start();
        Thread.ofPlatform().daemon().name("child output").start(this::read);
    }

    /** Waits for the child's next report, and returns it. */
    String report() throws InterruptedException {
        var other = new StringBuilder();
        while (true) {
            String line = lines.poll(patience.toNanos(), TimeUnit.NANOSECONDS);
            if (line == null || line.equals(END)) {
                return fail("The child process %s. Its output:%s"
                        .formatted(line == null ? "reported nothing in time" : "ended", other));
            }
            if (line.startsWith(ChildMain.REPORT)) {
                return line.substring(ChildMain.REPORT.length());
            }
            if (other.length() < 4000) {
                other.append('\n').append(line);
            }
        }
    }

    /** Kills the process without warning, as {@code kill -9} does. */
    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
    }

    private void read() {
        try (BufferedReader output = process.inputReader(StandardCharsets.UTF_8)) {
            output.lines().forEach(lines::add);
        } catch (IOException | UncheckedIOException e) {
            lines.add(e.toString());
        }
        lines.add(END);
    }

    /** Joins this JVM's paths with the jars of the loaders that a provider may have come through. */
    private static String classPath() {
        var entries = new LinkedHashSet<String>();
        for (ClassLoader loader = Thread.currentThread().getContextClassLoader();
                loader != null;
                loader = loader.getParent()) {
            if (loader instanceof URLClassLoader jars) {
                Arrays.stream(jars.getURLs()).map(Child::path).forEach(entries::add);
            }
        }
        entries.add(System.getProperty("java.class.path", ""));
        ModuleLayer.boot().configuration().modules().stream()
                .flatMap(module -> module.reference().location().stream())
                .filter(location -> "file".equals(location.getScheme()))
                .forEach(location -> entries.add(Path.of(location).toString()));
        entries.remove("");
        return String.join(File.pathSeparator, entries);
    }

    private static String path(URL url) {
        try {
            return Path.of(url.toURI()).toString();
        } catch (URISyntaxException e) {
            throw new IllegalArgumentException("A class loader has the malformed URL " + url, e);
        }
    }
}
