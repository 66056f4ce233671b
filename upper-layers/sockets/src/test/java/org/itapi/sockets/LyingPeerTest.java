package org.itapi.sockets;

import static org.itapi.sockets.Network.bytes;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.function.Consumer;
import org.itapi.Access;
import org.itapi.ConnectionEvent;
import org.itapi.Endpoint;
import org.itapi.LocalBuffer;
import org.itapi.LocalMemoryRegion;
import org.itapi.RemoteBuffer;
import org.itapi.testing.Node;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/** A peer on the raw API that tells one lie each time. Only its own connection may end, and with the cause. */
@ParameterizedClass
@MethodSource("org.itapi.sockets.Network#adapters")
@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class LyingPeerTest {
    private static final int GRANT = 4 << 29;
    private static final int WITH_BUFFER = 1 << 28;
    private static final int SHUTDOWN = 7 << 29 | 2;
    private static final int RELEASE = 7 << 29 | 0x100;
    private static final int CREDITS = 16;

    private final Network network;
    private final ServerSocket listener;
    private final Node node;

    /** Speaks the protocol by hand, with Sends, which every side understands. */
    private final class Liar {
        final Endpoint endpoint = node.endpoint(Node.patient());
        final LocalMemoryRegion memory = node.zone.allocate(4096, Access.REMOTE_WRITE);
        final ByteBuffer greeting = ByteBuffer.allocate(40);
        RemoteBuffer table;
        RemoteBuffer buffer;
        Socket victim;
        int next = 2048;

        Liar() {
            RemoteBuffer own = memory.remoteBuffer();
            greeting.put((byte) 1)
                    .put((byte) 0)
                    .putShort((short) CREDITS)
                    .put((byte) 1)
                    .position(8);
            greeting.putLong(own.address()).putInt(own.key()).putInt(2);
            greeting.putLong(own.address() + 64).putInt(own.key()).putInt(1024);
        }

        ConnectionEvent ask() {
            for (int i = 0; i < 32; i++) {
                endpoint.postReceive(memory.slice(32, 4), 0);
            }
            endpoint.connect((InetSocketAddress) listener.getLocalSocketAddress(), greeting.array());
            ConnectionEvent event;
            do {
                event = node.connections.take(Node.WAIT);
            } while (!event.endpoint().equals(endpoint));
            return event;
        }

        Liar connect() throws IOException {
            var reply = ByteBuffer.wrap(ask().orThrow().privateData());
            table = RemoteBuffer.of(reply.getInt(16), reply.getLong(8), 32);
            buffer = RemoteBuffer.of(reply.getInt(32), reply.getLong(24), reply.getInt(36));
            victim = listener.accept();
            return this;
        }

        LocalBuffer stage(ByteBuffer bytes) {
            LocalBuffer slice = memory.slice(next, bytes.capacity());
            slice.segment().copyFrom(MemorySegment.ofBuffer(bytes.clear()));
            next += bytes.capacity();
            return slice;
        }

        void say(int... messages) {
            for (int message : messages) {
                endpoint.postSend(stage(little(4).putInt(message)), 0);
            }
        }

        void offer(long address, int length) {
            ByteBuffer entry = ByteBuffer.allocate(16).order(ByteOrder.nativeOrder());
            endpoint.postWrite(stage(entry.putLong(address).putInt(1).putInt(length)), table.slice(16, 16), 0);
            say(GRANT | WITH_BUFFER | CREDITS);
        }
    }

    private record Lie(String cause, Consumer<Liar> tell) {}

    LyingPeerTest(String name) throws IOException {
        network = new Network(name);
        listener = network.listen();
        node = new Node(name);
    }

    @AfterEach
    void close() {
        node.close();
        network.close();
    }

    @Test
    void eachLieEndsItsOwnConnectionWithTheCause() throws Exception {
        Network.Pair bystander = network.pair();
        List<Lie> lies = List.of(
                new Lie("announced 100000 bytes", liar -> liar.say(100_000)),
                new Lie("announced 0 bytes", liar -> liar.say(0)),
                new Lie("credits from 16 to 17", liar -> liar.say(GRANT | 17)),
                new Lie("credits from 16 to 3", liar -> liar.say(GRANT | 3)),
                new Lie("reserved type 2", liar -> liar.say(2 << 29)),
                new Lie("buffer of 0 bytes", liar -> liar.say(GRANT | WITH_BUFFER | CREDITS)),
                new Lie("buffer of 100 bytes at 0xfffffffffffffff8", liar -> liar.offer(-8, 100)),
                new Lie("last two were unfilled", liar -> {
                    liar.offer(4096, 100);
                    liar.say(GRANT | WITH_BUFFER | CREDITS);
                }),
                new Lie("message of 3 bytes", liar -> liar.endpoint.postSend(liar.stage(little(3)), 0)),
                new Lie("MESSAGE_TOO_LONG", liar -> liar.endpoint.postSend(liar.stage(little(5)), 0)),
                new Lie(
                        "BOUNDS_VIOLATION",
                        liar -> liar.endpoint.postWrite(
                                liar.stage(little(8)),
                                RemoteBuffer.of(liar.buffer.key(), liar.buffer.address() + 9000, 8),
                                0)),
                new Lie("ACCESS_VIOLATION", liar -> liar.endpoint.postRead(liar.stage(little(8)), liar.buffer, 0)),
                new Lie("without closing its stream", liar -> liar.endpoint.disconnect()));
        for (Lie lie : lies) {
            Liar liar = new Liar().connect();
            liar.endpoint.postWrite(liar.stage(ByteBuffer.wrap(bytes(5))), liar.buffer, 0);
            liar.say(5);
            assertArrayEquals(bytes(5), liar.victim.getInputStream().readNBytes(5));
            lie.tell.accept(liar);
            String message = assertThrows(SocketException.class, liar.victim.getInputStream()::read, lie.cause)
                    .getMessage();
            assertTrue(message.contains(lie.cause), message);
            assertThrows(
                    SocketException.class, () -> liar.victim.getOutputStream().write(1));
            bystander.client().getOutputStream().write(4);
            assertEquals(4, bystander.server().getInputStream().read());
        }
    }

    @Test
    void dataAfterTheEndOfTheStreamIsNotDelivered() throws Exception {
        Liar liar = new Liar().connect();
        liar.say(RELEASE, SHUTDOWN, 5);
        assertTrue(node.connections.take(Node.WAIT).isTerminal());
        assertEquals(-1, liar.victim.getInputStream().read());
        assertThrows(SocketException.class, () -> liar.victim.getOutputStream().write(1));
    }

    @Test
    void aBufferThatIsNotThePeersFailsTheWriter() throws Exception {
        var liar = new Liar();
        liar.greeting.putInt(32, liar.greeting.getInt(32) ^ 0x5500);
        liar.connect().victim.getOutputStream().write(1);
        assertThrows(SocketException.class, liar.victim.getInputStream()::read);
    }

    @Test
    void anotherConnectionsBufferIsOutOfReach() throws Exception {
        Liar honest = new Liar().connect();
        Liar liar = new Liar().connect();
        liar.endpoint.postWrite(liar.stage(ByteBuffer.wrap(bytes(8))), honest.buffer, 0);
        assertThrows(SocketException.class, liar.victim.getInputStream()::read);
        honest.say(8);
        assertArrayEquals(new byte[8], honest.victim.getInputStream().readNBytes(8));
    }

    @Test
    void bytesThatWereNeverWrittenAreZerosAndNotAnEarlierConnections() throws Exception {
        int handles = network.adapter.handles().size();
        Network.Pair earlier = network.pair();
        for (Socket socket : List.of(earlier.client(), earlier.server())) {
            socket.getOutputStream().write(bytes(4000));
        }
        for (Socket socket : List.of(earlier.client(), earlier.server())) {
            assertArrayEquals(bytes(4000), socket.getInputStream().readNBytes(4000));
            socket.close();
        }
        Task.until(() -> network.adapter.handles().size() == handles);
        Liar liar = new Liar().connect();
        liar.say(4000);
        assertArrayEquals(new byte[4000], liar.victim.getInputStream().readNBytes(4000));
    }

    @Test
    void aWrongGreetingIsTurnedAwayInEitherRole() throws Exception {
        // The version, the credits, the table's size and the buffer's.
        for (int[] change : new int[][] {{0, 2}, {3, 0}, {23, 1}, {38, 0}}) {
            var liar = new Liar();
            liar.greeting.put(change[0], (byte) change[1]);
            assertEquals(ConnectionEvent.Kind.REJECTED, liar.ask().kind());
        }
        new Liar().connect();
        int port = node.listen().getPort();
        Task<Socket> connect = Task.call(false, () -> network.connect(port));
        node.requests.take(Node.WAIT).accept(node.endpoint(Node.patient()), new byte[] {1, 2, 3});
        String message = connect.failsWith(ConnectException.class).getMessage();
        assertTrue(message.contains("rsockets protocol"), message);
    }

    private static ByteBuffer little(int size) {
        return ByteBuffer.allocate(size).order(ByteOrder.LITTLE_ENDIAN);
    }
}
