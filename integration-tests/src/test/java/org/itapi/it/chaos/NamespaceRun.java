package org.itapi.it.chaos;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.SplittableRandom;
import org.itapi.Status;
import org.itapi.testing.Child;
import org.itapi.testing.Node;

/** Faults that need namespaces. It runs inside a user and a network namespace of its own, and gives its peer another. */
final class NamespaceRun {
    private static final String FAR = "10.99.0.2";
    private static final Duration PEER_TIMEOUT = Duration.ofSeconds(3);

    private NamespaceRun() {}

    /** Takes "cut" and the number of cuts, or "pid". */
    public static void main(String[] arguments) throws IOException, InterruptedException {
        shell("ip link set lo up");
        var random = new SplittableRandom(Long.getLong("chaos.seed", 1));
        if (arguments[0].equals("cut")) {
            cut(Integer.parseInt(arguments[1]), random);
        } else {
            samePid(random);
        }
    }

    private static void cut(int cuts, SplittableRandom random) throws IOException, InterruptedException {
        try (Child far = EchoPeer.start(List.of("unshare", "--net"), "iwarp", "0.0.0.0", 0);
                Child near = EchoPeer.start(List.of(), "iwarp", "127.0.0.1", 0);
                var board = new Switchboard("iwarp", random)) {
            var address = new InetSocketAddress(FAR, Integer.parseInt(far.awaitReply()));
            String there = "nsenter --net --target " + far.pid() + " ";
            shell("ip link add near type veth peer name far netns " + far.pid());
            shell("ip address add 10.99.0.1/24 dev near");
            shell("ip link set near up");
            shell(there + "ip address add " + FAR + "/24 dev far");
            List<Line> bystanders =
                    board.open(2, new InetSocketAddress(Node.LOOPBACK, Integer.parseInt(near.awaitReply())));
            long slowestNs = 0;
            for (int cut = 0; cut < cuts; cut++) {
                shell(there + "ip link set far up");
                shell("ip neighbour flush dev near");
                List<Line> lines =
                        board.open(8, address, Node.patient().withPeerTimeout(PEER_TIMEOUT), EchoPeer.Turn.NOTHING);
                board.prove(lines);
                board.busy(lines);
                // The far end goes down, so this side keeps its route and hears nothing at all.
                shell(there + "ip link set far down");
                long cutNs = System.nanoTime();
                board.prove(bystanders);
                board.bury(lines, Status.PEER_LOST);
                slowestNs = Math.max(slowestNs, System.nanoTime() - cutNs);
                board.prove(bystanders);
            }
            Child.reply("iwarp: %d link cuts of 8 connections; slowest break with a peer timeout of %d s: %d ms"
                    .formatted(cuts, PEER_TIMEOUT.toSeconds(), slowestNs / 1_000_000));
        }
    }

    /** Both processes are PID 1, each in its own namespace, and that PID lives on here when the peer dies. */
    private static void samePid(SplittableRandom random) throws IOException {
        assertEquals(1, ProcessHandle.current().pid());
        try (var board = new Switchboard("shm", random)) {
            List<Line> lines;
            try (Child peer = EchoPeer.start(List.of("unshare", "--pid", "--kill-child"), "shm", "127.0.0.1", 0)) {
                lines = board.open(2, new InetSocketAddress(Node.LOOPBACK, Integer.parseInt(peer.awaitReply())));
                board.prove(lines);
                board.busy(lines);
            }
            board.bury(lines, Status.PEER_LOST);
        }
    }

    private static void shell(String command) throws IOException, InterruptedException {
        assertEquals(
                0,
                new ProcessBuilder(command.split(" ", -1)).inheritIO().start().waitFor(),
                command);
    }
}
