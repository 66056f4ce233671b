package org.itapi.it.chaos;

import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.itapi.AggregateDispatcher;
import org.itapi.Completion;
import org.itapi.ConnectOptions;
import org.itapi.ConnectionEvent;
import org.itapi.EndpointOptions;
import org.itapi.Event;
import org.itapi.Status;
import org.itapi.testing.Child;
import org.itapi.testing.Deadline;
import org.itapi.testing.Node;

/** One adapter whose {@link Line}s all share its dispatchers, so that a fault on one could harm the rest. */
final class Switchboard extends Node {
    private final AggregateDispatcher events = adapter.createAggregateDispatcher(connections, completions);
    private final SplittableRandom random;
    private long operations;

    Switchboard(String adapter, SplittableRandom random) {
        super(adapter);
        this.random = random;
    }

    /** Starts a connection whose peer takes a turn after a few messages. */
    Line dial(InetSocketAddress peer, EndpointOptions options, EchoPeer.Turn turn, Duration timeout) {
        var line = new Line(this, options, random);
        byte[] script = {(byte) List.of(EchoPeer.Turn.values()).indexOf(turn), (byte) random.nextInt(6)};
        line.endpoint.connect(
                peer, ConnectOptions.defaults().withPrivateData(script).withTimeout(timeout));
        return line;
    }

    List<Line> open(int count, InetSocketAddress peer, EndpointOptions options, EchoPeer.Turn turn) {
        List<Line> lines = Stream.generate(() -> dial(peer, options, turn, WAIT))
                .limit(count)
                .toList();
        until("the connections", lines, line -> line.isEstablished() || line.tally.isEnded());
        lines.forEach(line ->
                assertTrue(line.isEstablished(), () -> line.tally.terminal().toString()));
        return lines;
    }

    List<Line> open(int count, InetSocketAddress peer) {
        return open(count, peer, patient(), EchoPeer.Turn.NOTHING);
    }

    /** Sets most lines working without end, leaves some idle, and returns at a random moment of that. */
    void busy(List<Line> lines) {
        lines.forEach(line -> line.work(random.nextInt(4) == 0 ? 0 : Long.MAX_VALUE));
        Line first = lines.getFirst();
        first.work(Long.MAX_VALUE);
        long moment = first.tally.completions() + random.nextInt(30);
        until("some traffic", () -> first.tally.completions() >= moment || first.tally.isEnded());
    }

    /** Shows that lines are unharmed: each does more checked cycles. */
    void prove(List<Line> lines) {
        lines.forEach(line -> line.work(2));
        until("unharmed connections to go on", lines, line -> line.isIdle() || line.tally.isEnded());
        lines.forEach(line -> assertFalse(line.tally.isEnded(), () -> "harmed: " + line.tally.terminal()));
    }

    /** Waits until lines have ended with one of these statuses, or with any if none is given, and closes them. */
    void bury(List<Line> lines, Status... causes) {
        until("the terminal events", lines, line -> line.tally.isEnded());
        for (Line line : lines) {
            ConnectionEvent end = line.tally.terminal();
            assertTrue(causes.length == 0 || List.of(causes).contains(end.status()), end::toString);
            operations += line.tally.completions();
            line.close();
        }
    }

    void hangUp(List<Line> lines) {
        prove(lines);
        lines.forEach(line -> line.endpoint.disconnect());
        bury(lines, Status.SUCCESS);
    }

    /** Has a peer carry out a command while the lines go on, and returns how many connections it has. */
    int command(Child peer, String command) throws IOException {
        peer.tell(command);
        until("the peer to " + command, peer::hasReplied);
        return Integer.parseInt(peer.awaitReply());
    }

    long operations() {
        return operations;
    }

    void until(String awaited, List<Line> lines, Predicate<Line> done) {
        until(awaited, () -> lines.stream().allMatch(done));
    }

    void until(String awaited, BooleanSupplier done) {
        for (var deadline = new Deadline(awaited); !done.getAsBoolean(); deadline.check()) {
            if (events.await(Duration.ofMillis(1))) {
                events.drain(this::handle, 1);
            }
        }
    }

    private void handle(Event event) {
        if (event instanceof Completion completion) {
            ((Line) completion.endpoint().attachment()).completed(completion);
        } else if (event instanceof ConnectionEvent news) {
            var line = (Line) news.endpoint().attachment();
            line.happened(news);
            if (news.isTerminal()) {
                // All of its work is queued by now, so one pass finds it.
                completions.drain(this::handle, Math.max(1, completions.pending()));
                line.tally.assertSettled();
            }
        }
    }
}
