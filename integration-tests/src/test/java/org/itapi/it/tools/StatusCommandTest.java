package org.itapi.it.tools;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.itapi.Access;
import org.itapi.ConnectOptions;
import org.itapi.ConnectionEvent.Kind;
import org.itapi.Counter;
import org.itapi.Endpoint;
import org.itapi.EndpointOptions;
import org.itapi.LocalBuffer;
import org.itapi.LocalMemoryRegion;
import org.itapi.MemoryOptions;
import org.itapi.PostFlags;
import org.itapi.RemoteBuffer;
import org.itapi.RemoteMemoryRegion;
import org.itapi.testing.Child;
import org.itapi.testing.Deadline;
import org.itapi.testing.Node;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** {@code itapi status} on a process that has staged stalls, and has no flag for being watched. */
class StatusCommandTest {
    private static final List<String> ADAPTERS = List.of("shm", "iwarp");

    /** Undoes the flag that other children get. */
    private static final List<String> DEFAULTS = List.of("-Xmx256m", "-XX:TieredStopAtLevel=1", "-Ditapi.jmx=");

    /** Each staged endpoint is known by its send depth. */
    private enum Stall {
        HEALTHY(101),
        NO_RECEIVE_AT_PEER(102, "no_receive_at_peer"),
        NO_RECEIVE_HERE(103, "no_receive"),
        NO_ROOM_ON_THE_WAY(104, "no_room"),
        NO_ROOM_IN_DISPATCHER(105, "dispatcher_full"),
        READ_FENCE(106, "silent_peer", "fence"),
        UNLINK_FENCE(107, "silent_peer", "fence"),
        SILENT_PEER(108, "silent_peer"),
        READ_DEPTH(109, "silent_peer", "read_depth");

        final int depth;
        final String waits;

        Stall(int depth, String... waits) {
            this.depth = depth;
            this.waits = String.join(",", waits);
        }

        EndpointOptions options() {
            return Node.patient().withSendDepth(depth);
        }
    }

    @Test
    void itTellsStallsApart() throws Exception {
        try (var peer = new Child(List.of(), List.of("-XX:TieredStopAtLevel=1"), Peer.class);
                var target = new Child(List.of(), DEFAULTS, Stalled.class, peer.awaitReply(), peer.awaitReply())) {
            assertEquals("connected", target.awaitReply());
            peer.signal(Child.SIGSTOP);
            Path state = Path.of("/proc/" + peer.pid() + "/status");
            Launched.await(
                    "the stop", () -> Optional.of(Files.readString(state)).filter(text -> text.contains("(stopped)")));
            Run.itapi("status " + peer.pid()).failed(1, "is stopped");
            target.tell("stall");
            assertEquals("stalled", target.awaitReply());

            var expected = new TreeMap<String, String>();
            ADAPTERS.forEach(adapter ->
                    List.of(Stall.values()).forEach(stall -> expected.put(adapter + " " + stall.depth, stall.waits)));
            // Only shm can tell at once that a peer who takes nothing does not run.
            expected.put("shm " + Stall.NO_ROOM_ON_THE_WAY.depth, "silent_peer,no_room");

            try (var watch = Launched.itapi("status " + target.pid() + " --json --watch")) {
                String json = awaitStatus(watch, expected);
                assertTrue(json.contains("\"state\":\"CONNECTED\"") && json.contains("\"peer\":\"127.0.0.1:"), json);
                assertTrue(json.contains("\"crc\":\"true\""), json);
                try (var once = Launched.itapi("status " + target.pid() + " --limit 12")) {
                    String text = once.finish().succeeded().out();
                    assertTrue(text.contains("no_receive_at_peer: the peer runs, but has posted no receive"), text);
                    assertTrue(
                            Pattern.compile("2/106 .* \\d+m?s ").matcher(text).find(), text);
                }
                target.tell("end");
                assertTrue(watch.finish().succeeded().err().contains("has ended"));
            }
        }
    }

    @Test
    @Tag("slow")
    void tenThousandEndpointsFitAScreenWithTheStalledOneOnTop() throws Exception {
        try (var target = new Child(List.of(), DEFAULTS, Crowded.class)) {
            String port = target.awaitReply();
            try (var all = Launched.itapi("status " + target.pid())) {
                List<String> lines = all.finish().succeeded().out().lines().toList();
                String text = String.join("\n", lines);
                assertTrue(lines.size() < 50 && lines.stream().allMatch(line -> line.length() <= 130), text);
                assertTrue(text.contains("and 9,982 more") && text.contains("no_receive=1"), text);
                assertTrue(text.indexOf("no_receive:") < text.indexOf("UNCONNECTED  "), text);
            }
            try (var one = Launched.itapi("status " + target.pid() + " --json --peer 127.0.0.1:" + port)) {
                String json = one.finish().succeeded().out();
                assertTrue(json.contains("\"matching_endpoints\":1,"), json);
            }
        }
    }

    @Test
    void itLeavesAProcessAloneThatIsNoJvm() throws Exception {
        Process other = new ProcessBuilder("sleep", "600").start();
        try {
            Run.itapi("status " + other.pid()).failed(1, "is no JVM");
            assertTrue(other.isAlive());
        } finally {
            other.destroyForcibly().waitFor();
        }
        Run.itapi("status " + other.pid()).failed(1, "There is no process");
        Run.itapi("status 0").failed(2, "PID must be");
    }

    /** Returns the first status with these reasons, since a loaded machine may not have staged all of them at once. */
    private static String awaitStatus(Launched watch, Map<String, String> expected) throws Exception {
        var seen = new ArrayList<Map<String, String>>();
        try {
            return Launched.await("the stalls", () -> {
                for (String json : watch.lines()) {
                    seen.add(waits(json));
                    if (seen.getLast().equals(expected)) {
                        return Optional.of(json);
                    }
                }
                return Optional.empty();
            });
        } catch (AssertionError e) {
            assertFalse(seen.isEmpty(), e::getMessage);
            assertEquals(expected, seen.getLast());
            throw e;
        }
    }

    /** Fields are in alphabetical order, so an adapter's name follows its endpoints. */
    private static Map<String, String> waits(String json) {
        var waits = new TreeMap<String, String>();
        var unnamed = new TreeMap<String, String>();
        Matcher found = Pattern.compile("\"send_depth\":(10\\d),.*?\"waits\":\\[(.*?)]|\"name\":\"(\\w+)\"")
                .matcher(json);
        while (found.find()) {
            if (found.group(3) == null) {
                unnamed.put(found.group(1), found.group(2).replace("\"", ""));
            } else {
                waits.putAll(unnamed.entrySet().stream()
                        .collect(Collectors.toMap(each -> found.group(3) + " " + each.getKey(), Map.Entry::getValue)));
                unnamed.clear();
            }
        }
        return waits;
    }

    /** Accepts everybody, until the test stops it. */
    static final class Peer {
        static void main() {
            for (String adapter : ADAPTERS) {
                var node = new Node(adapter);
                node.requests.attachCallback(request -> request.accept(node.endpoint(Node.patient())));
                Child.reply(node.listen().getPort());
            }
            IO.readln();
        }
    }

    static final class Stalled {
        private static final RemoteBuffer NEVER_REACHED = RemoteBuffer.of(1, 0, 8);

        private final List<Runnable> stalls = new ArrayList<>();

        static void main(String[] ports) {
            var stalled = new Stalled();
            for (int i = 0; i < ADAPTERS.size(); i++) {
                stalled.stage(
                        new Node(ADAPTERS.get(i)), new InetSocketAddress(Node.LOOPBACK, Integer.parseInt(ports[i])));
            }
            Child.reply("connected");
            IO.readln();
            stalled.stalls.forEach(Runnable::run);
            Child.reply("stalled");
            IO.readln();
        }

        private void stage(Node node, InetSocketAddress stopped) {
            LocalMemoryRegion memory = node.zone.allocate(16 << 20, Access.REMOTE_READ);
            LocalBuffer word = memory.slice(0, 8);
            InetSocketAddress own = node.listen();

            Endpoint sender = node.endpoint(Stall.NO_RECEIVE_AT_PEER.options());
            // An iwarp peer that holds a message says so eight times in its peer timeout.
            EndpointOptions holder = Stall.NO_RECEIVE_HERE.options().withReceiverTimeout(Duration.ofHours(1));
            node.connect(
                    sender,
                    node,
                    own,
                    node.endpoint(
                            node.adapter.name().equals("iwarp")
                                    ? holder.withPeerTimeout(Duration.ofSeconds(8))
                                    : holder));

            Endpoint careless = node.zone.createEndpoint(
                    node.adapter.createCompletionDispatcher(1),
                    node.connections,
                    Stall.NO_ROOM_IN_DISPATCHER.options());
            node.connect(careless, node, own, node.endpoint(Stall.HEALTHY.options()));

            Endpoint flooder = dial(node, stopped, Stall.NO_ROOM_ON_THE_WAY.options());
            Endpoint readFenced = dial(node, stopped, Stall.READ_FENCE.options());
            Endpoint unlinkFenced = dial(node, stopped, Stall.UNLINK_FENCE.options());
            Endpoint reader = dial(node, stopped, Stall.SILENT_PEER.options());
            Endpoint shallow = dial(node, stopped, Stall.READ_DEPTH.options().withOutboundReadDepth(1));
            RemoteMemoryRegion window = node.zone.createRemoteRegion(RemoteMemoryRegion.Scope.ANY);
            unlinkFenced.postLink(window, word, MemoryOptions.of(Access.REMOTE_READ), 0, PostFlags.NONE);
            node.completions.take(Node.WAIT).orThrow();
            stalls.add(() -> {
                sender.postSend(word, 1);
                sender.postRead(word, memory.remoteBuffer().slice(8, 8), 2);
                careless.postRead(word, memory.remoteBuffer().slice(8, 8), 1);
                for (int i = 0; i < 8; i++) {
                    flooder.postWrite(memory.buffer(), RemoteBuffer.of(1, 0, memory.length()), i);
                }
                List.of(readFenced, unlinkFenced, reader, shallow, shallow)
                        .forEach(each -> each.postRead(word, NEVER_REACHED, 1));
                readFenced.postSend(word, 2, PostFlags.READ_FENCE);
                unlinkFenced.postUnlink(window, 2, PostFlags.UNLINK_FENCE);
            });
        }

        private static Endpoint dial(Node node, InetSocketAddress address, EndpointOptions options) {
            Endpoint endpoint = node.endpoint(options);
            endpoint.connect(address, ConnectOptions.defaults().withTimeout(Node.WAIT));
            node.expect(Kind.ESTABLISHED);
            return endpoint;
        }
    }

    static final class Crowded {
        static void main() {
            var node = new Node("iwarp");
            for (int i = 0; i < 10_000; i++) {
                node.endpoint(Node.patient());
            }
            Endpoint sender = node.endpoint(Node.patient());
            Endpoint holder = node.endpoint(Node.patient());
            InetSocketAddress address = node.listen();
            node.connect(sender, node, address, holder);
            sender.postSend(LocalBuffer.EMPTY, 1);
            Deadline.await("the message", () -> holder.statistics().count(Counter.RECEIVER_WAITS) > 0);
            Child.reply(address.getPort());
            IO.readln();
        }
    }
}
