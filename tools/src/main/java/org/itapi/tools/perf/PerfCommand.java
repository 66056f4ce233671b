package org.itapi.tools.perf;

import java.io.PrintWriter;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.itapi.Capability;
import org.itapi.InterfaceAdapter;
import org.itapi.ItException;
import org.itapi.tools.support.AdapterFlags;
import org.itapi.tools.support.Addresses;
import org.itapi.tools.support.Affinity;
import org.itapi.tools.support.ChildJvm;
import org.itapi.tools.support.CommandFailure;
import org.itapi.tools.support.Json;
import org.itapi.tools.support.Text;
import org.itapi.tools.support.Usage;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;
import picocli.CommandLine.TypeConversionException;

/** {@code itapi perf}. */
@Command(
        name = "perf",
        header = "Measure latency or bandwidth between two processes.",
        description = {
            "It starts its own second process, unless --server and --connect span two hosts. It warms up until the"
                    + " JIT compilers rest, and checks the payload on both sides outside the timed part.",
            "Latency is half a round trip for send and write, and a whole one for read and atomic. Every round trip"
                    + " is a sample, with one clock reading each. Bandwidth counts what the peer has confirmed."
        },
        sortOptions = false,
        sortSynopsis = false)
@SuppressWarnings("NullAway.Init")
public final class PerfCommand implements Runnable {
    private static final int DAY = 86_400;

    @Spec
    CommandSpec command;

    @Parameters(
            arity = "0..1",
            paramLabel = "TEST",
            converter = WorkloadName.class,
            description = "send-lat, send-bw, write-lat, write-bw, read-lat, read-bw or atomic-lat.")
    @Nullable
    Workload workload;

    @Option(
            names = "--size",
            paramLabel = "BYTES",
            converter = Size.class,
            description = "Bytes in an operation, up to 1G; K, M and G are powers of 1024. The default is 8, or 1M for"
                    + " a -bw test.")
    @Nullable
    Integer size;

    @Option(names = "--seconds", paramLabel = "S", description = "How long to measure. The default is 2.")
    double seconds = 2;

    @Option(
            names = "--warmup",
            paramLabel = "S",
            description = "The longest that the warm-up may take. The default is 5.")
    double warmUp = 5;

    @Option(
            names = "--cpus",
            paramLabel = "A,B",
            description = "Pin the client's process to CPU A and the server's to CPU B. One number serves for both.")
    @Nullable
    String cpus;

    @Option(
            names = "--batch",
            paramLabel = "N",
            description = "Posts of a -bw test that go out together and share one completion, up to 256; 1 turns"
                    + " coalescing off. The default is 64, or as many as make 4 MiB.")
    @Nullable
    Integer batch;

    @Option(names = "--registered", description = "Register the tool's own memory instead of allocating from the zone.")
    boolean registered;

    @Option(
            names = "--exclusive",
            description =
                    "Each side's thread owns its dispatcher, receives are replaced in bulk, and a batch is one reused list.")
    boolean exclusive;

    @Option(
            names = "--wait",
            paramLabel = "HOW",
            description = "poll (the default), block (wait on a platform thread) or virtual (wait on a virtual one).")
    Plan.Waiting waiting = Plan.Waiting.POLL;

    @Option(
            names = "--idle",
            paramLabel = "N",
            description = "Connect N more endpoints to the same dispatcher, unused.")
    int idle;

    @Option(names = "--json", description = "Print one JSON object.")
    boolean json;

    @Option(names = "--server", description = "Only serve. The client chooses the test, the size and all of the above.")
    boolean server;

    @Option(names = "-a", paramLabel = "ADDR", description = "The address to listen on. The default is loopback.")
    @Nullable
    String host;

    @Option(
            names = "-p",
            paramLabel = "PORT",
            description = "Server: the port; 0 picks a free one. The default is 7175.")
    int port = 7175;

    @Option(names = "-P", description = "Server: serve one client after another, and outlive their errors.")
    boolean persistent;

    @Option(names = "--connect", paramLabel = "HOST:PORT", description = "Measure against a running server.")
    @Nullable
    String connect;

    @Option(names = SecondProcess.OPTION, hidden = true)
    boolean secondProcess;

    @Mixin
    AdapterFlags adapterFlags;

    @Override
    public void run() {
        Usage.require(command, !server || connect == null, "Give --server or --connect, not both.");
        Usage.require(
                command,
                connect == null || Addresses.isHostAndPort(connect),
                "--connect takes HOST:PORT, such as 127.0.0.1:7175 or [::1]:7175, but not '%s'.".formatted(connect));
        Usage.between(command, "-p", port, 0, 0xFFFF);
        Usage.require(command, seconds > 0 && seconds <= DAY, "--seconds must be above 0 and at most " + DAY + ".");
        Usage.require(command, warmUp >= 0 && warmUp <= DAY, "--warmup must be from 0 to " + DAY + ".");
        List<Integer> pins = pins();
        if (server || secondProcess) {
            serve(pins);
            return;
        }
        Result result = measure(plan(pins), pins);
        PrintWriter out = command.commandLine().getOut();
        if (json) {
            out.println(Json.of(result.fields()));
        } else {
            out.println("%s on %s, %s: %s"
                    .formatted(
                            workload, result.adapter(), Text.bytes(result.plan().size()), result.headline()));
            out.println(result.details());
        }
    }

    private List<Integer> pins() {
        if (cpus == null) {
            return List.of();
        }
        Usage.require(
                command,
                cpus.matches("[0-9]{1,4}(,[0-9]{1,4})?"),
                "--cpus takes one or two CPU numbers, such as 0,1, but not '%s'.".formatted(cpus));
        List<Integer> pins = Stream.of(cpus.split(",")).map(Integer::valueOf).toList();
        pins.forEach(cpu -> Usage.between(command, "A CPU in --cpus", cpu, 0, Affinity.CPUS - 1));
        // The other number may be for another host.
        List<Integer> here =
                connect != null ? List.of(pins.getFirst()) : server || secondProcess ? List.of(pins.getLast()) : pins;
        here.forEach(cpu -> Usage.require(command, Affinity.allows(cpu), Affinity.refusal(cpu)));
        return pins;
    }

    private Plan plan(List<Integer> pins) {
        if (workload == null) {
            throw new ParameterException(
                    command.commandLine(), "Name a test: one of " + List.of(Workload.values()) + ".");
        }
        int bytes = size != null ? size : workload.isBandwidth() ? 1 << 20 : Long.BYTES;
        var plan = new Plan(
                workload,
                bytes,
                batch != null ? batch : Plan.defaultBatch(bytes),
                waiting,
                registered,
                idle,
                placement(pins),
                exclusive);
        plan.fault().ifPresent(fault -> Usage.require(command, false, fault));
        return plan;
    }

    private Plan.Placement placement(List<Integer> pins) {
        if (pins.isEmpty()) {
            return connect == null ? Plan.Placement.unpinned() : Plan.Placement.FREE;
        }
        return connect == null && pins.getFirst().equals(pins.getLast())
                ? Plan.Placement.SHARED
                : Plan.Placement.PINNED;
    }

    private Result measure(Plan plan, List<Integer> pins) {
        try (var adapter = adapterFlags.open()) {
            Usage.require(
                    command,
                    plan.workload() != Workload.ATOMIC_LAT || adapter.info().has(Capability.ATOMICS),
                    "Adapter %s has no atomics. Choose another test.".formatted(adapter.name()));
            if (connect != null) {
                return measure(adapter, Addresses.parse(connect), plan, pins);
            }
            var options = new ArrayList<>(adapterFlags.peerArguments());
            if (cpus != null) {
                options.add("--cpus=" + cpus);
            }
            if (host != null) {
                // Tried here, where a refusal can still be told as wrong usage.
                var address = new InetSocketAddress(Addresses.resolve(host), 0);
                try (var requests = adapter.createRequestDispatcher(1)) {
                    Usage.check(command, () -> adapter.listen(address, requests))
                            .close();
                }
                options.add("-a=" + host);
            }
            try (var second = new SecondProcess(options)) {
                return measure(adapter, second.awaitAddress(), plan, pins);
            }
        }
    }

    private Result measure(InterfaceAdapter adapter, InetSocketAddress address, Plan plan, List<Integer> pins) {
        if (!pins.isEmpty()) {
            Affinity.pin(pins.getFirst());
        }
        return PerfClient.measure(adapter, address, plan, duration(warmUp), duration(seconds));
    }

    private void serve(List<Integer> pins) {
        if (secondProcess) {
            ChildJvm.exitWithParent();
        }
        PrintWriter err = command.commandLine().getErr();
        try (var adapter = adapterFlags.open()) {
            InetAddress local =
                    secondProcess && host == null ? Addresses.local(adapter.info()) : Addresses.resolve(host);
            var listener = Usage.check(
                    command, () -> new PerfServer(adapter, new InetSocketAddress(local, secondProcess ? 0 : port)));
            if (!pins.isEmpty()) {
                Affinity.pin(pins.getLast());
            }
            String address = Addresses.format(listener.address());
            if (secondProcess) {
                ChildJvm.announce(address);
            } else {
                err.println("Listening on " + address + (host == null ? " (give -a ADDR to serve other hosts)" : ""));
            }
            while (persistent || secondProcess) {
                try {
                    listener.serveOne();
                } catch (CommandFailure | ItException e) {
                    if (!listener.isOpen() || Thread.currentThread().isInterrupted()) {
                        throw e;
                    }
                    err.println("itapi perf: server: " + CommandFailure.describe(e));
                }
            }
            Plan served = listener.serveOne();
            if (json) {
                command.commandLine().getOut().println(Json.of(Map.of("served", served.workload())));
            }
        }
    }

    private static Duration duration(double seconds) {
        return Duration.ofNanos((long) (seconds * 1e9));
    }

    static final class WorkloadName implements ITypeConverter<Workload> {
        @Override
        public Workload convert(String name) {
            return Stream.of(Workload.values())
                    .filter(workload -> workload.toString().equals(name))
                    .findAny()
                    .orElseThrow(() -> new TypeConversionException(
                            "there is no test '%s'. Use one of %s.".formatted(name, List.of(Workload.values()))));
        }
    }

    static final class Size implements ITypeConverter<Integer> {
        @Override
        public Integer convert(String text) {
            long size = Text.parseBytes(text);
            if (size >= 1 && size <= Plan.MOST_SIZE) {
                return (int) size;
            }
            throw new TypeConversionException("'%s' is not a size from 1 to 1G, such as 8, 64K or 1M.".formatted(text));
        }
    }
}
