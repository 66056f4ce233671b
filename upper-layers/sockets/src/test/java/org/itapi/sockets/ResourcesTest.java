package org.itapi.sockets;

import static org.itapi.sockets.Network.bytes;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.time.Duration;
import org.itapi.Access;
import org.itapi.ConnectOptions;
import org.itapi.Endpoint;
import org.itapi.EndpointOptions;
import org.itapi.ListenOptions;
import org.itapi.Listener;
import org.itapi.RemoteBuffer;
import org.itapi.testing.Node;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Memory and handles over a connection's life. */
@ParameterizedClass
@MethodSource("org.itapi.sockets.Network#adapters")
@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class ResourcesTest {
    private final String name;

    ResourcesTest(String name) {
        this.name = name;
    }

    @Test
    void anIdleConnectionGivesItsBuffersBackAndGoesOn() throws Exception {
        try (var network = new Network(name)) {
            Network.Pair pair = network.pair();
            byte[] data = bytes(2_000_003);
            RemoteBuffer remote =
                    pair.rdmaServer().expose(data.length, Access.REMOTE_WRITE).remoteBuffer();
            pair.rdmaClient().writeRemote(remote, ByteBuffer.wrap(data)).join();
            send(pair, data);
            // A thread that waits to read must not keep the finished writes from being noticed.
            Task.call(false, pair.client().getInputStream()::read);
            assertTrue(network.rdma.hub.extraMemory() > 0);
            Task.until(() -> network.rdma.hub.extraMemory() == 0);
            send(pair, data);
        }
    }

    @Test
    @Tag("slow")
    void bytesThatAreUnreadSurviveIdleness() throws Exception {
        try (var network = new Network(name)) {
            Network.Pair pair = network.pair();
            byte[] data = bytes(600_000);
            for (int i = 0; i < 2; i++) {
                pair.client().getOutputStream().write(data, i * 300_000, 300_000);
                Thread.sleep(1600);
            }
            assertArrayEquals(data, pair.server().getInputStream().readNBytes(data.length));
            // The small buffers were unread when the writer last went idle, so it was offered the next size.
            Task.until(() -> network.rdma.hub.extraMemory() <= 32 << 10);
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 100_000})
    void theMemoryLimitSlowsConnectionsAndStopsNone(int limit) throws Exception {
        try (var network = new Network(name, RdmaSocketOptions.defaults().withMemoryLimit(limit))) {
            for (int i = 0; i < 2; i++) {
                Network.Pair pair = network.pair();
                send(pair, bytes(200_000));
                RemoteBuffer remote =
                        pair.rdmaServer().expose(200_000, Access.REMOTE_READ).remoteBuffer();
                assertEquals(
                        200_000,
                        pair.rdmaClient()
                                .readRemote(remote, ByteBuffer.allocate(200_000))
                                .join());
                assertTrue(network.rdma.hub.extraMemory() <= limit);
            }
        }
    }

    @Test
    void closedConnectionsLeaveNothingBehind() throws Exception {
        try (var network = new Network(name)) {
            int before = network.adapter.handles().size();
            for (int i = 0; i < 12; i++) {
                Network.Pair pair = network.pair();
                pair.client().getOutputStream().write(bytes(i * 9000));
                pair.rdmaServer().expose(8, Access.REMOTE_READ);
                pair.client().setSoLinger(i % 3 == 0, 0);
                (i % 2 == 0 ? pair.client() : pair.server()).close();
                (i % 2 == 0 ? pair.server() : pair.client()).close();
                assertThrows(
                        ConnectException.class,
                        () -> network.connect(pair.client().getPort()));
            }
            Task.until(() -> network.adapter.handles().size() == before);
            Task.until(() -> network.rdma.hub.extraMemory() == 0);
            network.rdma.close();
            Task.until(() -> network.adapter.handles().isEmpty());
            assertThrows(SocketException.class, network::listen);
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void closingWhatIsBeneathEndsEveryCall(boolean adapter) throws Exception {
        try (var network = new Network(name);
                var other = new Network(name)) {
            ServerSocket listener = network.listen();
            other.connect(listener.getLocalPort());
            Task<Integer> reader = Task.call(false, listener.accept().getInputStream()::read);
            Task<Socket> acceptor = Task.call(true, listener::accept).blocked();
            (adapter ? network.adapter : network.rdma).close();
            reader.failsWith(SocketException.class);
            acceptor.failsWith(SocketException.class);
        }
    }

    @Test
    void aConnectThatIsNotAnsweredEndsByTimeoutCloseOrInterrupt() throws Exception {
        try (var network = new Network(name);
                var silent = new Node(name)) {
            InetSocketAddress address = silent.listen();
            assertThrows(
                    SocketTimeoutException.class,
                    () -> network.sockets.createSocket().connect(address, 50));
            Socket socket = network.sockets.createSocket();
            Task<Object> closed = Task.run(() -> socket.connect(address));
            Task<Object> interrupted =
                    Task.run(true, () -> network.connect(address.getPort())).blocked();
            socket.close();
            interrupted.thread().interrupt();
            closed.failsWith(SocketException.class);
            assertEquals(
                    "Closed by interrupt",
                    interrupted.failsWith(SocketException.class).getMessage());
        }
    }

    @Test
    void optionsReachTheAdapter() throws Exception {
        var options = RdmaSocketOptions.defaults()
                .withConnect(ConnectOptions.defaults().withTimeout(Duration.ofMillis(30)))
                .withListen(ListenOptions.defaults().withHandshakeLimit(7))
                .withEndpoint(EndpointOptions.defaults().withPeerTimeout(Duration.ofSeconds(77)));
        try (var network = new Network(name, options);
                var silent = new Node(name)) {
            int port = silent.listen().getPort();
            String message = assertThrows(ConnectException.class, () -> network.connect(port))
                    .getMessage();
            assertTrue(message.startsWith("Connection timed out"), message);
            network.own(network.sockets.createSocket()).connect(network.listen().getLocalSocketAddress(), 50_000);
            var handles = network.adapter.handles();
            assertTrue(handles.stream()
                    .anyMatch(
                            each -> each instanceof Listener it && it.options().handshakeLimit() == 7));
            assertTrue(handles.stream()
                    .anyMatch(each -> each instanceof Endpoint it
                            && it.options().peerTimeout().orElseThrow().toSeconds() == 77));
        }
        assertThrows(
                IllegalArgumentException.class,
                () -> options.withConnect(ConnectOptions.defaults().withPrivateData(new byte[1])));
        assertThrows(
                IllegalArgumentException.class,
                () -> options.withEndpoint(EndpointOptions.defaults().withHalfClose(true)));
    }

    private static void send(Network.Pair pair, byte[] data) throws Exception {
        Task<Object> writer = Task.run(() -> pair.client().getOutputStream().write(data));
        assertArrayEquals(data, pair.server().getInputStream().readNBytes(data.length));
        writer.join();
    }
}
