package org.itapi.tools.perf;

import java.io.PrintWriter;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import org.itapi.InterfaceAdapter;
import org.itapi.runtime.settings.Settings;
import org.itapi.tools.support.Addresses;
import org.itapi.tools.support.Text;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** {@code itapi demo}. */
@Command(
        name = "demo",
        header = "Send, write and read between two processes, and show the speed.",
        description =
                "It starts a second process, connects to it, and checks the data on both sides. The runs are short"
                        + " and not pinned; itapi perf gives steadier figures.")
@SuppressWarnings("NullAway.Init")
public final class DemoCommand implements Runnable {
    private static final Duration TIME = Duration.ofMillis(200);

    private record Step(String verb, Workload workload, int size) {
        /** A compiler at work takes a core from the two that poll, which matters to a latency only. */
        Duration longestWarmUp() {
            return Duration.ofSeconds(workload.isBandwidth() ? 1 : 5);
        }
    }

    private static final List<Step> STEPS = List.of(
            new Step("Send", Workload.SEND_LAT, 8),
            new Step("Send", Workload.SEND_BW, 1 << 20),
            new Step("Write", Workload.WRITE_BW, 1 << 20),
            new Step("Read", Workload.READ_BW, 1 << 20));

    @Spec
    CommandSpec command;

    @Option(
            names = "--adapter",
            paramLabel = "NAME",
            description = "The default is ITAPI_ADAPTER, else shm on Linux and iwarp elsewhere.")
    @Nullable
    String adapterName;

    @Override
    public void run() {
        PrintWriter out = command.commandLine().getOut();
        try (var adapter = InterfaceAdapter.open(adapterName != null ? adapterName : defaultAdapter());
                var second = new SecondProcess(List.of("--adapter=" + adapter.name()))) {
            InetSocketAddress address = second.awaitAddress();
            out.println("RDMA over %s to a second process at %s".formatted(adapter.name(), Addresses.format(address)));
            for (Step step : STEPS) {
                var plan = new Plan(
                        step.workload,
                        step.size,
                        Plan.defaultBatch(step.size),
                        Plan.Waiting.POLL,
                        false,
                        0,
                        Plan.Placement.unpinned(),
                        false);
                Result result = PerfClient.measure(adapter, address, plan, step.longestWarmUp(), TIME);
                out.println("  %-5s %5s  %s".formatted(step.verb, Text.bytes(step.size), result.headline()));
            }
            out.println("The data was checked on both sides: OK.");
        }
    }

    private static String defaultAdapter() {
        String named = Settings.ADAPTER.given().orElse("");
        return !named.isEmpty() ? named : "Linux".equals(System.getProperty("os.name")) ? "shm" : "iwarp";
    }
}
