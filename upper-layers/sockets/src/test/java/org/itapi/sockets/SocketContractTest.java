package org.itapi.sockets;

import static org.itapi.sockets.Network.HOST;
import static org.itapi.sockets.Network.MIB;
import static org.itapi.sockets.Network.bytes;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.BindException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.net.StandardSocketOptions;
import java.net.UnknownHostException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What a program expects of a socket. It runs on the JDK's own too, which proves the expectations. */
@ParameterizedClass
@MethodSource("org.itapi.sockets.Network#withTcp")
@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
@Tag("hot")
class SocketContractTest {
    private final Network network;
    private final Socket client;
    private final Socket server;
    private final OutputStream out;
    private final InputStream in;

    SocketContractTest(String name) throws IOException {
        network = new Network(name);
        Network.Pair pair = network.pair();
        client = pair.client();
        server = pair.server();
        out = client.getOutputStream();
        in = server.getInputStream();
    }

    @AfterEach
    void close() {
        network.close();
    }

    @Test
    void eitherSideMaySpeakFirst() throws Exception {
        server.getOutputStream().write(0xFE);
        assertEquals(0xFE, client.getInputStream().read());
        out.write(bytes(9), 2, 5);
        assertArrayEquals(Arrays.copyOfRange(bytes(9), 2, 7), in.readNBytes(5));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void bytesOfAnyCutsArriveInOrderBothWaysAtOnce(boolean virtual) throws Exception {
        byte[] data = bytes(6 * MIB);
        var tasks = new ArrayList<Task<Object>>();
        for (Socket socket : List.of(client, server)) {
            var writes = new Random(tasks.size());
            var reads = new Random(tasks.size() + 1);
            tasks.add(Task.run(virtual, () -> {
                for (int done = 0, length; done < data.length; done += length) {
                    length = Math.min(data.length - done, 1 + writes.nextInt(1 << writes.nextInt(19)));
                    socket.getOutputStream().write(data, done, length);
                }
                socket.shutdownOutput();
            }));
            tasks.add(Task.run(virtual, () -> {
                byte[] got = new byte[data.length];
                for (int done = 0; done < got.length; ) {
                    int most = Math.min(got.length - done, 1 + reads.nextInt(1 << reads.nextInt(19)));
                    done += socket.getInputStream().read(got, done, most);
                }
                assertEquals(-1, socket.getInputStream().read());
                assertArrayEquals(data, got);
            }));
        }
        for (Task<Object> task : tasks) {
            task.join();
        }
    }

    @Test
    void bothSidesCanWriteBeforeEitherReads() throws Exception {
        byte[] data = bytes(100_000);
        out.write(data);
        server.getOutputStream().write(data);
        assertArrayEquals(data, in.readNBytes(data.length));
        assertArrayEquals(data, client.getInputStream().readNBytes(data.length));
    }

    @Test
    void manySingleBytesNeedNoReader() throws Exception {
        byte[] data = bytes(2000);
        for (byte each : data) {
            out.write(each);
        }
        client.close();
        assertArrayEquals(data, in.readAllBytes());
    }

    @Test
    void aClientCanConnectWriteAndCloseBeforeTheAccept() throws Exception {
        ServerSocket listener = network.listen();
        try (Socket early = network.connect(listener.getLocalPort())) {
            early.getOutputStream().write(bytes(50_000));
        }
        assertArrayEquals(
                bytes(50_000), network.own(listener.accept()).getInputStream().readAllBytes());
    }

    @Test
    void clientsBeyondTheBacklogGetTheirTurn() throws Exception {
        ServerSocket listener = network.own(network.servers.createServerSocket(0, 2, HOST));
        var clients = new ArrayList<Task<Object>>();
        for (int i = 0; i < 3; i++) {
            clients.add(Task.run(() ->
                    network.connect(listener.getLocalPort()).getOutputStream().write(7)));
        }
        Task.until(() -> clients.stream().filter(each -> each.result().isDone()).count() >= 2);
        for (int i = 0; i < 3; i++) {
            assertEquals(7, network.own(listener.accept()).getInputStream().read());
        }
    }

    @Test
    void aWriterBlocksForASlowReaderAndLosesNothing() throws Exception {
        byte[] block = bytes(MIB);
        var written = new AtomicLong();
        Task<Object> writer = Task.run(() -> {
            for (; written.get() < 48; written.incrementAndGet()) {
                out.write(block);
            }
            client.close();
        });
        for (long before = -1; before != written.get(); writer.blocked()) {
            before = written.get();
        }
        for (int i = 0; i < 48; i++) {
            assertArrayEquals(block, in.readNBytes(block.length));
        }
        assertEquals(-1, in.read());
    }

    @Test
    void writesOfSeveralThreadsStayWhole() throws Exception {
        int length = 70_000;
        for (byte mark = 1; mark <= 4; mark++) {
            byte[] block = new byte[length];
            Arrays.fill(block, mark);
            Task.run(mark % 2 == 0, () -> {
                for (int i = 0; i < 8; i++) {
                    out.write(block);
                }
            });
        }
        for (int i = 0; i < 32; i++) {
            byte[] block = in.readNBytes(length);
            assertTrue(Arrays.equals(block, 1, length, block, 0, length - 1), "two writes were mixed");
        }
    }

    @Test
    void availableCountsWhatHasCome() throws Exception {
        assertEquals(0, in.available());
        out.write(bytes(300));
        while (in.available() < 300) {
            Thread.sleep(1);
        }
        assertEquals(100, in.skip(100));
        assertEquals(200, in.available());
        client.close();
        assertEquals(200, in.readAllBytes().length);
        assertEquals(0, in.available());
        server.close();
        assertThrows(SocketException.class, in::available);
    }

    @Test
    void emptyAndWrongRangesAreHandledBeforeAnyWait() throws Exception {
        assertEquals(0, in.read(new byte[4], 4, 0));
        out.write(new byte[0]);
        assertThrows(IndexOutOfBoundsException.class, () -> in.read(new byte[4], 2, 3));
        assertThrows(IndexOutOfBoundsException.class, () -> out.write(new byte[4], -1, 1));
        assertThrows(NullPointerException.class, () -> out.write(null, 0, 1));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aTimeoutLeavesTheSocketUsable(boolean virtual) throws Exception {
        ServerSocket listener = network.listen();
        server.setSoTimeout(30);
        listener.setSoTimeout(30);
        long start = System.nanoTime();
        Task.call(virtual, in::read).failsWith(SocketTimeoutException.class);
        Task.call(virtual, listener::accept).failsWith(SocketTimeoutException.class);
        assertTrue(System.nanoTime() - start >= 58_000_000, "a wait ended early");
        server.setSoTimeout(0);
        listener.setSoTimeout(50_000);
        out.write(1);
        assertEquals(1, in.read());
        network.connect(listener.getLocalPort());
        assertEquals(0, network.own(listener.accept()).getSoTimeout());
    }

    @Test
    void aHalfClosedSocketStillReads() throws Exception {
        out.write(5);
        client.shutdownOutput();
        assertThrows(SocketException.class, () -> out.write(6));
        assertArrayEquals(new byte[] {5}, in.readAllBytes());
        assertEquals(-1, in.read());
        Task<Object> writer = Task.run(() -> {
            server.getOutputStream().write(bytes(3 * MIB));
            server.shutdownOutput();
        });
        assertArrayEquals(bytes(3 * MIB), client.getInputStream().readAllBytes());
        writer.join();
    }

    @Test
    void shuttingDownInputEndsABlockedRead() throws Exception {
        Task<Integer> reader = Task.call(false, in::read).blocked();
        server.shutdownInput();
        assertEquals(-1, reader.join());
        assertEquals(0, in.available());
        server.getOutputStream().write(3);
        assertEquals(3, client.getInputStream().read());
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aCloseEndsTheCallsOfOtherThreads(boolean virtual) throws Exception {
        ServerSocket listener = network.listen();
        InputStream input = client.getInputStream();
        List<Task<?>> calls = List.of(
                Task.call(virtual, input::read),
                Task.run(virtual, this::writeForEver),
                Task.call(virtual, listener::accept).blocked());
        client.close();
        listener.close();
        calls.forEach(call -> call.failsWith(SocketException.class));
        assertThrows(SocketException.class, input::read);
        assertThrows(SocketException.class, () -> out.write(1));
        assertThrows(SocketException.class, listener::accept);
        client.close();
    }

    @Test
    void anInterruptClosesTheSocketOfAVirtualThread() throws Exception {
        ServerSocket listener = network.listen();
        Socket idle = network.pair().client();
        for (Task.Action call :
                List.<Task.Action>of(idle.getInputStream()::read, this::writeForEver, listener::accept)) {
            Task<Boolean> task = Task.call(true, () -> {
                assertEquals(
                        "Closed by interrupt",
                        assertThrows(SocketException.class, call::run).getMessage());
                return Thread.currentThread().isInterrupted();
            });
            task.blocked().thread().interrupt();
            assertTrue(task.join());
        }
        assertTrue(idle.isClosed() && client.isClosed() && listener.isClosed());
    }

    @Test
    void aPlatformThreadGoesOnAfterAnInterruptAndKeepsItsFlag() throws Exception {
        ServerSocket listener = network.listen();
        Task<Boolean> task = Task.call(false, () -> {
            assertEquals(9, in.read());
            network.own(listener.accept()).getOutputStream().write(8);
            return Thread.currentThread().isInterrupted();
        });
        task.blocked().thread().interrupt();
        task.blocked();
        out.write(9);
        assertEquals(
                8, network.connect(listener.getLocalPort()).getInputStream().read());
        assertTrue(task.join());
    }

    @Test
    void oneWriteToAClosedPeerSucceedsAndLaterOnesFail() throws Exception {
        server.close();
        assertEquals(-1, client.getInputStream().read());
        out.write(1);
        assertThrows(SocketException.class, this::writeForEver);
    }

    @Test
    void aBlockedWriterFailsWhenItsPeerCloses() throws Exception {
        Task<Object> writer = Task.run(this::writeForEver).blocked();
        server.close();
        writer.failsWith(SocketException.class);
    }

    @Test
    void aCloseWithoutLingerIsAReset() throws Exception {
        client.setSoLinger(true, 0);
        client.close();
        String message = assertThrows(SocketException.class, in::read).getMessage();
        assertTrue(message.startsWith("Connection reset"), message);
        assertThrows(SocketException.class, in::read);
    }

    @Test
    void aCloseWithLingerDelivers() throws Exception {
        client.setSoLinger(true, 30);
        out.write(bytes(20_000));
        client.close();
        assertArrayEquals(bytes(20_000), in.readAllBytes());
    }

    @Test
    void closingAListenerResetsWhatItDidNotAccept() throws Exception {
        ServerSocket listener = network.listen();
        Socket unaccepted = network.connect(listener.getLocalPort());
        listener.close();
        assertThrows(SocketException.class, () -> unaccepted.getInputStream().read());
    }

    @Test
    void setUpFailsWithTheUsualTypes() throws Exception {
        ServerSocket listener = network.listen();
        int port = listener.getLocalPort();
        assertThrows(BindException.class, () -> network.servers.createServerSocket(port, 1, HOST));
        listener.close();
        Socket refused = network.sockets.createSocket();
        assertThrows(ConnectException.class, () -> refused.connect(new InetSocketAddress(HOST, port), 30_000));
        assertTrue(refused.isClosed());
        assertThrows(
                UnknownHostException.class,
                () -> network.sockets.createSocket().connect(InetSocketAddress.createUnresolved("nowhere", port)));
        assertThrows(SocketException.class, () -> client.connect(server.getLocalSocketAddress()));
        assertThrows(SocketException.class, network.own(network.sockets.createSocket())::getInputStream);
        assertThrows(SocketException.class, network.own(network.servers.createServerSocket())::accept);
    }

    @Test
    void theAddressesOfTheTwoEndsMatch() throws Exception {
        assertEquals(HOST, client.getInetAddress());
        assertEquals(client.getRemoteSocketAddress(), server.getLocalSocketAddress());
        assertEquals(client.getLocalSocketAddress(), server.getRemoteSocketAddress());
        assertTrue(server.isConnected() && server.isBound() && client.getLocalPort() > 0);
        ServerSocket listener = network.listen();
        assertEquals(HOST, listener.getInetAddress());
        Socket bound = network.own(network.sockets.createSocket(HOST, listener.getLocalPort(), HOST, 0));
        assertEquals(HOST, bound.getLocalAddress());
    }

    @Test
    void aListenerWithoutAnAddressTakesAnyOfThisHost() throws Exception {
        ServerSocket listener = network.own(network.servers.createServerSocket(0));
        assertTrue(listener.getInetAddress().isAnyLocalAddress());
        network.connect(listener.getLocalPort());
        assertEquals(HOST, network.own(listener.accept()).getLocalAddress());
    }

    @Test
    void optionsAreKeptAndChecked() throws Exception {
        client.setTcpNoDelay(true);
        client.setKeepAlive(true);
        client.setOOBInline(true);
        client.setSoLinger(true, 3);
        client.setOption(StandardSocketOptions.SO_SNDBUF, 50_000);
        assertTrue(client.getTcpNoDelay() && client.getOOBInline());
        assertTrue(client.getOption(StandardSocketOptions.SO_KEEPALIVE));
        assertEquals(3, client.getSoLinger());
        assertTrue(client.getSendBufferSize() >= 50_000 && client.getReceiveBufferSize() > 0);
        client.setSoLinger(false, 0);
        assertEquals(-1, client.getSoLinger());
        assertFalse(client.supportedOptions().contains(StandardSocketOptions.SO_BROADCAST));
        assertThrows(
                UnsupportedOperationException.class, () -> client.setOption(StandardSocketOptions.SO_BROADCAST, true));
        assertThrows(IllegalArgumentException.class, () -> client.setOption(StandardSocketOptions.SO_RCVBUF, -1));
    }

    @Test
    void aSmallReceiveBufferStillCarriesEverything() throws Exception {
        server.setReceiveBufferSize(32 << 10);
        Task.run(() -> out.write(bytes(500_000)));
        assertArrayEquals(bytes(500_000), in.readNBytes(500_000));
    }

    private void writeForEver() throws IOException {
        byte[] block = new byte[1 << 16];
        while (true) {
            out.write(block);
        }
    }
}
