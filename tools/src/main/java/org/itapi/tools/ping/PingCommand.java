package org.itapi.tools.ping;

import java.io.PrintWriter;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Semaphore;
import org.itapi.Capability;
import org.itapi.ConnectOptions;
import org.itapi.ConnectionRequest;
import org.itapi.EndpointOptions;
import org.itapi.InterfaceAdapter;
import org.itapi.Listener;
import org.itapi.tools.support.AdapterFlags;
import org.itapi.tools.support.Addresses;
import org.itapi.tools.support.CommandFailure;
import org.itapi.tools.support.Connections;
import org.itapi.tools.support.Text;
import org.itapi.tools.support.Usage;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** {@code itapi ping}. */
@Command(
        name = "ping",
        header = "Test a connection, against itself or against rping.",
        description = "In each ping the server reads the client's buffer and writes it back into another. The flags and"
                + " the messages are those of rping(1), so either end may be rping itself.",
        modelTransformer = RpingSyntax.class,
        sortOptions = false,
        sortSynopsis = false)
@SuppressWarnings("NullAway.Init")
public final class PingCommand implements Runnable {
    private static final int CLIENT_LIMIT = 1024;

    @Spec
    CommandSpec command;

    @Option(names = "-s", description = "Be the server. It ends when its client disconnects.")
    boolean server;

    @Option(names = "-c", description = "Be the client.")
    boolean client;

    @Option(names = "-a", paramLabel = "ADDR", description = "The server's address. The default is loopback.")
    @Nullable
    String host;

    @Option(
            names = "-p",
            paramLabel = "PORT",
            description = "The server's port; 0 picks a free one. The default is 7174.")
    String portText = "7174";

    @Option(names = "-I", paramLabel = "ADDR", description = "Client: the address to connect from.")
    @Nullable
    String source;

    @Option(names = "-C", paramLabel = "N", description = "Client: how many pings. The default, 0, is no limit.")
    String countText = "0";

    @Option(
            names = "-S",
            paramLabel = "SIZE",
            description = "Client: bytes in a ping, from 23 to 65535. The default is 64. This server takes any size.")
    String sizeText = "64";

    @Option(names = "-V", description = "Client: check that the data comes back unchanged.")
    boolean validate;

    @Option(names = "-v", description = "Print each ping's data.")
    boolean verbose;

    @Option(names = "-d", description = "Print what was negotiated, and each step, on standard error.")
    boolean debug;

    @Option(names = "-P", description = "Server: serve up to 1024 clients side by side, and outlive their errors.")
    boolean persistent;

    @Option(names = "-q", description = "Accepted as in rping, where it changes nothing on the wire. It has no effect.")
    boolean ownQueuePair;

    @Option(
            names = "--pause",
            paramLabel = "MS",
            description = "Client: delay the first FPDU. Linux's siw can miss one that follows its Reply at once; 200"
                    + " is enough.")
    int pauseMillis;

    @Parameters(hidden = true)
    List<String> operands = new ArrayList<>();

    @Mixin
    AdapterFlags adapterFlags;

    private int count;
    private int size;

    @Override
    public void run() {
        ignoreOperands();
        Usage.require(command, server || client, "Give either -s for the server or -c for the client.");
        boolean serves = lastRole().equals("-s");
        int port = RpingSyntax.port(portText, this::warn);
        size = RpingSyntax.number("-S", sizeText, this::warn);
        count = RpingSyntax.number("-C", countText, this::warn);
        Usage.between(command, "-p", port, serves ? 0 : 1, 0xFFFF);
        Usage.between(command, "-S", size, PingClient.LEAST_SIZE, PingSession.MOST_SIZE);
        Usage.between(command, "-C", count, 0, Integer.MAX_VALUE);
        Usage.between(command, "--pause", pauseMillis, 0, 10_000);
        var address = new InetSocketAddress(Addresses.resolve(host), port);
        try (var adapter = adapterFlags.open()) {
            if (serves) {
                listen(adapter, address);
            } else {
                ping(adapter, address);
            }
        }
    }

    private String lastRole() {
        return command.commandLine().getParseResult().matchedOptions().stream()
                .map(OptionSpec::shortestName)
                .filter(List.of("-s", "-c")::contains)
                .toList()
                .getLast();
    }

    private void ignoreOperands() {
        boolean optionsEnded =
                command.commandLine().getParseResult().originalArgs().contains("--");
        for (String operand : operands) {
            Usage.require(command, optionsEnded || !operand.matches("-.+"), "Unknown option: '" + operand + "'");
            warn("'%s' is ignored, as rping ignores it. An address goes after -a.".formatted(operand));
        }
    }

    private void warn(String text) {
        err().println("itapi ping: " + Text.printable(text));
    }

    private void listen(InterfaceAdapter adapter, InetSocketAddress address) {
        var requests = adapter.createRequestDispatcher(CLIENT_LIMIT);
        Listener listener = Usage.check(command, () -> adapter.listen(address, requests));
        err().println("Listening on " + Addresses.format(listener.address()));
        if (!persistent) {
            serve(adapter, Connections.awaitRequest(requests));
            return;
        }
        var room = new Semaphore(CLIENT_LIMIT);
        while (true) {
            room.acquireUninterruptibly();
            ConnectionRequest request = Connections.awaitRequest(requests);
            String peer = Addresses.format(request.info().remoteAddress());
            Thread.startVirtualThread(() -> {
                try {
                    serve(adapter, request);
                } catch (RuntimeException e) {
                    err().println("itapi ping: client " + peer + ": " + CommandFailure.describe(e));
                } finally {
                    room.release();
                }
            });
        }
    }

    private void serve(InterfaceAdapter adapter, ConnectionRequest request) {
        try (var session = new PingSession(adapter, EndpointOptions.defaults(), this::trace)) {
            var pings = new PingServer(session);
            session.accept(request);
            session.converse(() -> {
                while (true) {
                    show("server ping data: ", pings.answer());
                }
            });
        }
    }

    private void ping(InterfaceAdapter adapter, InetSocketAddress address) {
        Duration pause = Duration.ofMillis(pauseMillis);
        // The first FPDU may be the ready-to-receive message, which only the adapter can hold back.
        boolean adapterPauses = adapter.info().has(Capability.IWARP_OPTIONS);
        EndpointOptions options = adapterPauses
                ? EndpointOptions.defaults().withIwarp(adapterFlags.iwarp().withFirstMessageDelay(pause))
                : EndpointOptions.defaults();
        ConnectOptions connect = ConnectOptions.defaults().withTimeout(Duration.ofSeconds(30));
        try (var session = new PingSession(adapter, options, this::trace)) {
            var pings = new PingClient(session, size, validate);
            session.connect(address, source == null ? connect : connect.withLocalAddress(Addresses.resolve(source)));
            if (!adapterPauses) {
                sleep(pause);
            }
            boolean finished = session.converse(() -> {
                while (count == 0 || pings.done() < count) {
                    show("ping data: ", pings.ping());
                }
            });
            if (finished) {
                session.disconnect();
            } else if (count != 0) {
                throw new CommandFailure("The server disconnected after %d of %d pings. If it is rping, give it -S %d."
                        .formatted(pings.done(), count, size));
            }
            err().println("%d pings of %d bytes to %s on %s%s"
                    .formatted(
                            pings.done(),
                            size,
                            Addresses.format(address),
                            adapter.name(),
                            validate ? ", checked" : ""));
        }
    }

    private void show(String label, MemorySegment data) {
        if (verbose) {
            byte[] text = data.asSlice(0, PingSession.textLength(data)).toArray(ValueLayout.JAVA_BYTE);
            PrintWriter out = command.commandLine().getOut();
            out.println(label + Text.printable(new String(text, StandardCharsets.ISO_8859_1)));
            if (System.out.checkError()) {
                throw new CommandFailure("Standard output was closed.");
            }
        }
    }

    private void trace(String step) {
        if (debug) {
            err().println(step);
        }
    }

    private PrintWriter err() {
        return command.commandLine().getErr();
    }

    private static void sleep(Duration time) {
        try {
            Thread.sleep(time);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new CommandFailure("Interrupted.", e);
        }
    }
}
