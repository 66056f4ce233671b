package org.itapi.bench.own;

import static org.itapi.tools.support.Connections.PATIENCE;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.itapi.Completion;
import org.itapi.CompletionDispatcher;
import org.itapi.ConnectionRequest;
import org.itapi.Endpoint;
import org.itapi.EventDispatcher;
import org.itapi.InterfaceAdapter;
import org.itapi.Listener;
import org.itapi.LocalBuffer;
import org.itapi.Operation;
import org.itapi.ProtectionZone;
import org.itapi.SharedReceiveQueue;
import org.itapi.tools.support.Addresses;
import org.itapi.tools.support.Affinity;
import org.itapi.tools.support.ChildJvm;
import org.itapi.tools.support.IdleEndpoints;
import org.itapi.tools.support.Json;

/**
 * What many connections cost the side that accepts them: time, memory and idle CPU. Each carries one message each way
 * before it is counted as idle. Arguments: {@code ADAPTER CPU CPU LATER}, where the last says whether to measure the
 * idle CPU again after the probes.
 *
 * <p>The JVM must have a fixed, pre-touched heap. Growth in resident memory is then all outside the heap, and the growth
 * of the live heap is added to it.
 */
public final class Footprint {
    /** The JVM's flags. */
    public static final List<String> FLAGS = List.of("-Xms512m", "-Xmx512m", "-XX:+AlwaysPreTouch");

    private static final int WARM_UP = 1000;
    private static final int COUNTED = 3000;
    private static final Duration IDLE = Duration.ofMillis(500);
    /** Outlasts the probes by which iwarp confirms its last messages, at the default peer timeout. */
    private static final Duration PROBES = Duration.ofSeconds(28);

    private final CompletionDispatcher completions;
    private final IdleEndpoints endpoints;
    private final LocalBuffer message;
    private boolean receivesPosted;

    private Footprint(InterfaceAdapter adapter) {
        ProtectionZone zone = adapter.createProtectionZone();
        completions = adapter.createCompletionDispatcher(256);
        endpoints = new IdleEndpoints(zone, completions);
        message = zone.allocate(Long.BYTES).buffer();
    }

    public static void main(String[] arguments) throws InterruptedException {
        try (var adapter = InterfaceAdapter.open(arguments[0])) {
            var side = new Footprint(adapter);
            if (Addresses.isHostAndPort(arguments[1])) {
                ChildJvm.exitWithParent();
                Affinity.pin(Integer.parseInt(arguments[2]));
                side.connect(Addresses.parse(arguments[1]));
                Thread.currentThread().join();
            }
            var requests = adapter.createRequestDispatcher(2 * IdleEndpoints.CONNECTING);
            Listener listener = adapter.listen(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), requests);
            try (var _ = ChildJvm.start(
                    Footprint.class, List.of(arguments[0], Addresses.format(listener.address()), arguments[2]))) {
                Affinity.pin(Integer.parseInt(arguments[1]));
                System.out.println(Json.of(side.measure(requests, Boolean.parseBoolean(arguments[3]))));
            }
        }
    }

    private void connect(InetSocketAddress address) {
        for (int count : List.of(WARM_UP, COUNTED)) {
            int first = endpoints.endpoints().size();
            endpoints.connect(address, count);
            postReceives();
            for (Endpoint endpoint : endpoints.endpoints().subList(first, first + count)) {
                endpoint.postSend(message, 0);
                receive();
            }
        }
    }

    private Map<String, Double> measure(EventDispatcher<ConnectionRequest> requests, boolean probes) {
        accept(requests, WARM_UP);
        long before = ProcessUse.residentBytes();
        long nanos = accept(requests, COUNTED);
        long after = ProcessUse.residentBytes();

        // The first wait lets the compilers finish.
        idlePercent(IDLE);
        double idle = idlePercent(IDLE);
        if (probes) {
            completions.await(PROBES);
        }
        return Map.of(
                "kib_per_endpoint",
                (after - before) / 1024.0 / COUNTED,
                "connections_per_s",
                COUNTED * 1e9 / nanos,
                "idle_cpu_percent",
                idle,
                "later_cpu_percent",
                probes ? idlePercent(IDLE.multipliedBy(4)) : idle);
    }

    /** Accepts connections and answers a message on each, and returns how long the accepting took. */
    private long accept(EventDispatcher<ConnectionRequest> requests, int count) {
        long start = System.nanoTime();
        endpoints.accept(requests, count);
        long nanos = System.nanoTime() - start;
        postReceives();
        for (int i = 0; i < count; i++) {
            receive().postSend(message, 0);
        }
        return nanos;
    }

    private void postReceives() {
        if (!receivesPosted) {
            queue().postReceive(message, 0);
            receivesPosted = true;
        }
    }

    private Endpoint receive() {
        while (true) {
            Completion done = completions.take(PATIENCE).orThrow();
            if (done.operation() == Operation.RECEIVE) {
                queue().postReceive(message, 0);
                return done.endpoint();
            }
        }
    }

    private SharedReceiveQueue queue() {
        return endpoints.endpoints().getFirst().options().sharedReceiveQueue().orElseThrow();
    }

    private double idlePercent(Duration time) {
        completions.drain(Completion::orThrow, Integer.MAX_VALUE);
        long before = ProcessUse.cpuNanos();
        long start = System.nanoTime();
        completions.await(time);
        long elapsed = System.nanoTime() - start;
        return 100.0 * (ProcessUse.cpuNanos() - before) / elapsed;
    }
}
