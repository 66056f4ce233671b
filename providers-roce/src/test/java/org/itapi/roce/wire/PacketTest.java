package org.itapi.roce.wire;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The vectors are whole IP packets that Linux's rxe sent, or answered. */
class PacketTest {
    private static final String SEND =
            "4500003c000040004011b6adc0000201c000020212b712b70028843d0400ffff00000011806509b100000000000010000000007700000040001e9235";
    private static final String ACK =
            "450000305b71400040115b48c0000202c0000201f31112b7001c00001100ffff000a0303006509b11f000001f9dbfe3e";
    private static final String ACK_V6 =
            "60000000001c1140fd000000000000000000000000000002fd000000000000000000000000000001fc2612b7001c00001100ffff0005da02001b3a3d1f000001abc8a8a1";
    private static final String FLUSH =
            "45000040000040004011b6a9c0000201c000020212b712b7002c84411c00ffff0000001480b24a720000000100007f8f646fb00000000789000000406f3f9751";
    private static final Gid HOST = Gid.of(InetAddress.ofLiteral("192.0.2.1"));
    private static final Gid GUEST = Gid.of(InetAddress.ofLiteral("192.0.2.2"));

    private final Packet packet = new Packet();

    private int check(byte[] ip) {
        ByteBuffer bytes = ByteBuffer.wrap(ip);
        boolean v4 = ip[0] == 0x45;
        int udp = v4 ? 20 : 40;
        return !Datagrams.read(Arrays.copyOfRange(ip, udp + 8, ip.length), packet)
                ? Icrc.WRONG
                : Icrc.check(
                        packet,
                        v4 ? Gid.ofIpv4(bytes.getInt(12)) : Gid.at(bytes, 8),
                        bytes.getChar(udp),
                        v4 ? Gid.ofIpv4(bytes.getInt(16)) : Gid.at(bytes, 24));
    }

    private String sealed() {
        Icrc.seal(packet, HOST, Packet.UDP_PORT, GUEST);
        return HexFormat.of().formatHex(Datagrams.of(packet));
    }

    @Test
    void buildsTheSendThatRxeAcknowledged() {
        packet.start(Opcode.SEND_ONLY, Partition.DEFAULT, 0x11, 0x6509b1, false)
                .askForAck()
                .withPayload(Datagrams.hex("00000000000010000000007700000040"));
        assertEquals(SEND.substring(56), sealed());
    }

    @Test
    void buildsAndTakesTheFlushOfRxe() {
        packet.start(Opcode.FLUSH, Partition.DEFAULT, 0x14, 0xb24a72, false)
                .askForAck()
                .withFlushBits(Packet.FLUSH_VISIBLE)
                .withRange(0x7f8f646fb000L, 0x789, 64);
        String regular = sealed();
        packet.withRxeIcrc();
        assertEquals(FLUSH.substring(56), sealed());
        assertNotEquals(FLUSH.substring(56), regular);
        assertEquals(0, check(Datagrams.hex(FLUSH)));
        assertEquals(0, check(Datagrams.hex(FLUSH.substring(0, 56) + regular)));
    }

    @Test
    void findsTheIdentificationOfAnAckFromRxe() {
        assertEquals(0x5b71, check(Datagrams.hex(ACK)));
        assertEquals(
                List.of(Opcode.ACKNOWLEDGE, 0x0a0303, 0x6509b1, Syndrome.ACK),
                List.of(packet.opcode(), packet.queuePair(), packet.psn(), packet.syndrome()));
        assertEquals(0, check(Datagrams.hex(ACK_V6)));
    }

    @ParameterizedTest
    @ValueSource(strings = {SEND, ACK, ACK_V6})
    void noticesEachFlippedBitThatTheCrcCovers(String vector) {
        byte[] ip = Datagrams.hex(vector);
        int udp = ip[0] == 0x45 ? 20 : 40;
        for (int bit = 8 * (ip[0] == 0x45 ? 12 : 8); bit < 8 * ip.length; bit++) {
            int at = bit / 8;
            // The rest of the UDP header is rebuilt, and routers may change the fifth byte of the transport header.
            if ((at < udp + 2 || at >= udp + 8) && at != udp + 12) {
                byte[] damaged = ip.clone();
                damaged[at] = (byte) (damaged[at] ^ (1 << (bit % 8)));
                assertEquals(Icrc.WRONG, check(damaged), "bit " + bit);
            }
        }
    }

    @Test
    void padsAndReadsBackPayloadsOfEveryLength() {
        var random = new SplittableRandom(1);
        var other = new Packet();
        for (int length = 0; length <= Packet.LARGEST_MTU; length += length < 9 || length > 4080 ? 1 : 61) {
            byte[] payload = new byte[length];
            random.nextBytes(payload);
            packet.start(Opcode.WRITE_ONLY_IMMEDIATE, 0x8001, 7, -1, true)
                    .withPayload(payload)
                    .withRange(-8, -2, length)
                    .withExtra(length);
            assertTrue(Datagrams.read(Datagrams.hex(sealed()), other));
            assertEquals(0, Icrc.check(other, HOST, Packet.UDP_PORT, GUEST));
            assertArrayEquals(payload, other.payload());
            assertEquals(
                    List.of(-8L, -2, (long) length, length, Psn.MASK),
                    List.of(other.address(), other.key(), other.rangeLength(), other.extra(), other.psn()));
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "04(14)", "04(16)", "0401(14)", "0430(14)", "15(15)", "0c(27)", "04(4163)", "04(9999)"})
    void refusesWhatIsShortLongOrUnknown(String datagram) {
        assertFalse(Datagrams.read(Datagrams.hex(datagram), packet));
    }

    @ParameterizedTest
    @CsvSource({"351,0", "352,256", "1119,512", "1500,1024", "4191,2048", "9000,4096", "65536,4096"})
    void derivesThePathMtuAsLinuxDoes(int link, int path) {
        assertEquals(path, Packet.mtuFor(link));
    }

    @Test
    void sequenceNumbersWrap() {
        assertEquals(0x100_0002, Psn.expand(2, 0xff_fffe));
        assertEquals(0xff_fffe, Psn.expand(0xff_fffe, 0x100_0002));
        assertEquals(-1, Psn.expand(Psn.MASK, 0));
        assertEquals((1L << 40) + 5, Psn.expand(5, 1L << 40));
    }

    @ParameterizedTest
    @CsvSource({"0,655360", "1,10", "2,20", "3,30", "5,60", "18,5120", "31,491520"})
    void decodesTheDelayOfAReceiverThatIsNotReady(int code, long micros) {
        assertEquals(micros * 1000, Syndrome.delayNs(Syndrome.NOT_READY | code));
    }
}
