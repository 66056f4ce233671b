package org.itapi.it.chaos;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.code_intelligence.jazzer.junit.FuzzTest;
import java.io.IOException;
import java.math.BigInteger;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import org.itapi.AddressHandle;
import org.itapi.Completion;
import org.itapi.DatagramAddress;
import org.itapi.DatagramEndpoint;
import org.itapi.EventDispatcher;
import org.itapi.ItException;
import org.itapi.LocalBuffer;
import org.itapi.RemoteBuffer;
import org.itapi.ServiceRequest;
import org.itapi.Status;
import org.itapi.testing.Choices;
import org.itapi.testing.Fuzzer;
import org.itapi.testing.Node;
import org.itapi.testing.Victim;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * What a peer says outside a connection: the bytes of a {@link RemoteBuffer} and of a {@link DatagramAddress}, datagrams,
 * lookups and their answers. A good packet follows each bad one, and must get through. Nothing is sent to a parsed address.
 */
class DatagramFuzz extends Fuzzer {
    private static final int LOOKUP_SIZE = 297;

    private final DatagramEndpoint endpoint = victim.zone.createDatagramEndpoint(Node.LOOPBACK, victim.completions);
    private final byte[] address = endpoint.address().toBytes();
    private final EventDispatcher<ServiceRequest> lookups = victim.adapter.createServiceDispatcher(16);
    private final InetSocketAddress service = victim.adapter
            .listenForLookups(new InetSocketAddress(Node.LOOPBACK, 0), lookups)
            .address();
    private long serial;

    DatagramFuzz() {
        super("iwarp");
        endpoint.postReceive(victim.sink(0), 0);
        endpoint.postReceive(victim.sink(1), 1);
    }

    @MethodSource("seeds")
    @FuzzTest
    void datagrams(byte[] input) throws IOException {
        fuzz(input);
    }

    @Override
    protected void play(Choices choices) throws IOException {
        remoteBuffer(choices);
        datagramAddress(choices.damage(address));
        try (var socket = new DatagramSocket(0, Node.LOOPBACK)) {
            socket.setSoTimeout((int) Node.WAIT.toMillis());
            switch (choices.below(3)) {
                case 0 -> datagram(socket, choices);
                case 1 -> lookup(socket, choices);
                default -> answer(socket, choices);
            }
        }
        victim.assertUntouched();
    }

    private static void remoteBuffer(Choices choices) {
        long start = choices.mostly(1L << 40);
        long length = choices.mostly(4096);
        byte[] bytes = choices.damage(
                ByteBuffer.allocate(20).putLong(start).putInt(1).putLong(length).array());
        boolean valid = bytes.length >= 20
                && bytes[12] >= 0
                && new BigInteger(1, bytes, 0, 8)
                                .add(new BigInteger(1, bytes, 12, 8))
                                .compareTo(BigInteger.TWO.pow(64))
                        <= 0;
        try {
            assertArrayEquals(
                    Arrays.copyOf(bytes, 20), RemoteBuffer.fromBytes(bytes).toBytes());
            assertTrue(valid, "a range that wraps was accepted");
        } catch (ItException e) {
            assertTrue(!valid, e::toString);
        }
    }

    private void datagramAddress(byte[] bytes) {
        try (AddressHandle handle = victim.zone.createAddressHandle(DatagramAddress.fromBytes(bytes))) {
            assertArrayEquals(bytes, handle.address().toBytes());
        } catch (ItException e) {
            assertTrue(e.status() == Status.INVALID_ARGUMENT || e.status() == Status.UNREACHABLE, e::toString);
        }
    }

    private void datagram(DatagramSocket socket, Choices choices) throws IOException {
        var to = new InetSocketAddress(Node.LOOPBACK, ByteBuffer.wrap(address).getChar(2));
        int length = choices.oneIn(8) ? choices.below(5000) : choices.below(Victim.SINK + 8);
        send(
                socket,
                to,
                choices.damage(packet(1, 14 + length).put(address, 4, 4).array()));
        long mark = ++serial * 0x9E3779B97F4A7C15L;
        send(
                socket,
                to,
                packet(1, 22).put(address, 4, 4).putInt(1).putLong(mark).array());
        for (boolean marked = false; !marked; ) {
            Completion got = victim.completions.take(Node.WAIT);
            assertTrue(
                    got.isSuccess() ? got.length() <= Victim.SINK : got.status() == Status.MESSAGE_TOO_LONG,
                    got::toString);
            LocalBuffer sink = victim.sink((int) got.cookie());
            marked = got.length() == 8 && sink.segment().asByteBuffer().getLong() == mark;
            endpoint.postReceive(sink, got.cookie());
        }
    }

    private void lookup(DatagramSocket socket, Choices choices) throws IOException {
        byte[] question = packet(2, LOOKUP_SIZE)
                .putLong(choices.oneIn(4) ? serial : ++serial)
                .putShort((short) choices.mostly(choices.below(260)))
                .array();
        send(socket, service, choices.damage(question));
        byte[] mark = new byte[16];
        ThreadLocalRandom.current().nextBytes(mark);
        send(
                socket,
                service,
                packet(2, LOOKUP_SIZE)
                        .put(mark, 0, 8)
                        .putShort((short) 16)
                        .put((byte) 0)
                        .put(mark)
                        .array());
        for (boolean marked = false; !marked; ) {
            ServiceRequest request = lookups.take(Node.WAIT);
            marked = Arrays.equals(mark, request.privateData());
            request.reply(endpoint, request.privateData());
        }
    }

    private void answer(DatagramSocket socket, Choices choices) throws IOException {
        var outcome = new CompletableFuture<Status>();
        var own = (InetSocketAddress) socket.getLocalSocketAddress();
        Thread.startVirtualThread(() -> {
            try {
                victim.adapter.lookup(own, new byte[0], Node.WAIT);
                outcome.complete(Status.SUCCESS);
            } catch (ItException e) {
                outcome.complete(e.status());
            } catch (RuntimeException e) {
                outcome.completeExceptionally(e);
            }
        });
        var question = new DatagramPacket(new byte[LOOKUP_SIZE], LOOKUP_SIZE);
        socket.receive(question);
        int data = choices.below(260);
        byte[] reply = packet(3, 17 + address.length + data)
                .put(question.getData(), 6, 8)
                .putShort((short) choices.mostly(data))
                .put((byte) choices.mostly(address.length))
                .put(address)
                .array();
        send(socket, question.getSocketAddress(), choices.damage(reply));
        send(
                socket,
                question.getSocketAddress(),
                packet(4, 17).put(question.getData(), 6, 8).array());
        // An answer that has become the question reads as a port that nobody listens on.
        Status status = outcome.join();
        assertTrue(
                EnumSet.of(Status.SUCCESS, Status.REJECTED, Status.NO_LISTENER).contains(status), status::toString);
    }

    /** Starts a packet with the magic number, the version and reach of the victim's address, and a kind. */
    private ByteBuffer packet(int kind, int length) {
        return ByteBuffer.allocate(length)
                .putShort((short) 0x4955)
                .put(address, 0, 2)
                .put((byte) kind)
                .put((byte) 0);
    }

    private static void send(DatagramSocket socket, SocketAddress to, byte[] bytes) throws IOException {
        socket.send(new DatagramPacket(bytes, bytes.length, to));
    }
}
