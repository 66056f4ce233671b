package org.itapi.it.chaos;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.concurrent.locks.LockSupport;
import org.itapi.EndpointOptions;
import org.itapi.ItException;
import org.itapi.Status;
import org.itapi.it.chaos.EchoPeer.Turn;
import org.itapi.testing.Child;
import org.itapi.testing.Deadline;
import org.itapi.testing.LoggedErrors;
import org.itapi.testing.Node;
import org.itapi.testing.Relay;

/**
 * Does one fault after another to a peer process with traffic on it. Each must end with every accepted operation
 * completed once and one terminal event, on both sides if the peer lives. Connections to a second process must go on
 * unharmed, and so must one to the faulted process where the fault is not the whole process's.
 */
final class FaultRun implements AutoCloseable {
    /** The faults, with their shares in a hundred. A new process or a full heap costs a hundred times what the rest do. */
    enum Fault {
        KILL(3),
        STOP_AND_RESUME(15),
        /** The peer stops this process, and lets it go on. */
        BE_STOPPED(5),
        STOP_AND_DISCONNECT(12),
        /** Where there is no TCP stream to reset, this closes the endpoint instead. */
        RESET(12),
        CLOSE_ENDPOINT(10),
        CLOSE_REGION(10),
        CUT_FILE(10),
        STOP_RECEIVING(12),
        NO_DESCRIPTORS(6),
        NO_NATIVE_MEMORY(4),
        NO_HEAP(1);

        final int share;

        Fault(int share) {
            this.share = share;
        }
    }

    private static final String HOST = Node.LOOPBACK.getHostAddress();
    /** For a connect during a shortage, which may fail in any way, but must end. */
    private static final Duration SHORT = Duration.ofMillis(60);

    private final SplittableRandom random = new SplittableRandom(Long.getLong("chaos.seed", 1));
    private final String adapter;
    private final Switchboard board;
    private final Child other;
    private final List<Line> bystanders;
    private Child peer;
    private InetSocketAddress address;
    private List<Line> neighbour;
    private long slowestKillNs;

    private FaultRun(String adapter) throws IOException {
        this.adapter = adapter;
        other = EchoPeer.start(List.of(), adapter, HOST, 0);
        board = new Switchboard(adapter, random);
        startPeer(0);
        bystanders = board.open(2, new InetSocketAddress(HOST, Integer.parseInt(other.awaitReply())));
    }

    /** Takes the adapter and the number of faults. The property chaos.only names one kind to repeat. */
    public static void main(String[] arguments) throws IOException {
        try (var run = new FaultRun(arguments[0])) {
            run.run(Integer.parseInt(arguments[1]));
        }
    }

    private void run(int count) throws IOException {
        LoggedErrors.watch();
        var faults = new ArrayList<Fault>();
        for (Fault fault : Fault.values()) {
            faults.addAll(Collections.nCopies(Math.ceilDiv(count * fault.share, 100), fault));
        }
        Optional.ofNullable(System.getProperty("chaos.only"))
                .ifPresent(only -> faults.replaceAll(_ -> Fault.valueOf(only)));
        Collections.shuffle(faults, random);
        board.prove(bystanders);
        board.prove(neighbour);
        var done = new EnumMap<Fault, Integer>(Fault.class);
        for (Fault fault : faults) {
            try {
                bystanders.forEach(line -> line.work(3));
                inject(fault);
                board.prove(bystanders);
                board.prove(neighbour);
                for (var deadline = new Deadline("the peer's terminal events");
                        board.command(peer, "count") > 1;
                        deadline.check()) {
                    LockSupport.parkNanos(1_000_000);
                }
                LoggedErrors.assertNone();
            } catch (RuntimeException | AssertionError e) {
                throw new AssertionError(fault + " after " + done + ". The peer's log:\n" + peer.log(), e);
            }
            done.merge(fault, 1, Integer::sum);
        }
        board.hangUp(bystanders);
        board.hangUp(neighbour);
        // Only the adapter's own key table may be left.
        Deadline.await("shared memory to be let go", () -> Footprint.sharedMappings() <= 1);
        Child.reply("%s: %d faults %s; %d operations accounted for; slowest break after kill -9: %d ms"
                .formatted(adapter, faults.size(), done, board.operations(), slowestKillNs / 1_000_000));
    }

    private void inject(Fault fault) throws IOException {
        switch (fault) {
            case KILL -> kill();
            case STOP_AND_RESUME -> {
                List<Line> lines = busyLines(Node.patient());
                peer.signal(Child.SIGSTOP);
                board.prove(bystanders);
                peer.signal(Child.SIGCONT);
                board.hangUp(lines);
            }
            case BE_STOPPED -> {
                List<Line> lines = busyLines(Node.patient());
                board.command(peer, "pause me");
                board.hangUp(lines);
            }
            case STOP_AND_DISCONNECT -> {
                List<Line> lines = busyLines(Node.patient().withDisconnectTimeout(Duration.ofMillis(10)));
                peer.signal(Child.SIGSTOP);
                lines.forEach(line -> line.endpoint.disconnect());
                board.bury(lines, Status.TIMED_OUT, Status.SUCCESS);
                board.prove(bystanders);
                peer.signal(Child.SIGCONT);
            }
            case RESET -> reset();
            // A close with input unread may reach a TCP peer as a reset.
            case CLOSE_ENDPOINT -> turn(Turn.CLOSE_ENDPOINT, Status.SUCCESS, Status.PEER_LOST);
            // Whichever comes first finds the region gone: a key, or the receive that is posted in it.
            case CLOSE_REGION -> turn(Turn.CLOSE_REGION, Status.INVALID_KEY, Status.REMOTE_ERROR);
            case CUT_FILE -> turn(Turn.CUT_FILE, Status.REMOTE_ERROR);
            case STOP_RECEIVING -> turn(Turn.STOP_RECEIVING, Status.RECEIVER_NOT_READY);
            case NO_DESCRIPTORS -> {
                List<Line> lines = busyLines(Node.patient());
                board.command(peer, "take descriptors");
                attempt();
                board.prove(lines);
                board.command(peer, "free descriptors");
                board.hangUp(lines);
            }
            case NO_NATIVE_MEMORY -> {
                List<Line> lines = busyLines(Node.patient());
                board.command(peer, "allocate too much");
                board.hangUp(lines);
            }
            case NO_HEAP -> noHeap();
        }
    }

    private void kill() throws IOException {
        var taken = assertThrows(ItException.class, () -> board.adapter.listen(address, board.requests));
        assertEquals(Status.ADDRESS_IN_USE, taken.status());
        List<Line> lines = new ArrayList<>(busyLines(Node.patient()));
        lines.addAll(neighbour);
        long killedNs = System.nanoTime();
        peer.close();
        long deadNs = System.nanoTime();
        board.until("the terminal events", lines, line -> line.tally.isEnded());
        long brokenNs = System.nanoTime();
        slowestKillNs = Math.max(slowestKillNs, brokenNs - killedNs);
        assertTrue(brokenNs - deadNs < 1_000_000_000, () -> "The break took " + (brokenNs - deadNs) + " ns");
        board.bury(lines, Status.PEER_LOST);
        // Nothing is left that would keep the name from its next owner.
        startPeer(address.getPort());
    }

    private void reset() throws IOException {
        if (!adapter.equals("iwarp")) {
            inject(Fault.CLOSE_ENDPOINT);
            return;
        }
        List<Line> lines;
        try (var relay = new Relay(address, Relay.UNCHANGED, Relay.UNCHANGED)) {
            lines = board.open(1, relay.address());
            board.busy(lines);
            relay.reset();
        }
        board.bury(lines, Status.PEER_LOST);
    }

    /** With no heap the peer may break any of its connections, but none may hang, and it must serve again afterwards. */
    private void noHeap() throws IOException {
        List<Line> lines = new ArrayList<>(busyLines(Node.patient()));
        lines.addAll(neighbour);
        peer.tell("fill the heap");
        // Fewer than its request dispatcher holds, since the peer answers none until it has its heap back.
        for (int attempts = 0; attempts < 48 && !peer.hasReplied(); attempts++) {
            attempt();
        }
        board.until("the peer to free its heap", peer::hasReplied);
        peer.awaitReply();
        lines.forEach(line -> line.work(1));
        board.until("work to finish or fail", lines, line -> line.isIdle() || line.tally.isEnded());
        lines.forEach(line -> line.endpoint.disconnect());
        board.bury(lines);
        neighbour = board.open(1, address);
    }

    private void turn(Turn turn, Status... causes) {
        List<Line> lines = board.open(1 + random.nextInt(3), address, Node.patient(), turn);
        lines.forEach(line -> line.work(Long.MAX_VALUE));
        board.bury(lines, causes);
    }

    private void attempt() {
        Line line = board.dial(address, Node.patient(), Turn.NOTHING, SHORT);
        board.until("the connect's outcome", () -> line.isEstablished() || line.tally.isEnded());
        line.endpoint.disconnect();
        board.bury(List.of(line));
    }

    private List<Line> busyLines(EndpointOptions options) {
        List<Line> lines = board.open(1 + random.nextInt(3), address, options, Turn.NOTHING);
        board.busy(lines);
        return lines;
    }

    private void startPeer(int port) throws IOException {
        peer = EchoPeer.start(List.of(), adapter, HOST, port);
        address = new InetSocketAddress(HOST, Integer.parseInt(peer.awaitReply()));
        neighbour = board.open(1, address);
    }

    @Override
    public void close() {
        peer.close();
        other.close();
        board.close();
    }
}
