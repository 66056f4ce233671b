package org.itapi.bench.load;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.Map;
import org.itapi.Access;
import org.itapi.tools.support.Histogram;
import org.itapi.tools.support.Jvm;

/** The time to register a page and close its region, in a zone with 1,000 idle endpoints and in one with none. */
public final class RegionClose {
    private static final MemorySegment PAGE = Arena.global().allocate(4096);

    private RegionClose() {}

    public static void main(String[] arguments) {
        try (var client = new Host(arguments[0]);
                var empty = new Host(arguments[0]);
                var crowded = new Host(arguments[0])) {
            for (int i = 0; i < 1000; i++) {
                client.connectTo(crowded);
            }
            Jvm.warmUp(Duration.ofSeconds(2), () -> {
                sample(empty, crowded);
                return Jvm.compileMillis();
            });
            Harness.report(arguments, () -> sample(empty, crowded));
        }
    }

    private static Map<String, Double> sample(Host empty, Host crowded) {
        return Map.of("control_p50_us", micros(empty), "p50_us", micros(crowded));
    }

    private static double micros(Host host) {
        var times = new Histogram();
        long now = System.nanoTime();
        for (long end = now + Jvm.WARM_UP_PASS.toNanos() / 2; now - end < 0; ) {
            long before = now;
            host.zone.register(PAGE, Access.REMOTE_READ).close();
            now = System.nanoTime();
            times.record(now - before);
        }
        return times.percentile(50) / 1e3;
    }
}
