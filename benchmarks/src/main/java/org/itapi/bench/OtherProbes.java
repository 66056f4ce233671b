package org.itapi.bench;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.itapi.bench.rivals.MemoryCopy;
import org.itapi.bench.rivals.Rival;
import org.itapi.bench.rivals.TlsSocketStream;
import org.itapi.tools.support.CommandFailure;

/** The probes of other software, and of the bare limits. Asking twice for the same one gives the same object. */
final class OtherProbes {
    private static final String LOOPBACK = "127.0.0.1";
    private static final String CONDA_VERSION = "1.22";

    /** UCX's settings, by the adapter that they compete with. */
    private static final Map<String, List<Variant>> UCX_SETTINGS = Map.of(
            "shm",
            List.of(
                    new Variant("posix", Map.of("UCX_TLS", "posix,self")),
                    new Variant("sm", Map.of("UCX_TLS", "sm,self"))),
            "iwarp",
            List.of(
                    new Variant("tcp", Map.of("UCX_TLS", "tcp,self", "UCX_NET_DEVICES", "lo")),
                    new Variant(
                            "tcp, 256k segments",
                            Map.of(
                                    "UCX_TLS", "tcp,self",
                                    "UCX_NET_DEVICES", "lo",
                                    "UCX_TCP_TX_SEG_SIZE", "256k",
                                    "UCX_TCP_RX_SEG_SIZE", "256k"))));

    private record Variant(String name, Map<String, String> environment) {}

    private final Settings settings;
    private final Map<List<Object>, Probe> probes = new HashMap<>();

    OtherProbes(Settings settings) {
        this.settings = settings;
    }

    /** Returns {@code ucx_perftest} in each version and with each setting. */
    List<Probe> ucx(String adapter, String test, int size) {
        var all = new ArrayList<Probe>();
        for (Variant variant : Objects.requireNonNull(UCX_SETTINGS.get(adapter))) {
            all.add(ucx(
                    "UCX (system)", () -> Program.require("ucx_perftest", "install ucx-utils"), variant, test, size));
            all.add(ucx("UCX " + CONDA_VERSION, () -> condaUcx().resolve("bin/ucx_perftest"), variant, test, size));
        }
        return all;
    }

    private Probe ucx(String version, Supplier<Path> program, Variant variant, String test, int size) {
        // It has no time limit, so each run's rate says how many iterations make the next one as long as ours.
        int most = variant.name.startsWith("tcp") ? 10_000 : 200_000;
        var iterations = new AtomicLong(Math.min((256 << 20) / size, most));
        return probe(version + ", " + variant.name, List.of(test, size), () -> {
            Map<String, Double> figures = runUcx(program.get(), variant, test, size, iterations.get());
            double perSecond = Objects.requireNonNull(figures.get(Metric.RATE.field)) / (test.endsWith("_lat") ? 2 : 1);
            iterations.set(Math.max(64, (long) (perSecond * settings.seconds())));
            return figures;
        });
    }

    private Map<String, Double> runUcx(Path program, Variant variant, String test, int size, long iterations) {
        int port = Program.freePort();
        List<String> client = Program.words(
                program,
                LOOPBACK,
                "-p",
                port,
                "-c",
                settings.clientCpu(),
                "-t",
                test,
                "-s",
                size,
                "-n",
                iterations,
                "-w",
                iterations / 8,
                "-f",
                "-v");
        String output = Program.runPair(
                variant.environment,
                port,
                Program.words(program, "-p", port, "-c", settings.serverCpu()),
                // A large Read is a bandwidth test, so it gets as many in flight as UCX gives its others.
                test.equals("ucp_get") && size > Long.BYTES ? Program.join(client, List.of("-O", "32")) : client);
        return parseUcx(output);
    }

    static String systemUcxVersion() {
        try {
            String output =
                    Program.run(Map.of(), Program.words(Program.require("ucx_info", "install ucx-utils"), "-v"));
            return find(output, "\\d+\\.\\d+\\.\\d+").group();
        } catch (Skipped | CommandFailure _) {
            return "missing";
        }
    }

    /** Reads {@code iterations,50.0_percentile_lat,avg_lat,overall_lat,avg_bw,overall_bw,avg_mr,overall_mr}. */
    static Map<String, Double> parseUcx(String output) {
        Matcher row = find(output, "(?m)^ *\\d+,([0-9.]+),[^,]+,[^,]+,[^,]+,([0-9.]+),[^,]+,([0-9.]+)$");
        return Map.of(
                Metric.P50.field, Double.valueOf(row.group(1)),
                Metric.BANDWIDTH.field, Double.valueOf(row.group(2)),
                Metric.RATE.field, Double.valueOf(row.group(3)));
    }

    /** Returns {@code fi_pingpong}, which gives a mean and no median. */
    Probe libfabric(String provider) {
        return probe("libfabric " + provider + " (mean)", List.of(), () -> {
            Path program = Program.require("fi_pingpong", "install libfabric-bin");
            boolean shm = provider.equals("shm");
            int port = Program.freePort();
            List<String> common = Program.words(
                    program, "-p", provider, "-e", shm ? "rdm" : "msg", "-S", 8, "-I", shm ? 200_000 : 20_000);
            String output = Program.runPair(
                    Map.of("FI_TCP_IFACE", "lo"),
                    port,
                    pinned(settings.serverCpu(), Program.join(common, Program.words("-B", port))),
                    pinned(settings.clientCpu(), Program.join(common, Program.words("-P", port, LOOPBACK))));
            return Map.of(
                    Metric.P50.field,
                    Double.valueOf(
                            find(output, "(?m)^8 .* ([0-9.]+) +[0-9.]+ *$").group(1)));
        });
    }

    Probe iperf() {
        return probe("iperf3", List.of(), () -> {
            Path program = Program.require("iperf3", "install iperf3");
            int port = Program.freePort();
            String output = Program.runPair(
                    Map.of(),
                    port,
                    pinned(settings.serverCpu(), Program.words(program, "-s", "-1", "-B", LOOPBACK, "-p", port)),
                    pinned(
                            settings.clientCpu(),
                            Program.words(program, "-c", LOOPBACK, "-p", port, "-l", "1M", "-n", "2G", "-f", "M")));
            return Map.of(
                    Metric.BANDWIDTH.field,
                    Double.valueOf(
                            find(output, "([0-9.]+) MBytes/sec +receiver").group(1)));
        });
    }

    Probe jucx(String adapter, String test) {
        Variant variant = Objects.requireNonNull(UCX_SETTINGS.get(adapter)).getFirst();
        return probe("JUCX, " + variant.name, List.of(test), () -> {
            var environment = new HashMap<>(variant.environment);
            environment.put("LD_LIBRARY_PATH", condaUcx().resolve("lib").toString());
            // The JVM needs its own signal handlers.
            environment.put("UCX_ERROR_SIGNALS", "");
            return rival(environment, List.of(), "jucx", test);
        });
    }

    Probe aeron(String test) {
        List<String> flags = List.of(
                "--add-opens=java.base/jdk.internal.misc=ALL-UNNAMED",
                "--add-opens=java.base/java.util.zip=ALL-UNNAMED",
                "-Dagrona.disable.bounds.checks=true");
        return probe("Aeron IPC", List.of(test), () -> rival(Map.of(), flags, "aeron", test));
    }

    Probe bare(String kind) {
        return probe("bare " + kind.replace('-', ' '), List.of(), () -> rival(Map.of(), List.of(), kind, "latency"));
    }

    /** The JDK's {@code SSLSocket}, with the PEM files of a folder. */
    Probe tlsSocket(Path folder) {
        return probe(
                "JDK SSLSocket",
                List.of(),
                () -> java(
                        Map.of(),
                        Program.java(
                                List.of(),
                                TlsSocketStream.class,
                                folder,
                                settings.seconds(),
                                settings.clientCpu(),
                                settings.serverCpu())));
    }

    /** Returns a bare UDP socket with datagrams of a size, of which {@code payload} bytes count as moved. */
    Probe udp(String test, int size, int payload) {
        return probe("bare UDP socket", List.of(test, size), () -> {
            var figures = new HashMap<>(rival(Map.of(), List.of(), "udp-" + size, test));
            Double rate = figures.get(Metric.RATE.field);
            if (rate != null) {
                figures.put(Metric.BANDWIDTH.field, rate * payload / (1 << 20));
            }
            return figures;
        });
    }

    Probe copy() {
        return probe(
                "memory copy",
                List.of(),
                () -> java(
                        Map.of(), Program.java(List.of(), MemoryCopy.class, settings.seconds(), settings.clientCpu())));
    }

    private Map<String, Double> rival(Map<String, String> environment, List<String> flags, String kind, String test) {
        return java(
                environment,
                Program.java(
                        flags,
                        Rival.class,
                        kind,
                        test,
                        settings.seconds(),
                        settings.clientCpu(),
                        settings.serverCpu()));
    }

    private static Map<String, Double> java(Map<String, String> environment, List<String> command) {
        return Program.figures(Program.run(environment, command)).getFirst();
    }

    private Probe probe(String name, List<Object> arguments, Supplier<Map<String, Double>> run) {
        return probes.computeIfAbsent(
                List.of(name, arguments), key -> settings.journal().probe(key, name, () -> List.of(run.get())));
    }

    /** Returns the folder of conda-forge's UCX, which is installed into the user's cache the first time. */
    private static Path condaUcx() {
        String cache = System.getenv().getOrDefault("XDG_CACHE_HOME", System.getProperty("user.home") + "/.cache");
        Path prefix = Path.of(cache, "itapi", "ucx-" + CONDA_VERSION);
        if (!Files.isExecutable(prefix.resolve("bin/ucx_perftest"))) {
            Path micromamba = Program.require("micromamba", "it installs conda-forge's UCX " + CONDA_VERSION);
            System.err.println("Installing UCX " + CONDA_VERSION + " from conda-forge into " + prefix);
            List<String> install = Program.words(
                    micromamba,
                    "create",
                    "-y",
                    "-q",
                    "-p",
                    prefix,
                    "--override-channels",
                    "-c",
                    "conda-forge",
                    "ucx=" + CONDA_VERSION);
            try (var program = new Program(Map.of(), install)) {
                program.finish(Duration.ofMinutes(10));
            }
        }
        return prefix;
    }

    private static List<String> pinned(int cpu, List<String> command) {
        return Program.join(Program.words("taskset", "-c", cpu), command);
    }

    private static Matcher find(String output, String pattern) {
        Matcher found = Pattern.compile(pattern).matcher(output);
        if (!found.find()) {
            throw new CommandFailure("Its output has no result: " + Program.gist(output));
        }
        return found;
    }
}
