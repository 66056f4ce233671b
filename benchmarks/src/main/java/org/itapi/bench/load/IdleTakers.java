package org.itapi.bench.load;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.itapi.bench.own.ProcessUse;

/** The process's CPU time for one message, with 2,000 virtual threads in {@code take} and with one. */
public final class IdleTakers {
    /** The JVM's flags. A compiler thread that ended would take its CPU time out of the sum. */
    public static final List<String> FLAGS = List.of("-XX:-UseDynamicNumberOfCompilerThreads");

    private static final int EVENTS = 100;

    /** Long enough for the takers to fall asleep again. */
    private static final Duration GAP = Duration.ofMillis(2);

    private IdleTakers() {}

    public static void main(String[] arguments) {
        try (var client = new Host(arguments[0]);
                var lonely = new Host(arguments[0]);
                var crowded = new Host(arguments[0])) {
            Arrivals one = takers(client, lonely, 1);
            Arrivals many = takers(client, crowded, 2000);
            for (long end = System.nanoTime() + 2_000_000_000L; System.nanoTime() - end < 0; ) {
                send(one, Duration.ZERO);
                send(many, Duration.ZERO);
            }
            Harness.report(arguments, () -> Map.of("control_cpu_us", cpuMicros(one), "cpu_us", cpuMicros(many)));
        }
    }

    private static Arrivals takers(Host client, Host server, int count) {
        var arrivals = new Arrivals(client.connectTo(server));
        for (int i = 0; i < count; i++) {
            Harness.start(true, () -> arrivals.takeAll(server.completions));
        }
        return arrivals;
    }

    private static double cpuMicros(Arrivals arrivals) {
        Harness.pause(GAP.multipliedBy(25));
        long before = ProcessUse.cpuNanos();
        for (int i = 0; i < EVENTS; i++) {
            send(arrivals, GAP);
        }
        return (ProcessUse.cpuNanos() - before) / 1e3 / EVENTS;
    }

    private static void send(Arrivals arrivals, Duration gap) {
        arrivals.postReceive();
        arrivals.send();
        Harness.pause(gap);
    }
}
