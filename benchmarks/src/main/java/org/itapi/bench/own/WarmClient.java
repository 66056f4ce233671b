package org.itapi.bench.own;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.itapi.tools.Main;
import org.itapi.tools.support.ChildJvm;

/**
 * Runs {@code itapi perf} many times in one JVM, which stays compiled in between. It takes each command line on
 * standard input, and answers with one line. Arguments: {@code CPU ADAPTER...}, for the servers that a second JVM holds.
 */
public final class WarmClient {
    /** In place of an adapter: both JVMs use the verbs provider first, though no test can run on it. */
    public static final String NOTHING = "verbs:nothing";

    private WarmClient() {}

    public static void main(String[] arguments) throws IOException {
        try (var server = ChildJvm.start(Servers.class, List.of(arguments))) {
            var addresses = new HashMap<String, String>();
            forEachAdapter(arguments, adapter -> addresses.put(adapter, server.awaitAnnouncement()));
            var commands = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
            for (String line = commands.readLine(); line != null; line = commands.readLine()) {
                var words = new ArrayList<>(List.of(line.split(" ")));
                words.add("--connect=" + addresses.get(words.get(words.indexOf("--adapter") + 1)));
                var output = new StringWriter();
                var both = new PrintWriter(output);
                Main.commandLine().setOut(both).setErr(both).execute(words.toArray(String[]::new));
                System.out.println(output.toString().strip().replace('\n', ' '));
            }
        }
    }

    private static void forEachAdapter(String[] arguments, Consumer<String> action) {
        for (String adapter : Arrays.asList(arguments).subList(1, arguments.length)) {
            if (adapter.equals(NOTHING)) {
                try (var device = new NothingDevice()) {
                    IntStream.range(0, 1_000_000).forEach(_ -> device.send(1));
                }
            } else {
                action.accept(adapter);
            }
        }
    }

    /** The second JVM: a perf server for each adapter, announced in order. */
    public static final class Servers {
        private Servers() {}

        public static void main(String[] arguments) {
            ChildJvm.exitWithParent();
            forEachAdapter(arguments, adapter -> {
                var listening = new CompletableFuture<String>();
                var err = new PrintWriter(System.err, true, StandardCharsets.UTF_8) {
                    @Override
                    public void println(String line) {
                        if (!line.startsWith("Listening on ") || !listening.complete(line.split(" ", -1)[2])) {
                            super.println(line);
                        }
                    }
                };
                Thread.ofPlatform()
                        .start(() -> System.exit(Main.commandLine()
                                .setErr(err)
                                .execute(
                                        "perf",
                                        "--server",
                                        "-P",
                                        "-p0",
                                        "--cpus",
                                        arguments[0],
                                        "--adapter",
                                        adapter)));
                ChildJvm.announce(listening.join());
            });
        }
    }
}
