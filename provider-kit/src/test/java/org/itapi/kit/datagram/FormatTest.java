package org.itapi.kit.datagram;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.Stream;
import org.itapi.kit.datagram.UdpTransport.Reach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FormatTest {
    private static final UdpAddress V4 =
            new UdpAddress(new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 65_535), -2);
    private static final UdpAddress V6 = new UdpAddress(new InetSocketAddress(InetAddress.ofLiteral("::1"), 1), 7);
    private static final List<LookupMessage> MESSAGES = List.of(
            new LookupMessage(Packet.LOOKUP, 1, null, new byte[] {1, 2, 3}),
            new LookupMessage(Packet.REPLY, -1, V4.encode(Reach.HOST), new byte[] {4}),
            new LookupMessage(Packet.REPLY, 2, V6.encode(Reach.HOST), new byte[LookupMessage.MOST_DATA]),
            new LookupMessage(Packet.REJECT, 3, null, new byte[0]));

    @Test
    void anAddressHasTheDocumentedBytesAndOnlyItsOwnReachReadsIt() {
        assertEquals(
                "0102fffffffffffe7f000001",
                HexFormat.of().formatHex(V4.encode(Reach.NETWORK).toBytes()));
        for (UdpAddress address : List.of(V4, V6)) {
            assertEquals(
                    address,
                    UdpAddress.parse(Reach.HOST, address.encode(Reach.HOST).toBytes()));
            assertNull(
                    UdpAddress.parse(Reach.NETWORK, address.encode(Reach.HOST).toBytes()));
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "0201000100000001" + "7f000001",
                "0101000000000001" + "7f000001",
                "0101000100000001" + "00000000",
                "0101000100000001" + "00000000000000000000ffff7f000001"
            })
    void anotherVersionPortZeroTheWildcardAndAMappedAddressAreRefused(String hex) {
        assertNull(UdpAddress.parse(Reach.HOST, HexFormat.of().parseHex(hex)));
    }

    @Test
    void messagesSurviveTheTripAndNoneIsLargerThanALookup() {
        for (LookupMessage sent : MESSAGES) {
            ByteBuffer packet = sent.encode(Reach.HOST);
            LookupMessage read = LookupMessage.parse(packet, Reach.HOST);
            assertEquals(sent.kind(), read.kind());
            assertEquals(sent.id(), read.id());
            assertEquals(sent.address(), read.address());
            assertArrayEquals(sent.data(), read.data());
            assertTrue(packet.limit() <= MESSAGES.getFirst().encode(Reach.HOST).limit());
        }
    }

    @Test
    void mutatedPacketsAreRefusedOrStayWithinTheLimits() {
        ByteBuffer datagram = ByteBuffer.allocate(Packet.HEADER + 8);
        Packet.frame(datagram, Reach.HOST, true, 5, 6, 8);
        List<ByteBuffer> seeds = Stream.concat(
                        Stream.of(datagram), MESSAGES.stream().map(each -> each.encode(Reach.HOST)))
                .toList();
        var random = new SplittableRandom(1);
        int accepted = 0;
        for (int round = 0; round < 100_000; round++) {
            byte[] seed = seeds.get(random.nextInt(seeds.size())).array();
            byte[] bytes = Arrays.copyOf(seed, random.nextInt(4) == 0 ? random.nextInt(400) : seed.length);
            for (int flips = random.nextInt(4); flips > 0 && bytes.length > 0; flips--) {
                bytes[random.nextInt(Math.min(bytes.length, 48))] = (byte) random.nextInt();
            }
            ByteBuffer packet = ByteBuffer.wrap(bytes);
            int length = Packet.payloadLength(packet, Reach.HOST, 5);
            LookupMessage message = LookupMessage.parse(packet, Reach.HOST);
            assertTrue(length == -1 || (length == bytes.length - Packet.HEADER && message == null));
            if (message != null) {
                accepted++;
                assertTrue(message.data().length <= LookupMessage.MOST_DATA);
                assertEquals(bytes.length, message.encode(Reach.HOST).limit());
            }
        }
        assertTrue(accepted > 10_000 && accepted < 70_000, "the mutations reach both outcomes: " + accepted);
    }
}
