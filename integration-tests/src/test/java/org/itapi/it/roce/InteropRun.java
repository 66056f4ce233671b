package org.itapi.it.roce;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.itapi.Access;
import org.itapi.AddressHandle;
import org.itapi.Completion;
import org.itapi.ConnectOptions;
import org.itapi.ConnectionEvent;
import org.itapi.DatagramEndpoint;
import org.itapi.Endpoint;
import org.itapi.EventDispatcher;
import org.itapi.LocalBuffer;
import org.itapi.LocalMemoryRegion;
import org.itapi.PostFlags;
import org.itapi.RemoteBuffer;
import org.itapi.ServiceReply;
import org.itapi.ServiceRequest;
import org.itapi.testing.Node;

/**
 * One of two processes on different providers, each of which serves the other and then uses it. Takes the adapter, its own
 * address, the peer's, and whether it goes first.
 */
final class InteropRun extends Node {
    private static final int PORT = 7300;
    private static final int SIZE = 100_000;
    private static final InetSocketAddress GROUP = new InetSocketAddress(InetAddress.ofLiteral("239.255.47.91"), PORT);

    private final InetSocketAddress peer;
    private final EventDispatcher<ServiceRequest> lookups = adapter.createServiceDispatcher(4);
    private final LocalMemoryRegion local = zone.allocate(2L * SIZE);
    private final DatagramEndpoint datagrams;
    private final AddressHandle group;

    private InteropRun(String name, InetAddress own, InetAddress other) {
        super(name);
        peer = new InetSocketAddress(other, PORT);
        datagrams = zone.createDatagramEndpoint(own, completions);
        group = datagrams.join(GROUP, WAIT);
        adapter.listen(new InetSocketAddress(own, PORT), requests);
        adapter.listenForLookups(new InetSocketAddress(own, PORT), lookups);
    }

    public static void main(String[] arguments) throws IOException {
        try (var run = new InteropRun(
                arguments[0], InetAddress.ofLiteral(arguments[1]), InetAddress.ofLiteral(arguments[2]))) {
            Path shared = Path.of(System.getenv("LAB_SHARED"));
            Files.createFile(shared.resolve(arguments[1]));
            while (!Files.exists(shared.resolve(arguments[2]))) {
                LockSupport.parkNanos(200_000_000);
            }
            boolean first = Boolean.parseBoolean(arguments[3]);
            for (boolean serves : List.of(!first, first)) {
                if (serves) {
                    run.serve();
                } else {
                    run.use();
                }
            }
            System.out.println(arguments[0] + ": both roles work");
        }
    }

    private static MemorySegment pattern() {
        byte[] bytes = new byte[SIZE];
        new Random(1).nextBytes(bytes);
        return MemorySegment.ofArray(bytes);
    }

    private void serve() {
        LocalMemoryRegion shared =
                zone.allocate(SIZE + 8, Access.REMOTE_READ, Access.REMOTE_WRITE, Access.REMOTE_ATOMIC);
        Endpoint endpoint = endpoint(patient());
        endpoint.postReceive(LocalBuffer.EMPTY, 0);
        requests.take(WAIT).accept(endpoint, shared.remoteBuffer().toBytes());
        expect(ConnectionEvent.Kind.ESTABLISHED);
        Completion written = next();
        assertEquals(List.of(0x01020304, (long) SIZE), List.of(written.immediate(), written.length()));
        // The Send that follows finds no receive at first.
        LockSupport.parkNanos(300_000_000);
        endpoint.postReceive(local.slice(SIZE, SIZE), 1);
        assertEquals(SIZE, next().length());
        assertEquals(-1, pattern().mismatch(local.segment().asSlice(SIZE)));
        expect(ConnectionEvent.Kind.DISCONNECTED);
        assertEquals(-9, shared.segment().get(JAVA_LONG, SIZE));

        datagrams.postReceive(local.slice(0, 1024), 2);
        lookups.take(WAIT).reply(datagrams, new byte[] {42});
        Completion asked = next();
        assertEquals(1001, asked.length());
        datagrams.postSend(local.slice(0, 7), zone.createAddressHandle(asked.source()), 3, PostFlags.UNSIGNALLED);
        datagrams.postSend(local.slice(0, 9), group, 4);
        next();
    }

    private void use() {
        Endpoint endpoint = endpoint(patient());
        endpoint.connect(peer, ConnectOptions.defaults().withTimeout(WAIT));
        RemoteBuffer remote =
                RemoteBuffer.fromBytes(expect(ConnectionEvent.Kind.ESTABLISHED).privateData());
        local.segment().fill((byte) 0).copyFrom(pattern());
        endpoint.postWriteWithImmediate(local.slice(0, SIZE), remote, 0x01020304, 0);
        endpoint.postSend(local.slice(0, SIZE), 1);
        endpoint.postRead(local.slice(SIZE, SIZE), remote.slice(0, SIZE), 2);
        IntStream.range(0, 3).forEach(cookie -> assertEquals(cookie, next().cookie()));
        assertEquals(-1, pattern().mismatch(local.segment().asSlice(SIZE)));
        RemoteBuffer counter = remote.slice(SIZE, 8);
        endpoint.postFetchAdd(local.slice(0, 8), counter, 0x0102, 3);
        endpoint.postCompareSwap(local.slice(8, 8), counter, 0x0102, -9, 4);
        endpoint.postCompareSwap(local.slice(16, 8), counter, 0x0102, 5, 5);
        IntStream.range(3, 6).forEach(cookie -> assertEquals(cookie, next().cookie()));
        assertArrayEquals(
                new long[] {0, 0x0102, -9}, local.segment().asSlice(0, 24).toArray(JAVA_LONG));
        endpoint.disconnect();
        expect(ConnectionEvent.Kind.DISCONNECTED);

        ServiceReply reply = adapter.lookup(peer, new byte[0], WAIT);
        assertEquals(42, reply.privateData()[0]);
        datagrams.postReceive(local.slice(SIZE, 64), 6);
        datagrams.postReceive(local.slice(SIZE, 64), 7);
        datagrams.postSend(local.slice(0, 1001), zone.createAddressHandle(reply.address()), 8, PostFlags.UNSIGNALLED);
        long one = next().length();
        assertEquals(Set.of(7L, 9L), Set.of(one, next().length()), "the answer, and the datagram to the group");
    }

    private Completion next() {
        return completions.take(WAIT).orThrow();
    }
}
