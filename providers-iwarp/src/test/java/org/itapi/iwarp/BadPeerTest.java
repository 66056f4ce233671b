package org.itapi.iwarp;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.Random;
import java.util.Set;
import java.util.stream.Stream;
import org.itapi.ConnectionEvent;
import org.itapi.ConnectionEvent.Kind;
import org.itapi.EndpointOptions;
import org.itapi.Failure;
import org.itapi.IwarpOptions;
import org.itapi.LocalBuffer;
import org.itapi.LocalMemoryRegion;
import org.itapi.Operation;
import org.itapi.PeerAttributes;
import org.itapi.PeerMatch;
import org.itapi.RemoteBuffer;
import org.itapi.Status;
import org.itapi.Terminate;
import org.junit.jupiter.api.Test;

class BadPeerTest {
    /** Revision 1 with no CRC, so that a changed byte gets past MPA. */
    private static final byte[] REQUEST = "MPA ID Req Frame\0\1\0\0".getBytes(StandardCharsets.US_ASCII);

    private static final IwarpOptions NO_CRC = IwarpOptions.defaults().withCrc(false);
    private static final int GUARD = 4096;

    @Test
    void damagedStreamsEndAloneAndTouchNothingOutsideTheirGrants() throws IOException {
        var random = new Random(5040);
        Set<Terminate> causes = new HashSet<>();
        try (var server = new End(NO_CRC)) {
            byte[] before = server.fill(0, 3 * GUARD, 1);
            LocalMemoryRegion granted =
                    server.zone.register(server.memory.segment().asSlice(GUARD, GUARD), server.memory.options());
            InetSocketAddress address = server.listen();
            for (int run = 0; run < 600; run++) {
                byte[] stream = everyRequest(granted.remoteBuffer());
                for (int changes = run == 0 ? 0 : 1 + random.nextInt(3); changes > 0; changes--) {
                    stream[random.nextInt(stream.length)] ^=
                            (byte) (random.nextBoolean() ? 1 << random.nextInt(8) : random.nextInt());
                }
                try (var socket = handshake(server, address, granted)) {
                    socket.getOutputStream().write(stream);
                    socket.shutdownOutput();
                    ConnectionEvent end = server.connections.take(End.WAIT);
                    assertTrue(
                            run == 0 ? end.kind() == Kind.DISCONNECTED : end.isTerminal(),
                            () -> end.failure().toString());
                    assertNotEquals(
                            Status.PROVIDER_ERROR,
                            end.status(),
                            () -> HexFormat.of().formatHex(stream));
                    end.failure().flatMap(Failure::terminate).ifPresent(causes::add);
                }
                server.completions.drain(_ -> {}, 16);
                server.endpoint.reset();
            }
            assertArrayEquals(Arrays.copyOf(before, GUARD), server.bytes(0, GUARD));
            assertArrayEquals(Arrays.copyOfRange(before, 2 * GUARD, 3 * GUARD), server.bytes(2 * GUARD, GUARD));
            assertTrue(causes.size() >= 12, "the changes reach too few checks: " + causes);
        }
    }

    @Test
    void aPeerThatFallsSilentAfterWeSendIsProbedAndThenLost() throws IOException {
        try (var server = new End(NO_CRC, EndpointOptions.defaults().withPeerTimeout(Duration.ofMillis(400)));
                var socket = handshake(server, server.listen(), server.memory)) {
            socket.getOutputStream().write(fpdu(ByteBuffer.allocate(14).putShort((short) 0xC140)));
            server.endpoint.postSend(LocalBuffer.EMPTY, 1);
            byte[] sendThenRead = socket.getInputStream().readNBytes(24 + 52);
            assertEquals(0x41, sendThenRead[24 + 3], "an empty Read Request follows the Send");
            assertEquals(Status.PEER_LOST, server.expect(Kind.BROKEN).status());
        }
    }

    @Test
    void aQuietPeerAnswersTheProbeWhateverItsTableAllows() {
        try (var client = new End(NO_CRC, EndpointOptions.defaults().withPeerTimeout(Duration.ofSeconds(2)));
                var server = new End()) {
            server.adapter
                    .peers()
                    .put(PeerMatch.any(), PeerAttributes.defaults().withOperations(Operation.SEND));
            client.connectTo(server);
            client.greet(server);
            assertTrue(
                    !client.connections.await(Duration.ofMillis(2200)),
                    () -> client.connections.take(End.WAIT).failure().toString());
            client.greet(server);
        }
    }

    @Test
    void aPeerThatHoldsItsInputShowsThatItIsAlive() {
        var options = EndpointOptions.defaults().withReceiverTimeout(End.WAIT);
        try (var client = new End(NO_CRC, options.withPeerTimeout(Duration.ofSeconds(2)));
                var server = new End(NO_CRC, options.withPeerTimeout(Duration.ofSeconds(1)))) {
            client.adapter
                    .peers()
                    .put(PeerMatch.any(), PeerAttributes.defaults().withOperations(Operation.SEND));
            client.connectTo(server);
            client.endpoint.postSend(LocalBuffer.EMPTY, 1);
            assertTrue(
                    !client.connections.await(Duration.ofMillis(2200)),
                    () -> client.connections.take(End.WAIT).failure().toString());
            server.endpoint.postReceive(LocalBuffer.EMPTY, 2);
            assertEquals(2, server.next().cookie());
        }
    }

    @Test
    void aRepeatedSegmentDoesNotStandInForAMissingOne() throws IOException {
        try (var server = new End(NO_CRC);
                var socket = handshake(server, server.listen(), server.memory)) {
            byte[] first = fpdu(untagged(3, 0, 1, 16).put(0, (byte) 0x01));
            socket.getOutputStream().write(first);
            socket.getOutputStream().write(first);
            socket.getOutputStream().write(fpdu(untagged(3, 0, 1, 16).putInt(14, 32)));
            assertEquals(Status.PROTOCOL_ERROR, server.expect(Kind.BROKEN).status());
            assertNotEquals(Status.SUCCESS, server.completions.take(End.WAIT).status());
        }
    }

    @Test
    void aRepeatedSegmentDoesNotFinishARead() throws IOException {
        try (var server = new End(NO_CRC);
                var socket = handshake(server, server.listen(), server.memory)) {
            socket.getOutputStream().write(fpdu(ByteBuffer.allocate(14).putShort((short) 0xC140)));
            server.endpoint.postRead(server.memory.slice(0, 32), server.memory.remoteBuffer(), 9);
            int sink = ByteBuffer.wrap(socket.getInputStream().readNBytes(52)).getInt(20);
            for (int control : new int[] {0x8142, 0xC142}) {
                socket.getOutputStream()
                        .write(fpdu(ByteBuffer.allocate(30)
                                .putShort((short) control)
                                .putInt(sink)));
            }
            assertEquals(Status.PROTOCOL_ERROR, server.expect(Kind.BROKEN).status());
        }
    }

    @Test
    void aPeerThatDiesAfterItsHalfCloseIsLost() throws IOException {
        var options = EndpointOptions.defaults().withHalfClose(true).withPeerTimeout(Duration.ofMillis(400));
        try (var server = new End(NO_CRC, options)) {
            try (var socket = handshake(server, server.listen(), server.memory)) {
                socket.getOutputStream().write(fpdu(ByteBuffer.allocate(14).putShort((short) 0xC140)));
                socket.shutdownOutput();
                server.expect(Kind.HALF_CLOSED);
                assertEquals(
                        200, socket.getInputStream().readNBytes(200).length, "ten empty Writes outlast the timeout");
            }
            assertEquals(Status.PEER_LOST, server.expect(Kind.BROKEN).status());
        }
    }

    @Test
    void withNoReadDepthAPeerThatServesReadsIsStillProbed() throws IOException {
        var options = EndpointOptions.defaults().withOutboundReadDepth(0).withPeerTimeout(Duration.ofMillis(400));
        byte[] statesDepth = "MPA ID Req Frame\20\2\0\4\0\1\0\0".getBytes(StandardCharsets.US_ASCII);
        try (var server = new End(NO_CRC, options);
                var socket = handshake(server, server.listen(), server.memory, statesDepth)) {
            socket.getOutputStream().write(fpdu(ByteBuffer.allocate(14).putShort((short) 0xC140)));
            server.endpoint.postSend(LocalBuffer.EMPTY, 1);
            assertEquals(Status.PEER_LOST, server.expect(Kind.BROKEN).status());
        }
    }

    private static Socket handshake(End server, InetSocketAddress address, LocalMemoryRegion sink) throws IOException {
        return handshake(server, address, sink, REQUEST);
    }

    private static Socket handshake(End server, InetSocketAddress address, LocalMemoryRegion sink, byte[] request)
            throws IOException {
        var socket = new Socket(address.getAddress(), address.getPort());
        socket.setSoTimeout((int) End.WAIT.toMillis());
        socket.getOutputStream().write(request);
        for (int i = 0; i < 4; i++) {
            server.endpoint.postReceive(sink.slice(GUARD - 64, 64), i);
        }
        server.requests.take(End.WAIT).accept(server.endpoint);
        server.expect(Kind.ESTABLISHED);
        assertEquals(request.length, socket.getInputStream().readNBytes(request.length).length);
        return socket;
    }

    /** Returns a Send, a Write, immediate data, a Read, an atomic, a verify and an atomic write, all near the grant's end. */
    private static byte[] everyRequest(RemoteBuffer target) {
        int key = target.key();
        long address = target.address() + target.length() - 16;
        var stream = ByteBuffer.allocate(1024);
        Stream.of(
                        untagged(3, 0, 1, 16).putLong(1).putLong(2),
                        ByteBuffer.allocate(30)
                                .putShort((short) 0xC140)
                                .putInt(key)
                                .putLong(address)
                                .putLong(3)
                                .putLong(4),
                        untagged(8, 0, 2, 8).putLong(5),
                        untagged(1, 1, 1, 28)
                                .putInt(9)
                                .putLong(0)
                                .putInt(16)
                                .putInt(key)
                                .putLong(address),
                        untagged(10, 1, 2, 52)
                                .putInt(0)
                                .putInt(7)
                                .putInt(key)
                                .putLong(address)
                                .putLong(1),
                        untagged(12, 1, 3, 32)
                                .putInt(4)
                                .putInt(8)
                                .putInt(key)
                                .putLong(address)
                                .putLong(16),
                        untagged(12, 1, 4, 36)
                                .putInt(3)
                                .putInt(9)
                                .putInt(key)
                                .putLong(address)
                                .putLong(8)
                                .putLong(6))
                .forEach(ulpdu -> stream.put(fpdu(ulpdu)));
        return Arrays.copyOf(stream.array(), stream.position());
    }

    private static ByteBuffer untagged(int opcode, int queue, int sequence, int payload) {
        return ByteBuffer.allocate(18 + payload)
                .putShort((short) (0x4140 | opcode))
                .putInt(0)
                .putInt(queue)
                .putInt(sequence)
                .putInt(0);
    }

    private static byte[] fpdu(ByteBuffer ulpdu) {
        return ByteBuffer.allocate((ulpdu.capacity() + 5) / 4 * 4 + 4)
                .putShort((short) ulpdu.capacity())
                .put(ulpdu.clear())
                .array();
    }
}
