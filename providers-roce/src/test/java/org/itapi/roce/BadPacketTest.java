package org.itapi.roce;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.lang.foreign.ValueLayout;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Arrays;
import java.util.List;
import org.itapi.Access;
import org.itapi.Completion;
import org.itapi.ConnectionEvent;
import org.itapi.Counter;
import org.itapi.Endpoint;
import org.itapi.LocalMemoryRegion;
import org.itapi.RemoteBuffer;
import org.itapi.Status;
import org.itapi.roce.mad.Message;
import org.itapi.roce.wire.Opcode;
import org.itapi.roce.wire.Packet;
import org.itapi.roce.wire.Syndrome;
import org.itapi.testing.Deadline;
import org.itapi.testing.Node;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** What must place nothing, from a peer that is otherwise in order. */
@EnabledOnOs(value = OS.LINUX, disabledReason = "It needs all of 127.0.0.0/8")
class BadPacketTest {
    enum Flaw {
        ICRC,
        SOURCE,
        QUEUE_PAIR,
        PARTITION,
        EARLY,
        REPEATED,
        TRUNCATED,
        OPCODE,
        OTHER_SOCKET
    }

    @AutoClose
    final BarePeer peer = new BarePeer();

    @AutoClose
    final Node node = new Node("roce");

    private final LocalMemoryRegion memory =
            node.zone.allocate(4096, Access.REMOTE_WRITE, Access.REMOTE_READ, Access.REMOTE_ATOMIC);
    private final RemoteBuffer target = memory.remoteBuffer();
    private final Endpoint endpoint = node.endpoint(Node.patient());

    BadPacketTest() throws IOException {
        peer.connect(node, node.listen(), endpoint);
        node.expect(ConnectionEvent.Kind.ESTABLISHED);
    }

    private Packet write(Packet started, int offset) {
        return started.withRange(target.address() + offset, target.key(), 1)
                .withPayload(new byte[] {1})
                .askForAck();
    }

    private byte at(int offset) {
        return memory.segment().get(ValueLayout.JAVA_BYTE, offset);
    }

    private void hangUp() throws IOException {
        peer.send(new Message.Disconnect(peer.id, peer.farId, peer.farEnd.queuePair(), new byte[0]));
    }

    @ParameterizedTest
    @EnumSource
    void aWrongPacketPlacesNothingAndIsCounted(Flaw flaw) throws IOException {
        byte[] good = peer.seal(write(peer.start(Opcode.WRITE_ONLY, peer.psn), 0));
        InetAddress far = peer.far;
        switch (flaw) {
            case ICRC -> {
                good[good.length - 8] = 3;
                peer.send(good);
            }
            case SOURCE -> {
                try (var other = new BarePeer()) {
                    other.far = far;
                    other.send(peer.out);
                }
            }
            case OTHER_SOCKET -> {
                peer.far = BarePeer.freeAddress();
                node.adapter.listen(new InetSocketAddress(peer.far, 0), node.requests);
                peer.send(peer.out);
            }
            case QUEUE_PAIR ->
                peer.send(write(
                        peer.out.start(
                                Opcode.WRITE_ONLY, peer.partition, peer.farEnd.queuePair() ^ 0x80_0000, peer.psn, true),
                        0));
            case PARTITION ->
                peer.send(write(peer.out.start(Opcode.WRITE_ONLY, 0x8001, peer.farEnd.queuePair(), peer.psn, true), 0));
            case EARLY -> peer.send(write(peer.start(Opcode.WRITE_ONLY, peer.psn + 1), 0));
            case REPEATED -> peer.send(write(peer.start(Opcode.WRITE_ONLY, peer.psn - 1), 0));
            case TRUNCATED -> peer.send(Arrays.copyOf(good, 20));
            case OPCODE -> {
                good[0] = 0x15;
                peer.send(good);
            }
        }
        Deadline.await("the count", () -> node.adapter.statistics().count(Counter.DROPPED_PACKETS) == 1);
        peer.far = far;
        peer.send(write(peer.start(Opcode.WRITE_ONLY, peer.psn), 1));
        peer.await(packet ->
                packet.opcode() == Opcode.ACKNOWLEDGE && packet.psn() == peer.psn && Syndrome.isAck(packet.syndrome()));
        assertEquals(List.of((byte) 0, (byte) 1), List.of(at(0), at(1)));
        hangUp();
    }

    @Test
    void aGapGetsOneNakAndARepeatedAtomicItsOldResult() throws IOException {
        peer.send(write(peer.start(Opcode.WRITE_ONLY, peer.psn + 1), 0));
        assertEquals(
                List.of(Syndrome.SEQUENCE, peer.psn),
                List.of(peer.await(Opcode.ACKNOWLEDGE).syndrome(), peer.in.psn()));
        peer.send(write(peer.start(Opcode.WRITE_ONLY, peer.psn + 2), 0));
        for (int i = 0; i < 2; i++) {
            peer.send(peer.start(Opcode.FETCH_ADD, peer.psn).withAtomic(target.address(), target.key(), 5, 0));
            assertEquals(
                    Opcode.ATOMIC_ACKNOWLEDGE,
                    peer.await(packet -> packet.opcode().kind == Opcode.Kind.RESPONSE)
                            .opcode());
            assertEquals(0, peer.in.oldValue());
        }
        assertEquals(5, memory.segment().get(ValueLayout.JAVA_LONG, 0));
        hangUp();
    }

    @ParameterizedTest
    @CsvSource({
        "WRITE_FIRST, 256, 4097, 0x62, BOUNDS_VIOLATION",
        "WRITE_FIRST, 252, 512, 0x61, PROTOCOL_ERROR",
        "WRITE_ONLY, 260, 260, 0x61, PROTOCOL_ERROR",
        "WRITE_ONLY, 16, 8, 0x61, PROTOCOL_ERROR",
        "WRITE_MIDDLE, 256, 0, 0x61, PROTOCOL_ERROR",
        "ATOMIC_WRITE, 8, 8, 0x62, OPERATION_NOT_ALLOWED"
    })
    void aRequestThatIsRefusedGetsItsNakAndEndsTheConnection(
            Opcode opcode, int bytes, int length, int nak, Status cause) throws IOException {
        byte[] payload = new byte[bytes];
        Arrays.fill(payload, (byte) 1);
        peer.send(peer.start(opcode, peer.psn)
                .withRange(target.address(), target.key(), length)
                .withPayload(payload));
        assertEquals(
                List.of(nak, peer.psn), List.of(peer.await(Opcode.ACKNOWLEDGE).syndrome(), peer.in.psn()));
        assertEquals(BarePeer.QUEUE_PAIR, peer.await(Message.Disconnect.class).queuePair());
        peer.send(new Message.Disconnected(peer.id, peer.farId));
        assertEquals(cause, node.expect(ConnectionEvent.Kind.BROKEN).status());
        assertEquals(0, at(0));
    }

    @Test
    void aSendWithImmediateDataAndALimitedMemberAreTaken() throws IOException {
        endpoint.postReceive(memory.slice(0, 8), 0);
        peer.partition = 0x7fff;
        peer.send(peer.start(Opcode.SEND_ONLY_IMMEDIATE, peer.psn).withExtra(42).withPayload(new byte[] {9}));
        Completion received = node.completions.take(Node.WAIT).orThrow();
        assertEquals(List.of(42, 1L, (byte) 9), List.of(received.immediate(), received.length(), at(0)));
        hangUp();
    }

    @Test
    void aNakFailsTheRequestThatItNames() throws IOException {
        endpoint.postWrite(memory.slice(0, 8), RemoteBuffer.of(1, 0, 8), 1);
        endpoint.postWrite(memory.slice(0, 8), RemoteBuffer.of(2, 0, 8), 2);
        int second = peer.await(packet -> packet.opcode() == Opcode.WRITE_ONLY && packet.key() == 2)
                .psn();
        assertEquals(0, second, "the first had the last number before the wrap");
        peer.send(peer.start(Opcode.ACKNOWLEDGE, second).withSyndrome(Syndrome.ACCESS, 1));
        assertEquals(Status.SUCCESS, node.completions.take(Node.WAIT).status());
        assertEquals(Status.ACCESS_VIOLATION, node.completions.take(Node.WAIT).status());
        hangUp();
    }

    @Test
    void aPeerWhosePortClosesIsLostLongBeforeThePeerTimeout() throws IOException {
        peer.close();
        assertEquals(Status.PEER_LOST, node.expect(ConnectionEvent.Kind.BROKEN).status());
    }
}
