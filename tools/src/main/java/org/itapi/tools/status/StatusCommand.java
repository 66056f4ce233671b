package org.itapi.tools.status;

import java.io.Console;
import java.io.PrintWriter;
import java.net.InetAddress;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import org.itapi.tools.support.Addresses;
import org.itapi.tools.support.CommandFailure;
import org.itapi.tools.support.Json;
import org.itapi.tools.support.Usage;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** {@code itapi status}. */
@Command(
        name = "status",
        header = "Show the connections of a running process, and why they wait.",
        description =
                "Watches each adapter of a JVM on this host for half a second, and lists its endpoints, with those that"
                        + " wait first, and its dispatchers, regions and recent failures. The JVM needs no flag; this command"
                        + " starts its local management agent, so run it as the same user. See itapi-troubleshooting(7).",
        sortOptions = false)
@SuppressWarnings("NullAway.Init")
public final class StatusCommand implements Callable<Integer> {
    private static final int ENDPOINTS_SHOWN = 20;
    private static final int OTHERS_SHOWN = 5;
    private static final Duration PAUSE = Duration.ofMillis(1500);
    private static final String CLEAR_SCREEN = "\033[H\033[2J";

    @Spec
    CommandSpec command;

    @Parameters(paramLabel = "PID", description = "The JVM's process ID.")
    long pid;

    @Option(names = "--json", description = "Print one JSON object on a line, with all endpoints.")
    boolean json;

    @Option(names = "--watch", description = "Repeat every two seconds, until the process ends.")
    boolean watch;

    @Option(names = "--peer", paramLabel = "HOST[:PORT]", description = "List only the endpoints with this peer.")
    @Nullable
    String peer;

    @Option(
            names = "--limit",
            paramLabel = "N",
            description = "The most entries in a list. Without --json, the default is 20 endpoints and 5 of the rest.")
    @Nullable
    Integer limit;

    @Override
    public Integer call() throws InterruptedException {
        Usage.between(command, "PID", pid, 1, Integer.MAX_VALUE);
        int most = Objects.requireNonNullElse(limit, json ? Integer.MAX_VALUE : ENDPOINTS_SHOWN);
        Usage.between(command, "--limit", most, 0, Integer.MAX_VALUE);
        String wanted = peer == null ? "" : literal(peer.strip());
        PrintWriter out = command.commandLine().getOut();
        try (Target target = Target.attach(pid)) {
            print(out, target.adapters(most, wanted));
            // A reader that has gone, as 'head' does, ends the watch too.
            while (watch && !out.checkError()) {
                Thread.sleep(PAUSE);
                try {
                    print(out, target.adapters(most, wanted));
                } catch (CommandFailure e) {
                    if (!endsSoon()) {
                        throw e;
                    }
                    command.commandLine().getErr().println("Process " + pid + " has ended.");
                    break;
                }
            }
        }
        return ExitCode.OK;
    }

    /** A JVM closes its sockets a moment before it is gone. */
    private boolean endsSoon() throws InterruptedException {
        for (int i = 0; i < 100 && ProcessHandle.of(pid).isPresent(); i++) {
            Thread.sleep(50);
        }
        return ProcessHandle.of(pid).isEmpty();
    }

    /** Spells an address as a status does. */
    private static String literal(String given) {
        boolean hasPort = Addresses.isHostAndPort(given);
        InetAddress address = hasPort ? Addresses.parse(given).getAddress() : Addresses.resolve(given);
        String host = address.getHostAddress();
        return (host.contains(":") ? "[" + host + "]" : host)
                + (hasPort ? ":" + Addresses.parse(given).getPort() : "");
    }

    private void print(PrintWriter out, List<Item> adapters) {
        String time = Instant.now().truncatedTo(ChronoUnit.SECONDS).toString();
        if (json) {
            var fields = new LinkedHashMap<String, Object>();
            fields.put("pid", pid);
            fields.put("time", time);
            fields.put("adapters", adapters.stream().map(Item::fields).toList());
            out.println(Json.of(fields));
            return;
        }
        if (watch) {
            out.println((isTerminal() ? CLEAR_SCREEN : "") + "Process " + pid + " at " + time);
        }
        adapters.forEach(
                adapter -> out.println(StatusText.of(adapter, Objects.requireNonNullElse(limit, OTHERS_SHOWN))));
        if (adapters.isEmpty()) {
            out.println("Process " + pid + " has no open adapter, or has itapi.jmx turned off.");
        }
    }

    @SuppressWarnings("SystemConsoleNull") // It is null again since Java 25.
    private static boolean isTerminal() {
        Console console = System.console();
        return console != null && console.isTerminal();
    }
}
