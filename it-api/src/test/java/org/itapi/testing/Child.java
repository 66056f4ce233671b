package org.itapi.testing;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.BufferedReader;
import java.io.IOException;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.invoke.MethodHandle;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;

/** A JVM that a test started, on the test's class path and with its chaos.* properties. Closing it kills it. */
public final class Child implements AutoCloseable {
    public static final int SIGCONT = 18;
    public static final int SIGSTOP = 19;

    /** Starts a line that a child writes for its parent. Its other lines are its log. */
    public static final String REPLY = "> ";

    private final Process process;
    private final BlockingQueue<String> replies = new LinkedBlockingQueue<>();
    private final Queue<String> log = new ConcurrentLinkedQueue<>();
    private final Thread reader;

    /** How many lines of the log {@link #awaitLine} has passed. */
    private int linesTaken;

    /** Starts a main class under a command such as prlimit, if one is given. */
    public Child(List<String> wrapper, List<String> flags, Class<?> main, Object... arguments) throws IOException {
        this(java(wrapper, flags, System.getProperty("java.class.path"), main, arguments));
    }

    public Child(ProcessBuilder command) throws IOException {
        process = command.redirectErrorStream(true).start();
        reader = Thread.ofPlatform().daemon().start(this::read);
    }

    /** Returns the command for a JVM that starts cheaply. */
    public static ProcessBuilder java(
            List<String> wrapper, List<String> flags, String classPath, Class<?> main, Object... arguments) {
        var command = new ArrayList<>(wrapper);
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(
                List.of("-Xmx32m", "-XX:+UseSerialGC", "-XX:-UsePerfData", "--enable-native-access=ALL-UNNAMED"));
        // The platform's MBean server takes as long to start as most children run.
        command.add("-Ditapi.jmx=false");
        command.addAll(flags);
        System.getProperties().stringPropertyNames().stream()
                .filter(name -> name.startsWith("chaos."))
                .forEach(name -> command.add("-D" + name + "=" + System.getProperty(name)));
        command.addAll(List.of("-cp", classPath, main.getName()));
        Stream.of(arguments).map(String::valueOf).forEach(command::add);
        return new ProcessBuilder(command);
    }

    /** Runs a main class to its end, prints its replies, and returns its log. A crash or a failed check fails the test. */
    public static String run(List<String> wrapper, List<String> flags, Class<?> main, Object... arguments)
            throws IOException, InterruptedException {
        try (var child = new Child(wrapper, flags, main, arguments)) {
            int status = child.process.waitFor();
            child.reader.join(Node.WAIT);
            child.replies.forEach(System.out::println);
            assertEquals(0, status, child::log);
            return child.log();
        }
    }

    /** Tells whether a command exists and may be used here. */
    public static boolean works(List<String> wrapper) throws InterruptedException {
        try {
            var command = Stream.concat(wrapper.stream(), Stream.of("true")).toList();
            return new ProcessBuilder(command).inheritIO().start().waitFor() == 0;
        } catch (IOException missing) {
            return false;
        }
    }

    /** Writes a line for the parent. */
    public static void reply(Object line) {
        System.out.println(REPLY + line);
    }

    public void tell(String line) throws IOException {
        process.outputWriter(StandardCharsets.UTF_8).append(line).append('\n').flush();
    }

    public boolean hasReplied() {
        assertTrue(!replies.isEmpty() || reader.isAlive(), () -> "The child died:\n" + log());
        return !replies.isEmpty();
    }

    public String awaitReply() {
        Deadline.await("the child's reply", this::hasReplied);
        return replies.remove();
    }

    /** Waits for the log's next line that starts with a prefix, and returns the rest of it. */
    public String awaitLine(String prefix) {
        while (true) {
            Deadline.await("a line that starts with '" + prefix + "'", () -> {
                assertTrue(reader.isAlive() || log.size() > linesTaken, () -> "The child died:\n" + log());
                return log.size() > linesTaken;
            });
            String line = List.copyOf(log).get(linesTaken++);
            if (line.startsWith(prefix)) {
                return line.substring(prefix.length());
            }
        }
    }

    /** Waits for a successful end, and returns the lines of the log that {@link #awaitLine} has not passed. */
    public List<String> finish() throws InterruptedException {
        assertTrue(process.waitFor(Node.WAIT) && reader.join(Node.WAIT), () -> "The child did not end:\n" + log());
        assertEquals(0, process.exitValue(), this::log);
        return log.stream().skip(linesTaken).toList();
    }

    /** Sends SIGTERM, and waits for the end. */
    public void stop() throws InterruptedException {
        process.destroy();
        assertTrue(process.waitFor(Node.WAIT), "The child did not end");
    }

    public long pid() {
        return process.pid();
    }

    public void signal(int signal) {
        assertTrue(process.isAlive(), this::log);
        signal(process.pid(), signal);
    }

    /** Stops the process that started this one for a while. */
    public static void pauseParent(Duration time) {
        long parent = ProcessHandle.current().parent().orElseThrow().pid();
        signal(parent, SIGSTOP);
        LockSupport.parkNanos(time.toNanos());
        signal(parent, SIGCONT);
    }

    @SuppressWarnings("restricted")
    private static void signal(long pid, int signal) {
        Linker linker = Linker.nativeLinker();
        MethodHandle kill = linker.downcallHandle(
                linker.defaultLookup().findOrThrow("kill"), FunctionDescriptor.of(JAVA_INT, JAVA_INT, JAVA_INT));
        try {
            assertEquals(0, (int) kill.invokeExact((int) pid, signal));
        } catch (Throwable e) {
            throw new LinkageError("Cannot send signal " + signal, e);
        }
    }

    public String log() {
        return String.join("\n", log);
    }

    /** Sends SIGKILL, to the child's own children too, and waits until it is dead. */
    @Override
    public void close() {
        List<ProcessHandle> descendants =
                process.isAlive() ? process.descendants().toList() : List.of();
        process.destroyForcibly().onExit().join();
        descendants.forEach(ProcessHandle::destroyForcibly);
    }

    private void read() {
        try (BufferedReader lines = process.inputReader(StandardCharsets.UTF_8)) {
            for (String line = lines.readLine(); line != null; line = lines.readLine()) {
                if (line.startsWith(REPLY)) {
                    replies.add(line.substring(REPLY.length()));
                } else {
                    log.add(line);
                }
            }
        } catch (IOException e) {
            log.add(e.toString());
        }
    }
}
