package org.itapi.tools.perf;

import static org.itapi.tools.support.Connections.PATIENCE;

import java.lang.foreign.ValueLayout;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import org.itapi.ConnectOptions;
import org.itapi.ConnectionEvent;
import org.itapi.ConnectionInfo;
import org.itapi.InterfaceAdapter;
import org.itapi.PostFlags;
import org.itapi.RemoteBuffer;
import org.itapi.Status;
import org.itapi.tools.support.Addresses;
import org.itapi.tools.support.CommandFailure;
import org.itapi.tools.support.Connections;
import org.itapi.tools.support.IdleEndpoints;
import org.itapi.tools.support.Jvm;
import org.itapi.tools.support.Text;
import org.jspecify.annotations.Nullable;

/**
 * The measuring side of a session. It makes <em>passes</em>: new payload, timed rounds, and a check of what arrived on
 * both sides. The warm-up is many short passes, and the measurement one more.
 */
final class PerfClient {
    private static final long ROUND_NANOS = Duration.ofMillis(50).toNanos();

    private static final int TLS_RECORD = 1 << 14;

    private final Link link;
    private final Buffers buffers;
    private final Plan plan;
    private final ClientLoops loops;
    private long seed = Buffers.SERVER_SEED;
    private @Nullable Result result;

    /** @param allocatedBytes on the heap, by all threads of both sides */
    record Pass(long operations, long nanos, long allocatedBytes, long compileMillis) {}

    private PerfClient(Link link, Plan plan) {
        this.link = link;
        this.buffers = link.buffers;
        this.plan = plan;
        this.loops = ClientLoops.of(link, plan);
    }

    static Result measure(
            InterfaceAdapter adapter, InetSocketAddress server, Plan plan, Duration warmUp, Duration time) {
        try (var link = Link.open(adapter, plan, false);
                var idle = new IdleEndpoints(link.zone, link.completions)) {
            connect(link, server, plan);
            idle.connect(server, plan.idle());
            var client = new PerfClient(link, plan);
            plan.onThread(() -> Connections.converse(link.connections, () -> link.run(() -> client.run(warmUp, time))));
            if (client.result == null) {
                throw new CommandFailure("The server disconnected before the test was over.");
            }
            link.endpoint.disconnect();
            Connections.awaitEnd(link.connections);
            return client.result;
        }
    }

    private static void connect(Link link, InetSocketAddress server, Plan plan) {
        link.endpoint.connect(
                server,
                ConnectOptions.defaults()
                        .withPrivateData(plan.offer(link.buffers.region.remoteBuffer()))
                        .withTimeout(PATIENCE));
        ConnectionEvent outcome = link.connections.take(PATIENCE.multipliedBy(2));
        if (outcome.status() == Status.REJECTED) {
            String reason = new String(outcome.privateData(), StandardCharsets.UTF_8).replace("\0", "");
            throw new CommandFailure("The server at %s refused the test. %s"
                    .formatted(Addresses.format(server), Text.printable(reason)));
        }
        link.aimAt(RemoteBuffer.fromBytes(outcome.orThrow().privateData()));
    }

    private void run(Duration warmUp, Duration time) {
        boolean tls =
                link.endpoint.connection().flatMap(ConnectionInfo::peerIdentity).isPresent();
        // Short messages make as many records in far fewer bytes.
        long least = tls && plan.size() >= TLS_RECORD ? Jvm.TLS_WARM_UP_BYTES : 0;
        boolean warm = Jvm.warmUp(
                warmUp, () -> pass(Jvm.WARM_UP_PASS).compileMillis(), () -> loops.posted * plan.size() >= least);
        Pass pass = pass(time);
        result = new Result(link.zone.adapter().name(), plan, pass, loops.samples, warm);
    }

    private Pass pass(Duration time) {
        buffers.fillSource(++seed);
        buffers.clearSink();
        loops.samples.clear();
        loops.mark();
        Report before = fetchReport();
        long postedBefore = loops.posted;
        long allocatedBefore = Jvm.allocatedBytes();

        long start = System.nanoTime();
        long elapsed = 0;
        do {
            loops.round(start + Math.min(elapsed + ROUND_NANOS, time.toNanos()));
            elapsed = System.nanoTime() - start;
        } while (elapsed < time.toNanos());

        long allocated = Jvm.allocatedBytes() - allocatedBefore;
        Report after = fetchReport();
        check(after);
        return new Pass(
                loops.posted - postedBefore,
                elapsed,
                allocated + after.allocatedBytes() - before.allocatedBytes(),
                Jvm.compileMillis() + after.compileMillis());
    }

    private void check(Report server) {
        Workload workload = plan.workload();
        if (workload == Workload.ATOMIC_LAT) {
            long last = buffers.segment.get(ValueLayout.JAVA_LONG, buffers.sink);
            checkCount("the server's counter holds", last + 1);
            return;
        }
        if (workload.sends()) {
            checkCount("the server received", server.received());
        }
        // The loop of write-lat has checked the last byte already.
        int length = workload == Workload.WRITE_LAT ? plan.size() - 1 : plan.size();
        if (workload.reads() || workload.isPingPong()) {
            buffers.checkSink(Buffers.SERVER_SEED, length, "client");
        }
        if (!workload.reads()) {
            fetch(buffers.sink, plan.size());
            buffers.checkSink(seed, length, "server");
        }
    }

    private void checkCount(String what, long count) {
        if (count != loops.posted) {
            throw new CommandFailure("Count mismatch: %d were posted, but %s %d.".formatted(loops.posted, what, count));
        }
    }

    private Report fetchReport() {
        fetch(Buffers.REPORT, Report.BYTES);
        return Report.read(buffers.segment);
    }

    /** Copies part of the server's memory to the same place in ours. */
    private void fetch(long offset, long length) {
        link.pending++;
        link.read(offset, offset, length, PostFlags.NONE);
        link.drain();
    }
}
