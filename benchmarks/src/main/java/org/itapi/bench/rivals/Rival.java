package org.itapi.bench.rivals;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.itapi.tools.support.Affinity;
import org.itapi.tools.support.ChildJvm;
import org.itapi.tools.support.Histogram;
import org.itapi.tools.support.Json;
import org.itapi.tools.support.Jvm;
import org.jspecify.annotations.Nullable;

/**
 * Measures a {@link Channel} as {@code itapi perf} measures an adapter: the same warm-up, clock readings and histogram.
 * Arguments: {@code KIND latency|rate SECONDS CPU CPU}, or for its own second process {@code KIND serve ADDRESS CPU}.
 */
public final class Rival {
    private static final int SPINS_PER_YIELD = 1024;
    private static final int BATCH = 64;

    private final Channel channel;
    private final Histogram samples = new Histogram();

    private Rival(Channel channel) {
        this.channel = channel;
    }

    public static void main(String[] arguments) throws Exception {
        String kind = arguments[0];
        if (arguments[1].equals("serve")) {
            ChildJvm.exitWithParent();
            try (Channel channel = open(kind, arguments[2])) {
                ChildJvm.announce(channel.address());
                Affinity.pin(Integer.parseInt(arguments[3]));
                new Rival(channel).serve();
            }
        }
        try (Channel channel = open(kind, null);
                var server = ChildJvm.start(Rival.class, List.of(kind, "serve", channel.address(), arguments[4]))) {
            channel.connect(server.awaitAnnouncement());
            Affinity.pin(Integer.parseInt(arguments[3]));
            Duration time = Duration.ofNanos((long) (Double.parseDouble(arguments[2]) * 1e9));
            System.out.println(Json.of(new Rival(channel).measure(arguments[1].equals("latency"), time)));
        }
    }

    private static Channel open(String kind, @Nullable String client) throws Exception {
        return switch (kind) {
            case "cache-line" -> new CacheLineChannel(client);
            case "socket" -> new TcpChannel(client);
            case "aeron" -> new AeronChannel(client);
            case "jucx" -> new JucxChannel(client);
            case String udp when udp.startsWith("udp-") -> new UdpChannel(client, Integer.parseInt(udp.substring(4)));
            default -> throw new IllegalArgumentException("There is no rival '" + kind + "'.");
        };
    }

    private void serve() throws Exception {
        while (true) {
            awaitPing();
            channel.send(Channel.PING);
        }
    }

    private Map<String, Double> measure(boolean latency, Duration time) {
        // The server runs the same code, so its compilers come to rest at about the same time.
        Jvm.warmUp(Duration.ofSeconds(5), () -> {
            pass(latency, Jvm.WARM_UP_PASS);
            return Jvm.compileMillis();
        });
        return pass(latency, time);
    }

    private Map<String, Double> pass(boolean latency, Duration time) {
        try {
            return latency ? pingPong(time.toNanos()) : stream(time.toNanos());
        } catch (Exception e) {
            throw new IllegalStateException(e);
        }
    }

    private Map<String, Double> pingPong(long nanos) throws Exception {
        samples.clear();
        channel.send(Channel.PING);
        long start = System.nanoTime();
        for (long before = start; before - start < nanos; ) {
            awaitPing();
            channel.send(Channel.PING);
            long now = System.nanoTime();
            samples.record(now - before);
            before = now;
        }
        awaitPing();
        return Map.of(
                "p50_us", samples.percentile(50) / 2e3,
                "p99_us", samples.percentile(99) / 2e3,
                "p999_us", samples.percentile(99.9) / 2e3);
    }

    private Map<String, Double> stream(long nanos) throws Exception {
        long start = System.nanoTime();
        long sent = 0;
        for (; System.nanoTime() - start < nanos; sent += BATCH) {
            for (int i = 0; i < BATCH; i++) {
                channel.send(Channel.DATA);
            }
        }
        channel.send(Channel.PING);
        awaitPing();
        return Map.of("messages_per_s", sent * 1e9 / (System.nanoTime() - start));
    }

    @SuppressWarnings("ThreadPriorityCheck") // As in itapi perf.
    private void awaitPing() throws Exception {
        for (int spins = 1; !channel.poll(); spins++) {
            if (spins % SPINS_PER_YIELD == 0) {
                Thread.yield();
            }
        }
    }
}
