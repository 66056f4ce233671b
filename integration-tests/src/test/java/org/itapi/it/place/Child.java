package org.itapi.it.place;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.spi.ToolProvider;
import java.util.stream.Stream;

/** A program in a JVM of its own that starts cheaply, runs under any user, and can be killed. */
final class Child implements AutoCloseable {
    static final Duration PATIENCE = Duration.ofSeconds(90);
    static final InetAddress HOST = InetAddress.ofLiteral("127.0.0.1");

    /** A class from each part that the programs need. */
    private static final List<String> PARTS = List.of(
            "org.itapi.InterfaceAdapter",
            "org.itapi.cm.EndpointMachine",
            "org.itapi.kit.SoftDevice",
            "org.itapi.shm.ShmProvider",
            "org.itapi.iwarp.IwarpProvider",
            "org.itapi.roce.RoceProvider",
            "org.itapi.examples.LogReplica",
            "com.lmax.disruptor.RingBuffer",
            Child.class.getName());

    private static final String END = "(the output ended)";

    /** Copies of the programs as jars: another user can read those, and class-data sharing takes no folders. */
    record Programs(String classPath) {
        static Programs in(Path folder) throws Exception {
            Files.setPosixFilePermissions(folder, PosixFilePermissions.fromString("rwxr-xr-x"));
            var jars = new ArrayList<String>();
            for (String part : PARTS) {
                Class<?> type = Class.forName(part, false, Child.class.getClassLoader());
                Path source = Path.of(
                        type.getProtectionDomain().getCodeSource().getLocation().toURI());
                Path jar = folder.resolve(part + ".jar");
                if (Files.isDirectory(source)) {
                    String what = type == Child.class ? type.getPackageName().replace('.', '/') : ".";
                    ToolProvider tool = ToolProvider.findFirst("jar").orElseThrow();
                    assertEquals(
                            0, tool.run(System.out, System.err, "c0f", jar.toString(), "-C", source.toString(), what));
                } else {
                    Files.copy(source, jar);
                }
                Files.setPosixFilePermissions(jar, PosixFilePermissions.fromString("rw-r--r--"));
                jars.add(jar.toString());
            }
            return new Programs(String.join(File.pathSeparator, jars));
        }

        /** Returns the command; a JVM flag may be added at index 1. */
        ProcessBuilder java(Class<?> main, Object... arguments) {
            var command = new ArrayList<>(List.of(
                    Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                    "-XX:+UseSerialGC",
                    "-XX:-UsePerfData",
                    "-XX:TieredStopAtLevel=1",
                    "-Xlog:disable",
                    "--enable-native-access=ALL-UNNAMED",
                    "-cp",
                    classPath,
                    main.getName()));
            Stream.of(arguments).map(Object::toString).forEach(command::add);
            return new ProcessBuilder(command);
        }
    }

    private final Process process;
    private final BlockingQueue<String> lines = new LinkedBlockingQueue<>();

    Child(ProcessBuilder command) throws IOException {
        process = command.redirectErrorStream(true).start();
        Thread.ofPlatform().daemon().start(() -> {
            try {
                process.inputReader().lines().forEach(lines::add);
            } catch (UncheckedIOException e) {
                lines.add(e.toString());
            }
            lines.add(END);
        });
    }

    /** Waits for the next line that starts with a prefix, and returns the rest of it. */
    String await(String prefix) throws InterruptedException {
        var skipped = new ArrayList<String>();
        while (true) {
            String line = lines.poll(PATIENCE.toSeconds(), TimeUnit.SECONDS);
            assertTrue(line != null && !line.equals(END), () -> "No line starts with '" + prefix + "' in " + skipped);
            if (line.startsWith(prefix)) {
                return line.substring(prefix.length());
            }
            skipped.add(line);
        }
    }

    InetSocketAddress awaitAddress() throws InterruptedException {
        return new InetSocketAddress(HOST, Integer.parseInt(await("Listening on port ")));
    }

    /** Waits for a successful end, and returns the lines that nobody has taken. */
    List<String> finish() throws InterruptedException {
        assertTrue(process.waitFor(PATIENCE), "The program did not end");
        var rest = new ArrayList<String>();
        for (String line = lines.take(); !line.equals(END); line = lines.take()) {
            rest.add(line);
        }
        assertEquals(0, process.exitValue(), rest::toString);
        return rest;
    }

    /** Sends SIGTERM, and waits for the end. */
    void stop() throws InterruptedException {
        process.destroy();
        assertTrue(process.waitFor(PATIENCE), "The program did not end");
    }

    /** Sends SIGKILL, and waits for the end. */
    void kill() {
        process.destroyForcibly().onExit().join();
    }

    @Override
    public void close() {
        kill();
    }
}
