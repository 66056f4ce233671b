package org.itapi.iwarp;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.itapi.runtime.jvm.Daemons;

/**
 * Asks Linux whether a socket's bytes are being acknowledged, which no socket option of Java's tells. The kernel lists all
 * sockets at once and slowly, so one thread of its own reads the list for all who have asked. Any thread may call it.
 */
final class TcpTable {
    enum Delivery {
        /** All is acknowledged, or the system does not tell. */
        DONE,
        UNDER_WAY,
        /** A retransmission or a window probe has had no answer. */
        STUCK
    }

    private static final List<Path> FILES = List.of(Path.of("/proc/net/tcp"), Path.of("/proc/net/tcp6"));
    private static final int LOCAL = 1;
    private static final int REMOTE = 2;
    private static final int QUEUES = 4;
    private static final int RETRANSMISSIONS = 6;
    private static final int UNANSWERED_PROBES = 8;

    private record Ends(InetSocketAddress local, InetSocketAddress remote) {}

    private Map<Ends, CompletableFuture<Delivery>> asked = new HashMap<>();
    private boolean reading;

    synchronized CompletableFuture<Delivery> ask(InetSocketAddress local, InetSocketAddress remote) {
        if (!reading) {
            Daemons.unstarted("itapi-iwarp-tcp-table", this::answerAll).start();
            reading = true;
        }
        return asked.computeIfAbsent(new Ends(local, remote), _ -> new CompletableFuture<>());
    }

    private synchronized Map<Ends, CompletableFuture<Delivery>> takeQuestions() {
        var questions = asked;
        asked = new HashMap<>();
        reading = !questions.isEmpty();
        return questions;
    }

    private void answerAll() {
        for (var questions = takeQuestions(); !questions.isEmpty(); questions = takeQuestions()) {
            for (Path file : FILES) {
                answer(questions, file);
            }
            questions.values().forEach(answer -> answer.complete(Delivery.DONE));
        }
    }

    private static void answer(Map<Ends, CompletableFuture<Delivery>> questions, Path file) {
        try (Stream<String> rows = Files.lines(file)) {
            rows.skip(1)
                    .map(row -> row.strip().split(" +", UNANSWERED_PROBES + 2))
                    .filter(row -> !row[QUEUES].startsWith("00000000:"))
                    .forEach(row -> {
                        var answer = questions.get(new Ends(address(row[LOCAL]), address(row[REMOTE])));
                        if (answer != null) {
                            boolean stuck = HexFormat.fromHexDigits(row[RETRANSMISSIONS]) != 0
                                    || !row[UNANSWERED_PROBES].equals("0");
                            answer.complete(stuck ? Delivery.STUCK : Delivery.UNDER_WAY);
                        }
                    });
        } catch (IOException | RuntimeException | OutOfMemoryError e) {
            Sockets.LOG.log(System.Logger.Level.DEBUG, "Cannot read a table of TCP sockets", e);
        }
    }

    /** Reads ADDRESS:PORT in hexadecimal, where the address is printed as 32-bit words in the host's byte order. */
    private static InetSocketAddress address(String text) {
        int colon = text.indexOf(':');
        ByteBuffer bytes = ByteBuffer.allocate(colon / 2).order(ByteOrder.nativeOrder());
        for (int at = 0; at < colon; at += 8) {
            bytes.putInt(HexFormat.fromHexDigits(text, at, at + 8));
        }
        try {
            return new InetSocketAddress(
                    InetAddress.getByAddress(bytes.array()), HexFormat.fromHexDigits(text, colon + 1, text.length()));
        } catch (UnknownHostException e) {
            throw new UncheckedIOException(e);
        }
    }
}
