package org.itapi.it.roce;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import org.itapi.Access;
import org.itapi.AsyncEvent;
import org.itapi.ConnectOptions;
import org.itapi.ConnectionEvent;
import org.itapi.Counter;
import org.itapi.Endpoint;
import org.itapi.EventDispatcher;
import org.itapi.LocalBuffer;
import org.itapi.LocalMemoryRegion;
import org.itapi.PathInfo;
import org.itapi.PostFlags;
import org.itapi.RemoteBuffer;
import org.itapi.testing.Child;
import org.itapi.testing.Node;

/**
 * Writes a stream to a process in another network namespace, which checks each block, and reads some blocks back. It runs in
 * a namespace of its own, joined to the other by two links of MTU 1500. Takes "loss" or "cut", and the mebibytes.
 */
final class LossyNetworkRun extends Node {
    private static final int BLOCK = 1 << 20;
    private static final int SLOTS = 4;
    private static final InetAddress FIRST = InetAddress.ofLiteral("10.98.1.2");
    private static final InetAddress SECOND = InetAddress.ofLiteral("10.98.2.2");

    private final EventDispatcher<AsyncEvent> events = adapter.createAsyncDispatcher(8);
    private final LocalMemoryRegion slots =
            zone.allocate((long) SLOTS * BLOCK, Access.REMOTE_WRITE, Access.REMOTE_READ);
    private final Endpoint endpoint = endpoint(patient());

    private LossyNetworkRun() {
        super("roce");
    }

    public static void main(String[] arguments) throws IOException, InterruptedException {
        int blocks = Integer.parseInt(arguments[1]);
        try (var node = new LossyNetworkRun()) {
            if (arguments[0].equals("serve")) {
                node.serve(blocks);
            } else {
                node.send(blocks, arguments[0].equals("cut"));
            }
        }
    }

    private static long word(int block, int index) {
        return ((long) block * BLOCK + index + 1) * 0x9e3779b97f4a7c15L;
    }

    private static void verify(MemorySegment memory, int block) {
        for (int i = 0; i < BLOCK / Long.BYTES; i++) {
            if (memory.getAtIndex(JAVA_LONG, i) != word(block, i)) {
                throw new AssertionError("Word " + i + " of block " + block + " is wrong");
            }
        }
    }

    private LocalBuffer slot(int block) {
        return slots.slice((long) (block % SLOTS) * BLOCK, BLOCK);
    }

    private void serve(int blocks) throws IOException {
        Child.reply("started");
        System.in.read();
        Child.reply(adapter.listen(new InetSocketAddress(FIRST, 0), requests)
                .address()
                .getPort());
        IntStream.range(0, SLOTS).forEach(_ -> endpoint.postReceive(LocalBuffer.EMPTY, 0));
        requests.take(WAIT).accept(endpoint, slots.remoteBuffer().toBytes());
        for (int block = 0; block < blocks; block++) {
            assertEquals(block, completions.take(WAIT).orThrow().immediate());
            verify(slot(block).segment(), block);
            endpoint.postReceive(LocalBuffer.EMPTY, 0);
            endpoint.postSend(LocalBuffer.EMPTY, 0, PostFlags.UNSIGNALLED);
        }
        expect(ConnectionEvent.Kind.ESTABLISHED);
        expect(ConnectionEvent.Kind.DISCONNECTED);
        Child.reply(migrations());
    }

    private void send(int blocks, boolean cut) throws IOException, InterruptedException {
        try (var far = new Child(List.of("unshare", "--net"), List.of(), LossyNetworkRun.class, "serve", blocks)) {
            far.awaitReply();
            String there = "nsenter --net --target " + far.pid() + " ";
            for (int link = 1; link <= 2; link++) {
                shell("""
                        ip link add near%1$d type veth peer name far%1$d netns %2$d
                        ip address add 10.98.%1$d.1/24 dev near%1$d
                        ip link set near%1$d up
                        %3$s ip address add 10.98.%1$d.2/24 dev far%1$d
                        %3$s ip link set far%1$d up
                        """.formatted(link, far.pid(), there));
            }
            if (!cut) {
                String lose =
                        "nft 'table ip lossy { chain in { type filter hook input priority 0; numgen random mod 100 < 1 drop; }; }'\n";
                shell(lose + there + lose);
            }
            far.tell("");
            ConnectOptions options = ConnectOptions.defaults().withTimeout(WAIT);
            endpoint.connect(
                    new InetSocketAddress(FIRST, Integer.parseInt(far.awaitReply())),
                    cut ? options.withAlternatePath(adapter.path(SECOND)) : options);
            RemoteBuffer remote = RemoteBuffer.fromBytes(
                    expect(ConnectionEvent.Kind.ESTABLISHED).privateData());

            long startNs = System.nanoTime();
            // The far end goes down, so this side keeps its route and hears nothing at all.
            stream(blocks, remote, cut ? there + "ip link set far1 down" : "");
            long millis = (System.nanoTime() - startNs) / 1_000_000;
            PathInfo path = endpoint.connection().orElseThrow().path().orElseThrow();
            long resent = endpoint.statistics().count(Counter.RESENT_PACKETS);
            endpoint.disconnect();
            expect(ConnectionEvent.Kind.DISCONNECTED);

            assertEquals(List.of(cut ? SECOND : FIRST, 1024), List.of(path.destination(), path.mtu()));
            assertEquals(List.of(cut ? 1 : 0, cut ? 1 : 0), List.of(migrations(), Integer.parseInt(far.awaitReply())));
            assertTrue(resent >= (cut ? 1 : 5L * blocks), "only " + resent + " packets were sent again");
            Child.reply("roce: %d MiB intact %s, in %d ms, with %d packets sent again"
                    .formatted(blocks, cut ? "through a cut" : "under 1% loss each way", millis, resent));
        }
    }

    private void stream(int blocks, RemoteBuffer remote, String cutCommand) throws IOException, InterruptedException {
        int checked = 0;
        for (int block = 0; checked < blocks; ) {
            if (block == blocks || block - checked == SLOTS) {
                completions.take(WAIT).orThrow();
                checked++;
                continue;
            }
            MemorySegment source = slot(block).segment();
            for (int i = 0; i < BLOCK / Long.BYTES; i++) {
                source.setAtIndex(JAVA_LONG, i, word(block, i));
            }
            endpoint.postReceive(LocalBuffer.EMPTY, 0);
            endpoint.postWriteWithImmediate(
                    slot(block), remote.slice((long) (block % SLOTS) * BLOCK, BLOCK), block, 0, PostFlags.UNSIGNALLED);
            if (++block == blocks / 2 && !cutCommand.isEmpty()) {
                shell(cutCommand);
            }
        }
        slots.segment().fill((byte) 0);
        endpoint.postRead(slots.buffer(), remote, 0);
        completions.take(WAIT).orThrow();
        IntStream.range(blocks - SLOTS, blocks)
                .forEach(block -> verify(slot(block).segment(), block));
    }

    private int migrations() {
        var kinds = new ArrayList<AsyncEvent.Kind>();
        events.drain(event -> kinds.add(event.kind()), 8);
        return Collections.frequency(kinds, AsyncEvent.Kind.PATH_MIGRATED);
    }

    private static void shell(String commands) throws IOException, InterruptedException {
        assertEquals(
                0, new ProcessBuilder("sh", "-ec", commands).inheritIO().start().waitFor(), commands);
    }
}
