package org.itapi.sockets;

import static org.itapi.sockets.Network.bytes;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.stream.Stream;
import org.itapi.Access;
import org.itapi.Capability;
import org.itapi.ItException;
import org.itapi.LocalMemoryRegion;
import org.itapi.RemoteBuffer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

@ParameterizedClass
@MethodSource("org.itapi.sockets.Network#adapters")
@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class RemoteMemoryTest {
    private final Network network;
    private final RdmaSocket client;
    private final RdmaSocket server;

    RemoteMemoryTest(String name) throws IOException {
        network = new Network(name);
        Network.Pair pair = network.pair();
        client = pair.rdmaClient();
        server = pair.rdmaServer();
    }

    @AfterEach
    void close() {
        network.close();
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 13, 3_000_001})
    void heapAndDirectBuffersGoBothWays(int size) throws Exception {
        byte[] data = bytes(size);
        LocalMemoryRegion region = server.expose(size + 5, Access.REMOTE_READ, Access.REMOTE_WRITE);
        RemoteBuffer remote = region.remoteBuffer().slice(5, size);
        for (ByteBuffer buffer : List.of(ByteBuffer.allocate(size + 3), ByteBuffer.allocateDirect(size + 3))) {
            region.segment().fill((byte) 0);
            buffer.position(3).put(3, data);
            assertEquals(
                    size, client.writeRemote(remote, buffer.asReadOnlyBuffer()).get());
            assertEquals(ByteBuffer.wrap(data), region.segment().asSlice(5).asByteBuffer());
            buffer.put(3, new byte[size]);
            // Nobody waits on this future itself, so no caller does the work.
            assertEquals(size, client.readRemote(remote, buffer).copy().get());
            assertEquals(ByteBuffer.wrap(data), buffer);
        }
    }

    @Test
    void operationsTakeEffectInTheOrderOfTheirCalls() throws Exception {
        RemoteBuffer remote = server.expose(Arena.ofAuto().allocate(300_000), Access.REMOTE_READ, Access.REMOTE_WRITE)
                .remoteBuffer();
        byte[][] seen = new byte[12][300_000];
        var futures = new ArrayList<CompletableFuture<Long>>();
        for (int i = 0; i < seen.length; i++) {
            futures.add(client.writeRemote(remote, ByteBuffer.wrap(filled(i))));
            futures.add(client.readRemote(remote, ByteBuffer.wrap(seen[i])));
        }
        futures.forEach(CompletableFuture::join);
        for (int i = 0; i < seen.length; i++) {
            assertArrayEquals(filled(i), seen[i]);
        }
    }

    @Test
    void atomicsOfManyThreadsShareTheConnectionWithItsStream() throws Exception {
        LocalMemoryRegion region = server.expose(8, Access.REMOTE_ATOMIC);
        RemoteBuffer counter = region.remoteBuffer();
        if (!network.adapter.info().has(Capability.ATOMICS)) {
            assertTrue(failure(client.fetchAdd(counter, 1)).getMessage().contains("no atomic"));
            return;
        }
        Task<Integer> reader = Task.call(false, client.getInputStream()::read);
        Task.run(() -> client.getOutputStream().write(bytes(1 << 20)));
        var adders = Stream.of(true, false, true, false)
                .map(virtual -> Task.call(
                        virtual,
                        () -> Stream.generate(() -> client.fetchAdd(counter, 1).join())
                                .limit(50)
                                .toList()))
                .toList();
        assertArrayEquals(bytes(1 << 20), server.getInputStream().readNBytes(1 << 20));
        Set<Long> olds = new HashSet<>();
        for (var adder : adders) {
            olds.addAll(adder.join());
        }
        assertEquals(200, olds.size());
        assertEquals(200, client.compareSwap(counter, 7, 9).join());
        assertEquals(200, client.compareSwap(counter, 200, -4).join());
        assertEquals(-4, region.segment().get(ValueLayout.JAVA_LONG, 0));
        server.getOutputStream().write(1);
        assertEquals(1, reader.join());
    }

    @Test
    void aStageMayWaitForAnotherOperation() throws Exception {
        RemoteBuffer remote = server.expose(1 << 20, Access.REMOTE_READ).remoteBuffer();
        var first = client.readRemote(remote, ByteBuffer.allocate(1 << 20));
        var second = client.readRemote(remote, ByteBuffer.allocate(8));
        assertEquals(
                (1 << 20) + 8 + 1,
                first.thenApply(length -> length
                                + second.join()
                                + client.readRemote(remote, ByteBuffer.allocate(1))
                                        .join())
                        .get());
    }

    @Test
    void wrongArgumentsAreRefusedAtTheCall() throws Exception {
        RemoteBuffer remote = server.expose(16, Access.REMOTE_READ).remoteBuffer();
        assertThrows(
                IllegalArgumentException.class,
                () -> client.readRemote(remote, ByteBuffer.allocate(17)).join());
        assertThrows(
                IllegalArgumentException.class,
                () -> client.readRemote(remote, ByteBuffer.allocate(8).asReadOnlyBuffer())
                        .join());
        assertThrows(
                IllegalArgumentException.class,
                () -> client.fetchAdd(remote.slice(4, 8), 1).join());
        assertThrows(
                IllegalArgumentException.class,
                () -> client.fetchAdd(remote.slice(0, 7), 1).join());
        try (Arena confined = Arena.ofConfined()) {
            assertThrows(
                    IllegalArgumentException.class,
                    () -> client.readRemote(remote, confined.allocate(8)).join());
        }
        assertThrows(ItException.class, () -> server.expose(MemorySegment.ofArray(new byte[8]), Access.REMOTE_READ));
        failure(network.rdma.socketFactory().createSocket().fetchAdd(remote, 1));
        assertEquals(16, client.readRemote(remote, ByteBuffer.allocate(16)).join());
    }

    @Test
    void localMemoryThatIsGoneFailsOnlyItsOperation(@TempDir Path folder) throws Exception {
        RemoteBuffer remote =
                server.expose(8192, Access.REMOTE_READ, Access.REMOTE_WRITE).remoteBuffer();
        MemorySegment freed;
        try (Arena arena = Arena.ofShared()) {
            freed = arena.allocate(8);
        }
        failure(client.readRemote(remote, freed));
        failure(client.writeRemote(remote, freed));
        try (var file = FileChannel.open(
                folder.resolve("cut"), StandardOpenOption.CREATE, StandardOpenOption.READ, StandardOpenOption.WRITE)) {
            ByteBuffer mapped = file.map(FileChannel.MapMode.READ_WRITE, 0, 8192);
            file.truncate(0);
            failure(client.writeRemote(remote, mapped));
            failure(client.readRemote(remote, mapped));
        }
        assertEquals(8, client.readRemote(remote, ByteBuffer.allocate(8)).join());
    }

    @Test
    void aStaleKeyFailsTheWriteAndBreaksTheConnection() throws Exception {
        LocalMemoryRegion region = server.expose(8, Access.REMOTE_WRITE);
        RemoteBuffer stale = region.remoteBuffer();
        region.close();
        assertInstanceOf(
                ItException.class,
                failure(client.writeRemote(stale, ByteBuffer.allocate(8))).getCause());
        assertThrows(SocketException.class, () -> client.getInputStream().read());
        assertThrows(SocketException.class, () -> server.getInputStream().read());
    }

    @Test
    void aKeyWorksOnItsOwnConnectionAlone() throws Exception {
        LocalMemoryRegion region = server.expose(8, Access.REMOTE_READ, Access.REMOTE_WRITE);
        RdmaSocket other = network.pair().rdmaClient();
        failure(other.writeRemote(region.remoteBuffer(), ByteBuffer.wrap(bytes(8))));
        var sink = ByteBuffer.wrap(bytes(8));
        client.readRemote(region.remoteBuffer(), sink).join();
        assertEquals(0, sink.getLong());
    }

    @Test
    void aCloseTakesExposedMemoryBackAtOnce() throws Exception {
        try (Arena arena = Arena.ofShared()) {
            LocalMemoryRegion region = server.expose(arena.allocate(8), Access.REMOTE_READ);
            RemoteBuffer remote = region.remoteBuffer();
            server.close();
            assertFalse(region.isOpen());
            failure(client.readRemote(remote, ByteBuffer.allocate(8)));
            assertThrows(SocketException.class, () -> server.expose(8));
        }
    }

    static IOException failure(CompletableFuture<Long> future) {
        return assertInstanceOf(
                IOException.class,
                assertThrows(CompletionException.class, future::join).getCause());
    }

    private static byte[] filled(int value) {
        byte[] bytes = new byte[300_000];
        Arrays.fill(bytes, (byte) value);
        return bytes;
    }
}
