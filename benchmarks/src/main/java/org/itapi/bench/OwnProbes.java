package org.itapi.bench;

import java.io.BufferedReader;
import java.io.BufferedWriter;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.itapi.bench.disk.DiskLoad;
import org.itapi.bench.load.Echo;
import org.itapi.bench.load.NettyLoad;
import org.itapi.bench.load.SocketLoad;
import org.itapi.bench.own.Footprint;
import org.itapi.bench.own.VerbsLayer;
import org.itapi.bench.own.WarmClient;
import org.itapi.tools.Main;
import org.itapi.tools.support.CommandFailure;
import org.jspecify.annotations.Nullable;

/** The probes of the SDK itself. Asking twice for the same one gives the same object. */
final class OwnProbes implements AutoCloseable {
    private static final String SHORT = "0.2";

    private final Settings settings;
    private final @Nullable ReleasedTools released;
    private final Map<List<String>, Probe> probes = new HashMap<>();
    private final Map<String, Process> warmClients = new HashMap<>();
    private @Nullable Map<String, String> standIn;

    OwnProbes(Settings settings, @Nullable ReleasedTools released) {
        this.released = released;
        this.settings = settings;
    }

    /** Returns where scratch files go. */
    Path folder() {
        return settings.folder();
    }

    /** {@code itapi perf} as a user runs it, in two new JVMs each time. */
    Probe fresh(String adapter, String test, int size, String... options) {
        List<String> perf =
                Program.join(perf(adapter, test, size, options), Program.words("--seconds", settings.seconds()));
        return probe(perf, "itapi", () -> run(Map.of(), List.of(), Main.class, perf.toArray()));
    }

    /** As {@link #fresh}, but with the released tools if the run has those. */
    Probe released(String adapter, String test, int size, String... options) {
        if (released == null) {
            return fresh(adapter, test, size, options);
        }
        List<String> perf =
                Program.join(perf(adapter, test, size, options), Program.words("--seconds", settings.seconds()));
        List<String> command = released.inPlaceOfOurs(Program.java(List.of(), Main.class, perf.toArray()));
        return probe(
                Program.join(List.of(released.name()), perf),
                "itapi",
                () -> Program.figures(Program.run(Map.of(), command)));
    }

    /** Returns what the title of a {@link #released} row must add. */
    String releasedNote() {
        return released == null ? "" : ", tools of " + released.name();
    }

    /** {@code itapi perf write-bw} on {@code iwarp}, between two network namespaces. */
    Probe acrossEthernet(String name, String... options) {
        List<String> arguments = Program.join(
                Program.words(settings.seconds(), settings.clientCpu(), settings.serverCpu()), List.of(options));
        return probe(Program.join(List.of("ethernet"), arguments), name, () -> {
            Program.require("ip", "install iproute2");
            List<String> isolated = List.of("unshare", "--map-root-user", "--net");
            try {
                Program.run(Map.of(), Program.join(isolated, List.of("true")));
            } catch (CommandFailure e) {
                throw new Skipped("this host allows no user namespaces");
            }
            return Program.figures(Program.run(
                    Map.of(),
                    Program.join(isolated, Program.java(List.of(), TwoNamespaces.class, arguments.toArray()))));
        });
    }

    /** An echo server and its client, on an adapter or on {@code tcp}. */
    Probe echo(String transport, String mode, int connections) {
        return echo(transport, mode, connections, settings.serverCpu());
    }

    Probe echoOnOneCore(String transport) {
        return echo(transport, "block", 1, settings.clientCpu());
    }

    private Probe echo(String transport, String mode, int connections, int serverCpu) {
        List<String> arguments = Program.words(
                transport, settings.repeats(), mode, connections, settings.seconds(), settings.clientCpu(), serverCpu);
        return probe(
                Program.join(List.of("echo"), arguments),
                transport.equals("tcp") ? "JDK TCP" : "itapi",
                () -> run(Map.of(), Echo.FLAGS, Echo.class, arguments.toArray()));
    }

    /** One blocking program in two processes, on an adapter's sockets or on the JDK's {@code tcp} or {@code unix}. */
    Probe sockets(String transport, String test) {
        List<String> arguments = Program.words(
                transport, settings.repeats(), test, settings.seconds(), settings.clientCpu(), settings.serverCpu());
        return probe(
                Program.join(List.of("sockets"), arguments),
                Map.of("tcp", "JDK TCP", "unix", "JDK Unix-domain").getOrDefault(transport, "itapi"),
                () -> run(Map.of(), SocketLoad.FLAGS, SocketLoad.class, arguments.toArray()));
    }

    /** A disk's target and its initiator, each on a CPU of its own. */
    Probe disk(String adapter) {
        return workload(DiskLoad.class, List.of(), adapter, "" + settings.clientCpu(), "" + settings.serverCpu());
    }

    /** One Netty program in two processes, on an adapter's channels or on {@code epoll}. */
    Probe netty(String transport, String test) {
        List<String> arguments = Program.words(
                transport, settings.repeats(), test, settings.seconds(), settings.clientCpu(), settings.serverCpu());
        String ours = transport.endsWith(NettyLoad.ON_EPOLL) ? "itapi on epoll's loop" : "itapi";
        return probe(
                Program.join(List.of("netty"), arguments),
                transport.equals("epoll") ? "Netty epoll" : ours,
                () -> run(Map.of(), List.of(), NettyLoad.class, arguments.toArray()));
    }

    /** A workload in one JVM that has both CPUs. */
    Probe workload(Class<?> main, List<String> flags, String adapter, String... more) {
        List<String> arguments = Program.join(Program.words(adapter, settings.repeats()), List.of(more));
        List<String> command =
                Program.join(List.of("taskset", "-c", settings.cpus()), Program.java(flags, main, arguments.toArray()));
        return probe(
                Program.join(List.of(main.getSimpleName(), settings.cpus()), arguments),
                "itapi",
                () -> Program.figures(Program.run(Map.of(), command)));
    }

    /** {@code itapi perf} in a pair of JVMs that serves all variants of this test on this adapter. */
    Probe warm(String adapter, String test, int size, String... options) {
        return inWarmPair(adapter + " " + test, List.of(adapter), perf(adapter, test, size, options));
    }

    /** The send latency in a pair of JVMs that use all three providers. */
    Probe mixed(String adapter) {
        return inWarmPair("mixed", List.of(WarmClient.NOTHING, "shm", "iwarp"), perf(adapter, "send-lat", 8));
    }

    Probe footprint(String adapter, boolean later) {
        return probe(
                Program.words("footprint", adapter, later),
                "itapi",
                () -> run(
                        Map.of(),
                        Footprint.FLAGS,
                        Footprint.class,
                        adapter,
                        settings.clientCpu(),
                        settings.serverCpu(),
                        later));
    }

    Probe jmh(String benchmark, String name) {
        return probe(
                List.of("jmh", benchmark),
                name,
                () -> run(standIn(), List.of(), VerbsLayer.class, benchmark, settings.clientCpu()));
    }

    private List<String> perf(String adapter, String test, int size, String... options) {
        return Program.join(
                Program.words("perf", test, "--adapter", adapter, "--size", size, "--cpus", settings.cpus(), "--json"),
                List.of(options));
    }

    private Probe probe(List<String> key, String name, Supplier<List<Map<String, Double>>> run) {
        return probes.computeIfAbsent(key, _ -> settings.journal().probe(key, name, run));
    }

    private static List<Map<String, Double>> run(
            Map<String, String> environment, List<String> flags, Class<?> main, Object... arguments) {
        return Program.figures(Program.run(environment, Program.java(flags, main, arguments)));
    }

    private Probe inWarmPair(String pair, List<String> adapters, List<String> perf) {
        var compiled = new AtomicBoolean();
        return probe(Program.join(List.of(pair), perf), "itapi", () -> {
            boolean isNew = !warmClients.containsKey(pair);
            Process client = warmClients.computeIfAbsent(pair, _ -> startWarmClient(adapters));
            // Each adapter has its turn first, so that even the first sample sees them all.
            for (String adapter :
                    isNew && adapters.size() > 1 ? adapters.subList(1, adapters.size()) : List.<String>of()) {
                ask(client, Program.join(perf(adapter, "send-lat", 8), List.of("--seconds", SHORT)));
            }
            String warmUp = compiled.getAndSet(true) ? SHORT : "5";
            return ask(client, Program.join(perf, List.of("--seconds", SHORT, "--warmup", warmUp)));
        });
    }

    private Process startWarmClient(List<String> adapters) {
        Object[] arguments =
                Program.join(Program.words(settings.serverCpu()), adapters).toArray();
        try {
            return Program.builder(
                            adapters.contains(WarmClient.NOTHING) ? standIn() : Map.of(),
                            Program.java(List.of(), WarmClient.class, arguments))
                    .redirectError(ProcessBuilder.Redirect.INHERIT)
                    .start();
        } catch (IOException e) {
            throw new CommandFailure("Cannot start a JVM: " + e.getMessage(), e);
        }
    }

    private static List<Map<String, Double>> ask(Process client, List<String> command) {
        BufferedWriter input = client.outputWriter(StandardCharsets.UTF_8);
        BufferedReader output = client.inputReader(StandardCharsets.UTF_8);
        try {
            input.write(String.join(" ", command) + "\n");
            input.flush();
            return Program.figures(
                    Objects.requireNonNullElse(output.readLine(), "The JVM ended; see its message above."));
        } catch (IOException e) {
            throw new CommandFailure("The JVM ended; see its message above.", e);
        }
    }

    /** Builds the verbs libraries that do nothing, and returns the environment in which a JVM finds them. */
    private Map<String, String> standIn() {
        if (standIn != null) {
            return standIn;
        }
        String remedy = "install gcc, libibverbs-dev and librdmacm-dev";
        Path gcc = Program.require("gcc", remedy);
        if (!Files.exists(Path.of("/usr/include/rdma/rdma_cma.h"))) {
            throw new Skipped("rdma_cma.h is missing; " + remedy);
        }
        Path folder = settings.folder().resolve("nothing").toAbsolutePath();
        Path source = folder.resolve("nothing.c");
        Path verbs = folder.resolve("libibverbs.so.1");
        Path cm = folder.resolve("librdmacm.so.1");
        try (InputStream text = Objects.requireNonNull(OwnProbes.class.getResourceAsStream("nothing.c"))) {
            Files.createDirectories(folder);
            Files.write(source, text.readAllBytes());
            Program.run(Map.of(), Program.words(gcc, "-O2", "-shared", "-fPIC", "-o", verbs, source));
            Files.deleteIfExists(cm);
            Files.createSymbolicLink(cm, verbs);
        } catch (IOException e) {
            throw new CommandFailure("Cannot write to " + folder + ": " + e, e);
        }
        standIn = Map.of("LD_LIBRARY_PATH", folder.toString());
        return standIn;
    }

    @Override
    public void close() {
        warmClients.values().forEach(Process::destroy);
    }
}
