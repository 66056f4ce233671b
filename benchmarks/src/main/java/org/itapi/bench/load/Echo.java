package org.itapi.bench.load;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.IntConsumer;
import java.util.stream.Stream;
import org.itapi.bench.own.ProcessUse;
import org.itapi.tools.support.Addresses;
import org.itapi.tools.support.Affinity;
import org.itapi.tools.support.ChildJvm;
import org.itapi.tools.support.Json;

/**
 * An echo server with many busy connections, and its client in a second process. Arguments: {@code TRANSPORT SAMPLES
 * MODE CONNECTIONS SECONDS CPU CPU}, where the transport is an adapter or {@code tcp}.
 */
public final class Echo {
    /** The JVM's flags. With this heap, garbage adds nothing to the resident memory. */
    public static final List<String> FLAGS = List.of("-Xms256m", "-Xmx256m", "-XX:+AlwaysPreTouch");

    private static final int ARGUMENTS = 7;

    /** How both sides wait. */
    enum Mode {
        POLL,
        BLOCK,
        VIRTUAL
    }

    private final int samples;
    private final Mode mode;
    private final int count;
    private final Wires wires;

    private Echo(String[] arguments, String cpu) throws IOException {
        // First, so that the JDK and the SDK see the one CPU that they have.
        Affinity.pin(Integer.parseInt(cpu));
        samples = Integer.parseInt(arguments[1]);
        mode = Mode.valueOf(arguments[2].toUpperCase(Locale.ROOT));
        count = Integer.parseInt(arguments[3]);
        wires = arguments[0].equals("tcp")
                ? new TcpWires(count, mode == Mode.POLL)
                : new RdmaWires(arguments[0], count, mode == Mode.POLL);
    }

    public static void main(String[] arguments) throws IOException {
        if (arguments.length == ARGUMENTS) {
            new Echo(arguments, arguments[6]).serve(arguments);
        } else {
            ChildJvm.exitWithParent();
            new Echo(arguments, arguments[5])
                    .measure(arguments[ARGUMENTS], Duration.ofNanos((long) (Double.parseDouble(arguments[4]) * 1e9)));
        }
    }

    private void serve(String[] arguments) throws IOException {
        List<String> withAddress = Stream.concat(Stream.of(arguments), Stream.of(Addresses.format(wires.address())))
                .toList();
        try (var client = ChildJvm.start(Echo.class, withAddress)) {
            for (int i = 0; i < count; i++) {
                wires.accept();
            }
            if (mode == Mode.POLL) {
                Harness.start(false, this::answerAll);
            }
            for (int i = 0; i < count && mode != Mode.POLL; i++) {
                int wire = i;
                Harness.start(mode == Mode.VIRTUAL, () -> answer(wire));
            }
            for (int i = 0; i < samples; i++) {
                System.out.println(client.awaitAnnouncement());
            }
            long heap = Runtime.getRuntime().totalMemory();
            System.out.println(Json.of(Map.of("resident_mib", (ProcessUse.residentBytes() - heap) / 1048576.0)));
            Harness.finish();
        }
    }

    private void answerAll() {
        IntConsumer answer = wires::send;
        while (true) {
            wires.spin(answer);
        }
    }

    private void answer(int wire) {
        while (true) {
            wires.receive(wire);
            wires.send(wire);
        }
    }

    private void measure(String server, Duration time) throws IOException {
        for (int i = 0; i < count; i++) {
            wires.connect(Addresses.parse(server));
        }
        var client = new EchoClient(wires, mode, count);
        client.warmUp();
        for (int i = 0; i < samples; i++) {
            ChildJvm.announce(Json.of(client.sample(time)));
        }
        Harness.finish();
        // The connections stay until the server has measured its memory, and ends this process.
        Harness.pause(Duration.ofMinutes(1));
    }
}
