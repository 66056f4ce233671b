package org.itapi.sockets;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.itapi.sockets.Network.HOST;
import static org.itapi.sockets.Network.MIB;
import static org.itapi.sockets.Network.bytes;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import org.itapi.sockets.core.Acceptor;
import org.itapi.sockets.core.Connection;
import org.itapi.sockets.core.Hub;
import org.itapi.sockets.core.Request;
import org.itapi.sockets.core.SharedPoller;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/** Every wait here is for the callback alone, so a lost event hangs the test. */
@ParameterizedClass
@MethodSource("org.itapi.sockets.Network#adapters")
@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class ChannelTest {
    private static final InetSocketAddress ANY_PORT = new InetSocketAddress(HOST, 0);

    private final Network network;
    private final Semaphore ready = new Semaphore(0);

    ChannelTest(String name) {
        network = new Network(name);
    }

    @AfterEach
    void close() {
        network.close();
    }

    @Test
    void anEventLoopWritesAndReadsThroughAnEcho() throws Exception {
        RdmaServerChannel listener = network.rdma.listen(ANY_PORT, 0);
        assertNull(listener.accept());
        var overlapped = new AtomicBoolean();
        listener.onReady(() -> serve(listener, overlapped));
        RdmaChannel channel = connect(listener.localAddress());
        byte[] data = bytes(12 * MIB);
        ByteBuffer[] sources = {
            ByteBuffer.wrap(data, 0, 5),
            ByteBuffer.allocate(0),
            ByteBuffer.allocateDirect(data.length - 5).put(0, data, 5, data.length - 5)
        };
        var sink = ByteBuffer.allocateDirect(data.length + 1);
        while (true) {
            if (sources[2].hasRemaining() && channel.write(sources) > 0 && !sources[2].hasRemaining()) {
                channel.shutdownOutput();
            }
            if (channel.read(sink) < 0) {
                break;
            }
            ready.acquire();
        }
        assertEquals(ByteBuffer.wrap(data), sink.flip());
        assertFalse(overlapped.get(), "two calls of one callback overlapped");
    }

    @Test
    void aFullChannelTakesNothingUntilThePeerReads() throws Exception {
        ServerSocket listener = network.listen();
        listener.setReceiveBufferSize(64 << 10);
        RdmaChannel channel = connect((InetSocketAddress) listener.getLocalSocketAddress());
        Socket peer = listener.accept();
        assertEquals(peer.getRemoteSocketAddress(), channel.localAddress().orElseThrow());
        var source = ByteBuffer.wrap(bytes(1 << 20));
        assertEquals(0, channel.read(ByteBuffer.allocate(1)));
        assertTrue(channel.write(source) <= 64 << 10);
        Task<byte[]> reader = Task.call(false, peer.getInputStream()::readAllBytes);
        while (source.hasRemaining()) {
            ready.acquire();
            channel.write(source);
        }
        channel.close();
        assertArrayEquals(source.array(), reader.join());
        assertFalse(channel.isOpen());
        assertThrows(ClosedChannelException.class, () -> channel.read(ByteBuffer.allocate(1)));
    }

    @Test
    void aRefusedConnectAndAResetAreAnnounced() throws Exception {
        ServerSocket listener = network.listen();
        var address = (InetSocketAddress) listener.getLocalSocketAddress();
        RdmaChannel channel = connect(address);
        listener.close();
        assertThrows(SocketException.class, () -> {
            while (channel.read(ByteBuffer.allocate(1)) == 0) {
                ready.acquire();
            }
        });
        assertThrows(ConnectException.class, () -> connect(address));
    }

    @Test
    void bytesThatCameBeforeTheCallbackAreAnnounced() throws Exception {
        RdmaServerChannel listener = network.rdma.listen(ANY_PORT, 0);
        network.connect(listener.localAddress().getPort()).getOutputStream().write(bytes(100_000));
        RdmaChannel channel = listener.accept();
        var called = new CompletableFuture<Boolean>();
        channel.onReady(() -> called.complete(true));
        assertTrue(called.get());
        assertTrue(channel.read(ByteBuffer.allocate(10)) > 0);
    }

    @Test
    void aBufferWhoseFileWasCutMovesNothing(@TempDir Path folder) throws Exception {
        moveBytesAroundACutFile(folder, 1);
    }

    /** Compiled code reports a missing page late. */
    @Test
    @Tag("slow")
    void aBufferWhoseFileWasCutMovesNothingInHotCode(@TempDir Path folder) throws Exception {
        moveBytesAroundACutFile(folder, 20_000);
    }

    private void moveBytesAroundACutFile(Path folder, int warmUps) throws Exception {
        RdmaServerChannel listener = network.rdma.listen(ANY_PORT, 0);
        RdmaChannel writer = connect(listener.localAddress());
        RdmaChannel reader = listener.accept();
        try (var file = FileChannel.open(folder.resolve("cut"), CREATE, READ, WRITE)) {
            ByteBuffer mapped = file.map(FileChannel.MapMode.READ_WRITE, 0, 64);
            for (int i = 0; i < warmUps; i++) {
                for (mapped.clear(); mapped.hasRemaining(); ) {
                    writer.write(mapped);
                }
                for (mapped.clear(); mapped.hasRemaining(); ) {
                    reader.read(mapped);
                }
            }
            file.truncate(0);
            for (var source = ByteBuffer.wrap(bytes(64)); source.hasRemaining(); ) {
                writer.write(source);
            }
            assertThrows(SocketException.class, () -> moveSome(() -> writer.write(mapped.clear())));
            assertThrows(SocketException.class, () -> moveSome(() -> reader.read(mapped.clear())));
        }
        writer.close();
        var sink = ByteBuffer.allocate(200);
        while (reader.read(sink) >= 0) {
            Thread.sleep(1);
        }
        assertEquals(ByteBuffer.wrap(bytes(64)), sink.flip());
    }

    private static void moveSome(Callable<Integer> move) throws Exception {
        while (move.call() == 0) {
            Thread.sleep(1);
        }
    }

    @Test
    void oneLoopDrivesSeveralConnectionsAndOverflowsToOwnDispatchers() throws Exception {
        Hub hub = network.rdma.hub;
        try (var poller = new SharedPoller(hub, 3);
                Acceptor acceptor = hub.listen(ANY_PORT, 0)) {
            for (int round = 0; round < 3; round++) {
                Connection[] ends = new Connection[4];
                for (int i = 0; i < ends.length; i += 2) {
                    ends[i] = hub.connect(acceptor.address(), hub.settings().connect(), poller);
                    Request request;
                    while ((request = acceptor.pollRequest()) == null) {
                        Thread.sleep(1);
                    }
                    ends[i + 1] = request.accept(poller);
                }
                assertFalse(poller.isEmpty());
                for (int i = 0; i < ends.length; i++) {
                    ByteBuffer[] source = {ByteBuffer.wrap(bytes(300_000))};
                    var sink = ByteBuffer.allocate(300_000);
                    while (sink.hasRemaining()) {
                        ends[i].write(source, 0, 1);
                        poll(poller);
                        ends[i ^ 1].read(sink);
                    }
                    assertArrayEquals(bytes(300_000), sink.array());
                }
                for (Connection end : ends) {
                    end.close();
                }
                while (poller.poll() > 0 || !poller.isEmpty()) {
                    poll(poller);
                }
            }
        }
    }

    private static void poll(SharedPoller poller) {
        poller.dispatcher().await(Duration.ofMillis(1));
        poller.poll();
    }

    private RdmaChannel connect(InetSocketAddress address) throws Exception {
        RdmaChannel channel = network.rdma.connect(address);
        channel.onReady(ready::release);
        do {
            ready.acquire();
        } while (!channel.finishConnect());
        return channel;
    }

    private static void serve(RdmaServerChannel listener, AtomicBoolean overlapped) {
        try {
            RdmaChannel channel = listener.accept();
            if (channel != null) {
                var buffer = ByteBuffer.allocate(50_000).flip();
                var inside = new AtomicBoolean();
                channel.onReady(() -> {
                    overlapped.compareAndSet(false, inside.getAndSet(true));
                    echo(channel, buffer);
                    inside.set(false);
                });
            }
        } catch (IOException closed) {
            // The test is over.
        }
    }

    private static void echo(RdmaChannel channel, ByteBuffer buffer) {
        try {
            while (channel.isOpen()) {
                channel.write(buffer);
                if (buffer.hasRemaining()) {
                    return;
                }
                int count = channel.read(buffer.clear());
                buffer.flip();
                if (count < 0) {
                    channel.close();
                } else if (count == 0) {
                    return;
                }
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
