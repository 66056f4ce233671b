package org.itapi.bench.load;

import java.io.EOFException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.itapi.bench.load.StreamEnds.End;
import org.itapi.bench.own.ProcessUse;
import org.itapi.tools.support.Affinity;
import org.itapi.tools.support.ChildJvm;
import org.itapi.tools.support.Json;
import org.itapi.tools.support.Jvm;

/**
 * One blocking program on any kind of socket, with its client in a second process. Arguments: {@code TRANSPORT SAMPLES TEST
 * SECONDS CPU CPU}, where the transport is an adapter, {@code tcp} or {@code unix}.
 */
public final class SocketLoad {
    /** The JVM's flags. With this heap, garbage adds nothing to the resident memory. */
    public static final List<String> FLAGS = List.of("-Xms512m", "-Xmx512m", "-XX:+AlwaysPreTouch");

    private static final int ARGUMENTS = 6;
    private static final int MESSAGE = 64;
    private static final int BLOCK = 1 << 20;

    /** The server answers after so many blocks, so that only bytes that have arrived are counted. */
    private static final int BLOCKS = 64;

    private static final int IDLE = 10_000;

    /** Sockets that are made before the count starts, for what only the first ones cost. */
    private static final int UNCOUNTED = 500;

    enum Test {
        LATENCY,
        BULK,
        IDLE
    }

    private final StreamEnds ends;
    private final int samples;
    private final Test test;
    private final byte[] message = new byte[MESSAGE];
    private final byte[] block = new byte[BLOCK];
    private final List<End> idle = new ArrayList<>();

    private SocketLoad(String[] arguments, String cpu) {
        // First, so that the JDK and the SDK see the one CPU that they have.
        Affinity.pin(Integer.parseInt(cpu));
        ends = StreamEnds.on(arguments[0]);
        samples = Integer.parseInt(arguments[1]);
        test = Test.valueOf(arguments[2].toUpperCase(Locale.ROOT));
    }

    public static void main(String[] arguments) throws IOException {
        if (arguments.length == ARGUMENTS) {
            new SocketLoad(arguments, arguments[5]).serve(arguments);
        } else {
            ChildJvm.exitWithParent();
            new SocketLoad(arguments, arguments[4])
                    .measure(arguments[ARGUMENTS], Duration.ofNanos((long) (Double.parseDouble(arguments[3]) * 1e9)));
        }
    }

    private void serve(String[] arguments) throws IOException {
        StreamEnds.Listening server = ends.listen();
        List<String> withAddress =
                Stream.concat(Stream.of(arguments), Stream.of(server.address())).toList();
        try (var client = ChildJvm.start(SocketLoad.class, withAddress)) {
            if (test == Test.IDLE) {
                long before = acceptIdle(server.listener(), UNCOUNTED);
                long after = acceptIdle(server.listener(), IDLE);
                for (int i = 0; i < samples; i++) {
                    System.out.println(Json.of(Map.of("kib_per_endpoint", (after - before) / 1024.0 / IDLE)));
                    after = ProcessUse.residentBytes();
                }
            } else {
                End end = server.listener().accept();
                Harness.start(false, () -> {
                    while (true) {
                        answer(end);
                    }
                });
                for (int i = 0; i < samples; i++) {
                    System.out.println(client.awaitAnnouncement());
                }
            }
            Harness.finish();
        }
    }

    /** Returns the process's memory afterwards. */
    private long acceptIdle(StreamEnds.Listener listener, int count) throws IOException {
        for (int i = 0; i < count; i++) {
            idle.add(listener.accept());
            answer(idle.getLast());
        }
        Harness.pause(Duration.ofMillis(200));
        return ProcessUse.residentBytes();
    }

    private void measure(String server, Duration time) throws IOException {
        if (test == Test.IDLE) {
            while (idle.size() < UNCOUNTED + IDLE) {
                idle.add(ends.connect(server));
                ask(idle.getLast());
            }
        } else {
            End end = ends.connect(server);
            Jvm.warmUp(Duration.ofSeconds(4), () -> {
                sample(end, Jvm.WARM_UP_PASS.multipliedBy(2));
                return Jvm.compileMillis();
            });
            for (int i = 0; i < samples; i++) {
                ChildJvm.announce(Json.of(sample(end, time)));
            }
        }
        // The server ends this process.
        Harness.pause(Duration.ofMinutes(1));
    }

    private Map<String, Double> sample(End end, Duration time) {
        var tally = new Tally(1);
        long start = System.nanoTime();
        long now = start;
        long rounds = 0;
        for (; now - start < time.toNanos(); rounds++) {
            long sent = now;
            ask(end);
            now = System.nanoTime();
            tally.record(0, now - sent);
        }
        return test == Test.BULK
                ? Map.of("mib_per_s", rounds * BLOCKS * 1e9 / (now - start))
                : tally.figures(now - start);
    }

    private void ask(End end) {
        for (int i = 0; i < (test == Test.BULK ? BLOCKS : 1); i++) {
            write(end, test == Test.BULK ? block : message);
        }
        read(end, message);
    }

    private void answer(End end) {
        for (int i = 0; i < (test == Test.BULK ? BLOCKS : 1); i++) {
            read(end, test == Test.BULK ? block : message);
        }
        write(end, message);
    }

    private static void write(End end, byte[] bytes) {
        try {
            end.out().write(bytes);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static void read(End end, byte[] bytes) {
        try {
            if (end.in().readNBytes(bytes, 0, bytes.length) < bytes.length) {
                throw new EOFException();
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
