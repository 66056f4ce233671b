package org.itapi.shm;

import com.code_intelligence.jazzer.junit.FuzzTest;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.itapi.ConnectOptions;
import org.itapi.Endpoint;
import org.itapi.testing.Choices;
import org.itapi.testing.Deadline;
import org.itapi.testing.Fuzzer;
import org.itapi.testing.Node;
import org.junit.jupiter.params.provider.MethodSource;

/** The messages on the shm socket, damaged, out of turn and with wrong descriptors, with the victim in either role. */
class ShmHandshakeFuzz extends Fuzzer {
    ShmHandshakeFuzz() {
        super("shm");
    }

    @MethodSource("seeds")
    @FuzzTest
    void handshake(byte[] input) throws IOException {
        fuzz(input);
    }

    @Override
    protected void play(Choices choices) {
        Endpoint endpoint = victim.begin(Node.patient());
        boolean listens = choices.oneIn(2);
        try (BarePeer peer = listens ? new BarePeer() : BarePeer.dial(victim.address)) {
            int channel;
            if (listens) {
                var options =
                        ConnectOptions.defaults().withThreeWay(choices.oneIn(4)).withTimeout(Node.WAIT);
                peer.answer(address -> endpoint.connect(address, options));
                channel = peer.await(ControlMessages.Hello.class);
                say(peer, choices, choices.oneIn(3) ? choices.below(10) : 1);
            } else {
                channel = say(peer, choices, choices.oneIn(8) ? choices.below(10) : 0);
                Deadline.await("a request or a refusal", () -> victim.requests.pending() > 0 || peer.isDropped());
                victim.requests.drain(request -> request.accept(endpoint), 1);
            }
            for (int notes = choices.below(8); notes > 0; notes--) {
                say(peer, choices, choices.oneIn(6) ? choices.below(10) : 5 + choices.below(4));
            }
            if (SharedFile.sealedSize(channel) == Channel.SIZE) {
                var out = new Outbox(BarePeer.channel(peer.map(channel), !listens));
                out.publish(Cell.SHORT_SEND, 0, 0);
            }
        }
        victim.finish();
    }

    /** Sends one message, and returns the descriptor that went with it. */
    private static int say(BarePeer peer, Choices choices, int kind) {
        int data = choices.oneIn(8) ? choices.below(300) : 0;
        int inbound = (int) choices.mostly(16);
        int outbound = (int) choices.mostly(16);
        long id = choices.mostly(choices.below(3));
        ControlMessages.Message message = switch (kind) {
            case 0 -> BarePeer.hello(choices.oneIn(4), inbound, outbound, data);
            case 1 -> new ControlMessages.Accept(inbound, outbound, ByteBuffer.allocate(data));
            case 2 -> new ControlMessages.Reject(ByteBuffer.wrap(choices.bytes(data)));
            case 3 -> new ControlMessages.Refuse((int) choices.mostly(ControlMessages.VERSION));
            case 4 -> new ControlMessages.Confirm();
            case 5 -> new ControlMessages.Keys(id, id, choices.next());
            case 6 -> new ControlMessages.Offer(id);
            case 7 -> new ControlMessages.Mapped(id);
            case 8 -> new ControlMessages.Drop(id);
            default -> new ControlMessages.Foreign((int) choices.number());
        };
        long size = kind == 0 ? Channel.SIZE : kind == 5 ? KeyPage.SIZE : SharedFile.PAGE;
        int file = switch (choices.below(16)) {
            case 13 -> -1;
            case 14 -> peer.unsealedFile(size);
            case 15 -> peer.file(Math.max(0, size + (byte) choices.next() * 64L));
            default -> peer.file(size);
        };
        byte[] bytes = ControlMessages.encode(message);
        peer.send(choices.oneIn(5) ? choices.damage(bytes) : bytes, file);
        return file;
    }
}
