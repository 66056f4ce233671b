package org.itapi.roce;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.code_intelligence.jazzer.junit.FuzzTest;
import java.util.stream.Stream;
import org.itapi.roce.mad.Farewell;
import org.itapi.roce.mad.IpHeader;
import org.itapi.roce.mad.Mad;
import org.itapi.roce.mad.Message;
import org.itapi.roce.wire.Datagrams;
import org.itapi.roce.wire.Gid;
import org.itapi.roce.wire.Icrc;
import org.itapi.roce.wire.Packet;
import org.itapi.testing.Choices;
import org.itapi.testing.Node;
import org.junit.jupiter.params.provider.MethodSource;

/** Any bytes as a datagram: the packet parser, the ICRC, and the management datagram with its private data. */
class RoceCodecFuzz {
    private static final Gid ADDRESS = Gid.of(Node.LOOPBACK);

    private final Packet packet = new Packet();
    private final Packet again = new Packet();

    static Stream<byte[]> seeds() {
        return Choices.seeded(32);
    }

    @MethodSource("seeds")
    @FuzzTest
    void datagram(byte[] input) {
        read(input);
    }

    /** Returns the message that the input makes behind a management datagram's headers, if any. */
    Message read(byte[] input) {
        if (Datagrams.read(input, packet)) {
            assertTrue(packet.opcode().headers + packet.payload().length + 4 <= input.length);
            Icrc.check(packet, ADDRESS, Packet.UDP_PORT, ADDRESS);
            Mad.receiverOf(packet);
            Mad.parse(packet);
        }
        byte[] framed = Datagrams.of(new Mad(0, new Message.Ready(0, 0)).writeTo(packet));
        System.arraycopy(input, 0, framed, 44, Math.min(input.length, 232));
        framed[37] = (byte) (0x10 + input.length % 12);
        assertTrue(Datagrams.read(framed, packet));
        Mad mad = Mad.parse(packet);
        if (mad == null) {
            return null;
        }
        switch (mad.message()) {
            case Message.Request request -> IpHeader.parse(request.privateData());
            case Message.Lookup lookup -> IpHeader.parse(lookup.privateData());
            case Message.Disconnect disconnect -> Farewell.parse(disconnect.privateData());
            default -> {}
        }
        // What was understood is written the same way each time.
        byte[] once = mad.writeTo(again).payload();
        assertArrayEquals(once, Mad.parse(again).writeTo(packet).payload());
        return mad.message();
    }
}
