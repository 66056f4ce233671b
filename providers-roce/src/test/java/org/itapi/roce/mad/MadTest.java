package org.itapi.roce.mad;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.net.InetAddress;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import org.itapi.Status;
import org.itapi.roce.wire.Datagrams;
import org.itapi.roce.wire.Gid;
import org.itapi.roce.wire.Icrc;
import org.itapi.roce.wire.Packet;
import org.itapi.roce.wire.Partition;
import org.itapi.roce.wire.Psn;
import org.junit.jupiter.api.Test;

class MadTest {
    /** A request that rping sent from 192.0.2.2:55410 through rxe. */
    private static final String RPING =
            "6400ffff000000018000000e8001(5)0101070203(7)048a38a6070010(6)07a6388a(8)01061c06505400fffe123456(10)170100000001000000a0fcd4aea7ffff37f0ffffffff(10)ffffc0000202(10)ffffc00002015270000000400098(45)40adc6(12)c0000202(12)c0000201(56)9aa05f83";

    private static final Gid HOST = Gid.of(InetAddress.ofLiteral("192.0.2.1"));
    private static final Gid GUEST = Gid.of(InetAddress.ofLiteral("192.0.2.2"));

    private final Packet packet = new Packet();

    @Test
    void readsTheRequestOfRping() {
        assertTrue(Datagrams.read(Datagrams.hex(RPING), packet));
        assertEquals(0x6758, Icrc.check(packet, GUEST, 55410, HOST));
        var request = (Message.Request) Mad.parse(packet).message();
        assertEquals(IpHeader.CONNECTIONS + 7174, request.service());
        assertEquals(new Message.End(0x505400fffe123456L, 0x17, 0xfcd4ae, 1, 1, false), request.end());
        assertEquals(new Message.PathRecord(GUEST, HOST, 0, 0, 19), request.primary());
        assertEquals(
                List.of(true, 1024, 7, Partition.DEFAULT),
                List.of(request.reliable(), request.mtu(), request.retries(), request.partition()));
        assertNull(request.alternate());
        assertEquals(new IpHeader(GUEST, 0xadc6, HOST), IpHeader.parse(request.privateData()));
        assertFalse(Guid.isItapi(request.end().guid()));
    }

    @Test
    void writesThatRequestBackButForItsFlowLabel() {
        Datagrams.read(Datagrams.hex(RPING), packet);
        String original = HexFormat.of().formatHex(packet.payload());
        assertEquals(
                original.replace("52700000", "00000000"),
                HexFormat.of().formatHex(Mad.parse(packet).writeTo(new Packet()).payload()));
    }

    @Test
    void headersAndFarewellsSurviveTheirBytes() {
        var header = new IpHeader(
                Gid.of(InetAddress.ofLiteral("fd00::1")), 65_535, Gid.of(InetAddress.ofLiteral("fd00::2")));
        byte[] data = header.before(new byte[] {7});
        assertEquals(header, IpHeader.parse(data));
        assertArrayEquals(new byte[] {7}, IpHeader.skip(data));
        for (Status status : Status.values()) {
            var farewell = new Farewell(Psn.MASK, Farewell.NO_PACKET, status);
            assertEquals(farewell, Farewell.parse(Arrays.copyOf(farewell.toBytes(), 220)));
        }
        assertNull(Farewell.parse(new byte[220]));
    }
}
