package org.itapi.sockets;

import static org.itapi.sockets.Network.bytes;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.io.OutputStream;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.ServerSocket;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import javax.net.SocketFactory;
import org.itapi.Access;
import org.itapi.EndpointOptions;
import org.itapi.ItException;
import org.itapi.RemoteBuffer;
import org.itapi.testing.Child;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/** A peer in another process, which is killed, stopped, or exits. */
@ParameterizedClass
@MethodSource("org.itapi.sockets.Network#adapters")
@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class OtherProcessTest {
    private static final int SIZE = 8 << 20;
    private static final Duration DISCONNECT_TIMEOUT = Duration.ofMillis(500);

    /** Connects through the factory that a JDBC URL would name, and does as it is told. */
    static final class Peer {
        public static void main(String[] arguments) throws Exception {
            var factory = Class.forName("org.itapi.sockets.RdmaSocketFactory")
                    .asSubclass(SocketFactory.class)
                    .getConstructor()
                    .newInstance();
            var socket = (RdmaSocket) factory.createSocket("localhost", Integer.parseInt(arguments[0]));
            MemorySegment memory = Arena.global().allocate(SIZE).fill((byte) 1);
            OutputStream out = socket.getOutputStream();
            out.write(socket.expose(memory, Access.REMOTE_READ).remoteBuffer().toBytes());
            if (socket.getInputStream().read() == 'x') {
                out.write(bytes(3 << 20));
                socket.close();
                System.exit(0);
            }
            boolean whole = socket.getInputStream().transferTo(OutputStream.nullOutputStream()) == SIZE;
            Child.reply(whole ? "whole" : "short");
            out.write(whole ? 1 : 0);
            socket.close();
        }
    }

    private final Network network;
    private final Child child;
    private final RdmaSocket socket;
    private final RemoteBuffer memory;

    OtherProcessTest(String name) throws IOException {
        network = new Network(
                name,
                RdmaSocketOptions.defaults()
                        .withEndpoint(EndpointOptions.defaults().withDisconnectTimeout(DISCONNECT_TIMEOUT)));
        ServerSocket listener = network.listen();
        listener.setSoTimeout(60_000);
        child = new Child(
                List.of("env", "ITAPI_ADAPTER=" + name),
                List.of("-XX:TieredStopAtLevel=1"),
                Peer.class,
                listener.getLocalPort());
        socket = (RdmaSocket) listener.accept();
        memory = RemoteBuffer.fromBytes(socket.getInputStream().readNBytes(RemoteBuffer.BYTES));
    }

    @AfterEach
    void close() {
        child.close();
        network.close();
    }

    @Test
    void aKilledPeerIsAResetForEveryCall() throws Exception {
        stop();
        Task<Integer> reader = Task.call(false, socket.getInputStream()::read);
        Task<Object> writer = Task.run(true, () -> socket.getOutputStream().write(new byte[SIZE]))
                .blocked();
        var read = socket.readRemote(memory, ByteBuffer.allocate(SIZE));
        child.close();
        SocketException reset = reader.failsWith(SocketException.class);
        assertTrue(reset.getMessage().startsWith("Connection reset"), reset.getMessage());
        assertInstanceOf(ItException.class, reset.getCause());
        writer.failsWith(SocketException.class);
        RemoteMemoryTest.failure(read);
        assertThrows(SocketException.class, () -> socket.getInputStream().read());
    }

    @Test
    @Tag("slow")
    void aPeerThatClosesAndExitsLosesNothing() throws Exception {
        socket.getOutputStream().write('x');
        assertArrayEquals(bytes(3 << 20), socket.getInputStream().readAllBytes());
    }

    @Test
    void givingUpOnAStoppedPeerFreesTheBufferAndKeepsTheConnection() throws Exception {
        stop();
        byte[] sink = new byte[SIZE];
        var timed = socket.readRemote(memory, ByteBuffer.wrap(sink));
        var cancelled = socket.readRemote(memory, ByteBuffer.wrap(sink));
        assertThrows(TimeoutException.class, () -> timed.get(10, TimeUnit.MILLISECONDS));
        Throwable timeout = assertThrows(CompletionException.class, timed.orTimeout(10, TimeUnit.MILLISECONDS)::join);
        assertInstanceOf(TimeoutException.class, timeout.getCause());
        assertTrue(cancelled.cancel(true));
        child.signal(Child.SIGCONT);
        var one = ByteBuffer.allocate(1);
        socket.readRemote(memory, one).join();
        assertEquals(1, one.get());
        assertArrayEquals(new byte[SIZE], sink);
        sendAll().join();
    }

    @Test
    @Tag("slow")
    void aReaderMayStopForLongerThanAMessageWaitsForAReceive() throws Exception {
        stop();
        Task<Object> writer = sendAll();
        Thread.sleep(2500);
        writer.blocked();
        child.signal(Child.SIGCONT);
        writer.join();
    }

    @Test
    @Tag("slow")
    void aStoppedReaderGetsWhatWasWrittenBeforeAClose() throws Exception {
        OutputStream out = socket.getOutputStream();
        // So that the peer offers more than the adapter can take off this side's hands.
        out.write(new byte[SIZE - 500_000 + 1]);
        socket.readRemote(memory, ByteBuffer.allocate(1)).join();
        Thread.sleep(100);
        stop();
        Task<Object> writer = Task.run(() -> {
            out.write(new byte[500_000]);
            socket.close();
        });
        Thread.sleep(DISCONNECT_TIMEOUT.multipliedBy(2));
        child.signal(Child.SIGCONT);
        writer.join();
        assertEquals("whole", child.awaitReply());
    }

    private Task<Object> sendAll() {
        return Task.run(() -> {
            // More messages than the peer has receives.
            for (int i = 0; i <= 100; i++) {
                socket.getOutputStream().write(0);
            }
            socket.getOutputStream().write(new byte[SIZE - 100]);
            socket.shutdownOutput();
            assertEquals(1, socket.getInputStream().read());
        });
    }

    /** A signal takes effect a little later, one thread after another. */
    private void stop() throws Exception {
        child.signal(Child.SIGSTOP);
        try (Stream<Path> threads = Files.list(Path.of("/proc/" + child.pid() + "/task"))) {
            for (Path thread : threads.toList()) {
                while (Files.exists(thread)
                        && !Files.readString(thread.resolve("stat")).contains(") T ")) {
                    Thread.sleep(1);
                }
            }
        }
    }
}
