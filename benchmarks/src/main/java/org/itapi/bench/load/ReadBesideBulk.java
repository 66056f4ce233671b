package org.itapi.bench.load;

import static org.itapi.tools.support.Connections.PATIENCE;

import java.lang.foreign.Arena;
import java.time.Duration;
import java.util.Map;
import java.util.function.DoubleSupplier;
import org.itapi.Access;
import org.itapi.Endpoint;
import org.itapi.LocalBuffer;
import org.itapi.RemoteBuffer;
import org.itapi.tools.support.Histogram;

/** The p99 of small Reads from a sleeping server: alone, beside huge Sends to it, and beside those to another adapter. */
public final class ReadBesideBulk {
    private static final Duration TIME = Duration.ofMillis(600);
    private static final Duration GAP = Duration.ofMillis(1);

    private final Host reader;
    private final Endpoint endpoint;
    private final LocalBuffer sink;
    private final RemoteBuffer source;

    private ReadBesideBulk(Host reader, Host server) {
        this.reader = reader;
        endpoint = reader.connectTo(server).client();
        sink = reader.zone.allocate(Long.BYTES).buffer();
        // Registered, because shm reads allocated memory without the server.
        source = server.zone
                .register(Arena.global().allocate(Long.BYTES), Access.REMOTE_READ)
                .remoteBuffer();
    }

    public static void main(String[] arguments) {
        try (var server = new Host(arguments[0]);
                var other = new Host(arguments[0]);
                var reader = new Host(arguments[0]);
                var sender = new Host(arguments[0])) {
            var reads = new ReadBesideBulk(reader, server);
            var toServer = new BulkSender(sender, server);
            var toOther = new BulkSender(sender, other);
            DoubleSupplier p99 = () -> reads.p99(GAP);
            reads.p99(Duration.ZERO);
            toServer.during(p99);
            Harness.report(
                    arguments,
                    () -> Map.of(
                            "control_p99_us", p99.getAsDouble(),
                            "p99_us", toServer.during(p99),
                            "elsewhere_p99_us", toOther.during(p99)));
        }
    }

    private double p99(Duration gap) {
        var times = new Histogram();
        for (long end = System.nanoTime() + TIME.toNanos(); System.nanoTime() - end < 0; ) {
            Harness.pause(gap);
            long start = System.nanoTime();
            endpoint.postRead(sink, source, 0);
            reader.completions.take(PATIENCE).orThrow();
            times.record(System.nanoTime() - start);
        }
        return times.percentile(99) / 1e3;
    }
}
