package org.itapi.it.chaos;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.sun.management.ThreadMXBean;
import java.lang.foreign.ValueLayout;
import java.lang.management.ManagementFactory;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongConsumer;
import java.util.stream.IntStream;
import org.itapi.Access;
import org.itapi.Completion;
import org.itapi.CompletionView;
import org.itapi.ConnectionEvent.Kind;
import org.itapi.Endpoint;
import org.itapi.LocalMemoryRegion;
import org.itapi.PostFlags;
import org.itapi.RemoteBuffer;
import org.itapi.Status;
import org.itapi.testing.Child;
import org.itapi.testing.Deadline;
import org.itapi.testing.LoggedErrors;
import org.itapi.testing.Node;

/** Repeats operations, and then connections, between two adapters, and compares the footprint after a tenth with the last. */
final class SoakRun {
    /** A round is 16 each of Write, Read, atomic, Send and receive. */
    private static final int ROUND = 80;

    private static final int RECEIVES = 256;
    private static final int BATCH = 100;
    private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();

    private final Node client;
    private final Node server;
    private final InetSocketAddress address;
    private final LocalMemoryRegion local;
    private final LocalMemoryRegion remote;
    private long allocating;

    private SoakRun(Node client, Node server) {
        this.client = client;
        this.server = server;
        address = server.listen();
        local = client.zone.allocate(4096);
        remote = server.zone.allocate(4096, Access.REMOTE_READ, Access.REMOTE_WRITE, Access.REMOTE_ATOMIC);
    }

    /** Takes the adapter, the number of operations and the number of connections. */
    public static void main(String[] arguments) {
        LoggedErrors.watch();
        try (var client = new Node(arguments[0]);
                var server = new Node(arguments[0])) {
            var run = new SoakRun(client, server);
            run.operations(Long.parseLong(arguments[1]));
            run.soak(arguments[2] + " connections", Long.parseLong(arguments[2]), run::connection);
        }
        LoggedErrors.assertNone();
    }

    private void soak(String what, long steps, LongConsumer step) {
        Footprint before = null;
        for (long i = 0; i < steps; i++) {
            before = i == steps / 10 ? Footprint.settled() : before;
            step.accept(i);
        }
        Footprint after = Footprint.settled();
        for (int looks = 0; looks < 20 && !after.isFlatSince(before); looks++) {
            after = Footprint.settled();
        }
        Child.reply("%s, %s: from %s; to %s".formatted(client.adapter.name(), what, before, after));
        assertTrue(after.isFlatSince(before), what + " leak");
    }

    private void operations(long count) {
        long rounds = Math.ceilDiv(count, ROUND);
        try (Endpoint near = client.endpoint(Node.patient());
                Endpoint far = server.endpoint(Node.patient())) {
            client.connect(near, server, address, far);
            soak(count + " operations", rounds, round -> round(near, far, round));
            Child.reply("%s: %d of %d rounds of posts and polls allocated"
                    .formatted(client.adapter.name(), allocating, rounds));
            // Not the steady state: the first rounds, and those that take over from the adapter's thread after a pause.
            assertTrue(allocating < rounds / 2, "posting and polling allocate in the steady state");
            keptCompletions(near, far, count / 10);
            assertEquals(16 * rounds, remote.segment().get(ValueLayout.JAVA_LONG, 0), "the sum of the atomics");
        }
        client.expect(Kind.DISCONNECTED);
        server.expect(Kind.DISCONNECTED);
    }

    /** In every other round the Writes complete silently, with the operation behind them. */
    private void round(Endpoint near, Endpoint far, long round) {
        RemoteBuffer target = remote.remoteBuffer();
        PostFlags write = round % 2 == 0 ? PostFlags.NONE : PostFlags.UNSIGNALLED;
        var deadline = new Deadline("a round's completions");
        long before = THREADS.getCurrentThreadAllocatedBytes();
        for (int i = 0; i < 16; i++) {
            assertTrue(far.tryPostReceive(remote, 1024, 64, i, PostFlags.NONE)
                    && near.tryPostWrite(local, 0, 64, target, 64, i, write.with(PostFlags.MORE))
                    && near.tryPostRead(local, 64, 64, target, 64, i, PostFlags.MORE)
                    && near.tryPostFetchAdd(local, 128, target, 0, 1, i, PostFlags.MORE)
                    && near.tryPostSend(local, 0, 64, i, i < 15 ? PostFlags.MORE : PostFlags.NONE));
        }
        for (int left = round % 2 == 0 ? ROUND : ROUND - 16; left > 0; deadline.check()) {
            left -= server.completions.poll(SoakRun::succeeded, ROUND)
                    + client.completions.poll(SoakRun::succeeded, ROUND);
        }
        allocating += THREADS.getCurrentThreadAllocatedBytes() > before ? 1 : 0;
    }

    /** Sends numbered messages. Another thread checks each batch of completions while later ones are being polled. */
    private void keptCompletions(Endpoint near, Endpoint far, long count) {
        CompletableFuture<Void> checked = CompletableFuture.completedFuture(null);
        for (long first = 0; first < count; first += BATCH) {
            for (int i = 0; i < BATCH; i++) {
                local.segment().set(ValueLayout.JAVA_LONG, 8L * i, first + i);
                far.postReceive(remote.slice(1024 + 8L * i, 8), first + i);
                near.postSend(local.slice(8L * i, 8), first + i, i < BATCH - 1 ? PostFlags.MORE : PostFlags.NONE);
            }
            var kept = new ArrayList<Completion>();
            for (int i = 0; i < BATCH; i++) {
                client.completions.take(Node.WAIT).orThrow();
                kept.add(server.completions.take(Node.WAIT));
                assertEquals(first + i, remote.segment().get(ValueLayout.JAVA_LONG, 1024 + 8L * i));
            }
            long base = first;
            checked = checked.thenRunAsync(
                    () -> IntStream.range(0, BATCH)
                            .forEach(i ->
                                    assertEquals(base + i, kept.get(i).orThrow().cookie())),
                    Thread::startVirtualThread);
            if (first % (100 * BATCH) == 0) {
                checked.join();
            }
        }
        checked.join();
        Child.reply("%s: %d numbered messages, kept and checked".formatted(client.adapter.name(), count));
    }

    private static void succeeded(CompletionView completion) {
        assertEquals(Status.SUCCESS, completion.status());
    }

    /** Connects, moves data, and ends with 256 receives posted, in each of the four ways in turn. */
    private void connection(long index) {
        try (Endpoint near = client.endpoint(Node.patient());
                Endpoint far = server.endpoint(Node.patient().withReceiveDepth(RECEIVES));
                LocalMemoryRegion memory = server.zone.allocate(4096, Access.REMOTE_READ)) {
            for (int i = 0; i < RECEIVES; i++) {
                far.postReceive(memory.buffer(), i);
            }
            client.connect(near, server, address, far);
            near.postRead(local.buffer(), memory.remoteBuffer(), 0);
            client.completions.take(Node.WAIT).orThrow();
            Endpoint ender = index % 2 == 0 ? near : far;
            if (index % 4 < 2) {
                ender.disconnect();
            } else {
                ender.close();
            }
            client.expect(Kind.DISCONNECTED);
            server.expect(Kind.DISCONNECTED);
            assertEquals(
                    RECEIVES,
                    server.completions.poll(flushed -> assertEquals(Status.FLUSHED, flushed.status()), RECEIVES + 1));
        }
    }
}
