package org.itapi.tools.support;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.lang.management.ManagementFactory;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/**
 * A second JVM with this one's flags and class path. It never outlives this one: it calls {@link #exitWithParent()},
 * and the pipe to its standard input closes however this process ends.
 */
public final class ChildJvm implements AutoCloseable {
    /** Sets the child's announcements apart from what its JVM may print. */
    private static final String PREFIX = "child: ";

    private final Process process;
    private final BufferedReader output;

    private ChildJvm(Process process) {
        this.process = process;
        this.output = process.inputReader(StandardCharsets.UTF_8);
    }

    /** Returns the command line that runs a class in a JVM like this one. */
    public static List<String> command(Class<?> main, List<String> arguments) {
        var command = new ArrayList<String>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        ManagementFactory.getRuntimeMXBean().getInputArguments().stream()
                .filter(flag -> !flag.startsWith("-Djdk.module.main") && !flag.startsWith("-agentlib:jdwp"))
                .forEach(command::add);
        command.addAll(
                main.getModule().isNamed()
                        ? List.of("-m", main.getModule().getName() + "/" + main.getName())
                        : List.of("-cp", System.getProperty("java.class.path"), main.getName()));
        command.addAll(arguments);
        return command;
    }

    public static ChildJvm start(Class<?> main, List<String> arguments) {
        try {
            return new ChildJvm(new ProcessBuilder(command(main, arguments))
                    .redirectError(ProcessBuilder.Redirect.INHERIT)
                    .start());
        } catch (IOException e) {
            throw new CommandFailure("Cannot start the second process: " + e.getMessage(), e);
        }
    }

    /** In the child: ends this process once the parent has closed its handle, or has died. */
    public static void exitWithParent() {
        Thread.ofPlatform().daemon().name("parent-watch").start(() -> {
            try {
                System.in.transferTo(OutputStream.nullOutputStream());
            } catch (IOException _) {
                // A broken pipe means the same as its end.
            }
            System.exit(0);
        });
    }

    /** In the child: gives a line to the parent's {@link #awaitAnnouncement()}. */
    public static void announce(String line) {
        System.out.println(PREFIX + line);
    }

    /** Waits for the child's next announcement, and passes its other output on to standard error. */
    public String awaitAnnouncement() {
        try {
            for (String line = output.readLine(); line != null; line = output.readLine()) {
                if (line.startsWith(PREFIX)) {
                    return line.substring(PREFIX.length());
                }
                System.err.println(line);
            }
        } catch (IOException e) {
            throw new CommandFailure("Cannot read from the second process: " + e.getMessage(), e);
        }
        throw new CommandFailure("The second process ended early. Its own message, if any, is above.");
    }

    /** From now on passes all of the child's output on to standard error, so that a full pipe never stops it. */
    public void forwardOutput() {
        Thread.ofPlatform().daemon().name("child-output").start(() -> {
            try {
                output.lines().forEach(System.err::println);
            } catch (UncheckedIOException _) {
                // The child was ended.
            }
        });
    }

    @Override
    public void close() {
        try {
            process.getOutputStream().close();
            process.waitFor(Duration.ofSeconds(10));
        } catch (IOException _) {
            // It has gone already.
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
        } finally {
            process.destroyForcibly();
        }
    }
}
