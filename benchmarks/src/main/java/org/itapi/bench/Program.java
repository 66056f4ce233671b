package org.itapi.bench;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.itapi.tools.support.ChildJvm;
import org.itapi.tools.support.CommandFailure;

/** A running program, which ends when this JVM does. Start it from the main thread: its life is tied to its starter's. */
final class Program implements AutoCloseable {
    private static final Duration LIMIT = Duration.ofMinutes(2);
    private static final Pattern FIGURE = Pattern.compile("\"(\\w+)\":(-?[0-9.]+)");

    private final String name;
    private final Process process;
    private final Path output;

    Program(Map<String, String> environment, List<String> command) {
        name = Path.of(command.getFirst()).getFileName().toString();
        try {
            output = Files.createTempFile("itapi-bench", ".txt");
            process = builder(environment, command)
                    .redirectErrorStream(true)
                    .redirectOutput(output.toFile())
                    .start();
        } catch (IOException e) {
            throw new CommandFailure("Cannot start " + name + ": " + e.getMessage(), e);
        }
    }

    static ProcessBuilder builder(Map<String, String> environment, List<String> command) {
        var builder = new ProcessBuilder(join(List.of("setpriv", "--pdeathsig", "KILL"), command));
        builder.environment().putAll(environment);
        return builder;
    }

    /** Runs a program to its end, and returns all that it printed. */
    static String run(Map<String, String> environment, List<String> command) {
        try (var program = new Program(environment, command)) {
            return program.finish(LIMIT);
        }
    }

    /** Starts a server, waits until it listens on a TCP port, and returns what its client printed. */
    static String runPair(Map<String, String> environment, int port, List<String> server, List<String> client) {
        try (var listener = new Program(environment, server)) {
            listener.awaitPort(port);
            String printed = run(environment, client);
            listener.finish(LIMIT);
            return printed;
        }
    }

    /** Returns the command line that runs one of our classes, with this JVM's flags and some more. */
    static List<String> java(List<String> flags, Class<?> main, Object... arguments) {
        var command = new ArrayList<>(ChildJvm.command(main, words(arguments)));
        command.addAll(1, flags);
        return command;
    }

    static List<String> words(Object... words) {
        return Stream.of(words).map(String::valueOf).toList();
    }

    static List<String> join(List<String> first, List<String> second) {
        return Stream.concat(first.stream(), second.stream()).toList();
    }

    /** Returns the numbers of each line that is a flat JSON object. */
    static List<Map<String, Double>> figures(String output) {
        List<Map<String, Double>> samples = output.lines()
                .filter(line -> line.startsWith("{"))
                .map(line -> FIGURE.matcher(line)
                        .results()
                        .collect(Collectors.toMap(pair -> pair.group(1), pair -> Double.valueOf(pair.group(2)))))
                .toList();
        if (samples.isEmpty()) {
            throw new CommandFailure(gist(output));
        }
        return samples;
    }

    /** Finds a program on the PATH, or skips the probe. */
    static Path require(String program, String remedy) {
        return Stream.of(System.getenv().getOrDefault("PATH", "").split(File.pathSeparator))
                .map(folder -> Path.of(folder, program))
                .filter(Files::isExecutable)
                .findFirst()
                .orElseThrow(() -> new Skipped(program + " is not on the PATH; " + remedy));
    }

    static int freePort() {
        try (var socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            return socket.getLocalPort();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Returns the lines of an output that are most likely to say what went wrong. */
    static String gist(String output) {
        List<String> lines = output.lines()
                .filter(line -> !line.isBlank() && !line.startsWith("\t"))
                .toList();
        return String.join(" ", lines.subList(Math.max(0, lines.size() - 3), lines.size()));
    }

    long pid() {
        return process.pid();
    }

    String finish(Duration limit) {
        try {
            if (!process.waitFor(limit)) {
                throw new CommandFailure("%s did not finish in %d s.".formatted(name, limit.toSeconds()));
            }
            String printed = Files.readString(output, StandardCharsets.ISO_8859_1);
            if (process.exitValue() != 0) {
                throw new CommandFailure(
                        "%s ended with status %d: %s".formatted(name, process.exitValue(), gist(printed)));
            }
            return printed;
        } catch (IOException | InterruptedException e) {
            throw new CommandFailure("Cannot wait for " + name + ": " + e, e);
        }
    }

    /** Reads the kernel's tables, because these servers would take a trial connection for their one client. */
    void awaitPort(int port) {
        Pattern listening = Pattern.compile(":%04X 0+:0000 0A ".formatted(port));
        long start = System.nanoTime();
        while (Stream.of("tcp", "tcp6")
                .map(table -> Path.of("/proc", Long.toString(process.pid()), "net", table))
                .noneMatch(table -> has(table, listening))) {
            if (!process.isAlive() || System.nanoTime() - start > LIMIT.toNanos()) {
                throw new CommandFailure(name + " did not listen: " + gist(finish(Duration.ZERO)));
            }
            LockSupport.parkNanos(Duration.ofMillis(5).toNanos());
        }
    }

    /** Stops at the first match: listeners come first, and thousands of closing connections may follow. */
    private static boolean has(Path table, Pattern row) {
        try (Stream<String> rows = Files.lines(table)) {
            return rows.skip(1).takeWhile(line -> line.contains(":0000 0A ")).anyMatch(row.asPredicate());
        } catch (IOException _) {
            return false;
        }
    }

    @Override
    public void close() {
        process.destroyForcibly();
        output.toFile().delete();
    }
}
