package org.itapi.roce;

import com.code_intelligence.jazzer.junit.FuzzTest;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import org.itapi.ConnectionRequest;
import org.itapi.Endpoint;
import org.itapi.EndpointState;
import org.itapi.RemoteBuffer;
import org.itapi.roce.mad.Mad;
import org.itapi.roce.mad.Message;
import org.itapi.roce.wire.Opcode;
import org.itapi.roce.wire.Packet;
import org.itapi.roce.wire.Psn;
import org.itapi.roce.wire.Syndrome;
import org.itapi.testing.Choices;
import org.itapi.testing.Deadline;
import org.itapi.testing.Fuzzer;
import org.itapi.testing.Node;
import org.itapi.testing.Victim;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.params.provider.MethodSource;

/** A peer with good ICRCs whose requests, responses and management datagrams are mostly right. */
class RocePeerFuzz extends Fuzzer {
    private static final Opcode[] OPCODES = Opcode.values();

    private final BarePeer peer = new BarePeer();

    RocePeerFuzz() throws IOException {
        super("roce");
    }

    @MethodSource("seeds")
    @FuzzTest
    void connection(byte[] input) throws IOException {
        fuzz(input);
    }

    @Override
    protected void play(Choices choices) throws IOException {
        Endpoint endpoint = victim.begin(Node.patient());
        if (choices.oneIn(4)) {
            sendDamaged(choices, peer.request(victim.address, BarePeer.MTU));
            awaitEarlierPackets();
            victim.requests.drain(ConnectionRequest::reject, 8);
        }
        peer.connect(victim, victim.address, endpoint);
        Deadline.await("the connection", () -> endpoint.state() == EndpointState.CONNECTED);
        victim.ask(RemoteBuffer.of(1, 0, Victim.SINK));
        int answer = Psn.MASK;
        while (choices.hasMore()) {
            Opcode opcode = choices.oneIn(3)
                    ? OPCODES[choices.below(OPCODES.length)]
                    : List.of(Opcode.SEND_ONLY, Opcode.WRITE_ONLY, Opcode.READ, Opcode.FETCH_ADD)
                            .get(choices.below(4));
            if (opcode.kind == Opcode.Kind.DATAGRAM) {
                sendDamaged(
                        choices,
                        choices.oneIn(2)
                                ? new Message.LoadPath(peer.id, peer.farId)
                                : new Message.Reply(peer.id, peer.farId, peer.end(), true, new byte[0]));
            } else if (opcode.kind == Opcode.Kind.RESPONSE) {
                int bytes = (int) choices.mostly(opcode == Opcode.RESPONSE_ONLY ? Victim.SINK : 0) & 0x1ff;
                peer.send(peer.start(opcode, (int) choices.mostly(answer++))
                        .withSyndrome((int) choices.mostly(Syndrome.ACK), 0)
                        .withOldValue(1)
                        .withPayload(choices.bytes(bytes)));
            } else {
                peer.send(request(choices, opcode));
            }
        }
        peer.send(new Message.Disconnect(peer.id, peer.farId, peer.farEnd.queuePair(), new byte[0]));
        victim.finish();
        awaitEarlierPackets();
    }

    private Packet request(Choices choices, Opcode opcode) {
        Victim.Aim aim = victim.aim(choices);
        int length = opcode.last ? Math.min(aim.length(), BarePeer.MTU) : BarePeer.MTU;
        Packet packet = peer.start(opcode, (int) choices.mostly(peer.psn++)).askForAck();
        switch (opcode) {
            case READ -> packet.withRange(aim.address(), aim.key(), choices.mostly(length));
            case FETCH_ADD, COMPARE_SWAP -> packet.withAtomic(aim.address(), aim.key(), choices.next(), 0);
            case FLUSH ->
                packet.withFlushBits((int) choices.mostly(choices.below(20)))
                        .withRange(aim.address(), aim.key(), aim.length());
            case ATOMIC_WRITE ->
                packet.withRange(aim.address(), aim.key(), choices.mostly(8)).withPayload(choices.bytes(8));
            case VERIFY_COMPUTE, VERIFY_CHECK ->
                packet.withVerify(aim.address(), aim.key(), choices.mostly(aim.length()), (int) choices.mostly(4))
                        .withPayload(new byte[opcode == Opcode.VERIFY_CHECK ? 4 : 0]);
            default -> {
                if (opcode.kind == Opcode.Kind.WRITE && opcode.first) {
                    packet.withRange(aim.address(), aim.key(), choices.mostly(opcode.last ? length : aim.length()));
                }
                if (opcode.extra != Opcode.Extra.NONE) {
                    packet.withExtra((int) choices.mostly(victim.windowKey()));
                }
                byte[] payload = new byte[length];
                Arrays.fill(payload, (byte) choices.next());
                packet.withPayload(payload);
            }
        }
        return packet;
    }

    /** Damages what follows the IDs, so that it still reaches its listener or connection and leaves the next input's alone. */
    private void sendDamaged(Choices choices, Message message) throws IOException {
        byte[] mad = new Mad(peer.transaction, message).writeTo(peer.out).payload();
        for (int changes = choices.below(4); changes >= 0; changes--) {
            mad[32 + choices.below(mad.length - 32)] = (byte) choices.next();
        }
        peer.send(peer.out.withPayload(mad));
    }

    /** An unknown disconnect request is answered too, after all that came before it. The wait checks what the victim sent. */
    private void awaitEarlierPackets() throws IOException {
        peer.send(new Message.Disconnect(-peer.id, 0, 0, new byte[0]));
        while (peer.await(Message.Disconnected.class).receiver() != -peer.id) {
            victim.poll();
        }
    }

    @AfterAll
    void closePeer() throws IOException {
        peer.close();
    }
}
