package org.itapi.storage;

import static org.itapi.storage.Initiator.Kind.READ;
import static org.itapi.storage.Initiator.Kind.WRITE;
import static org.itapi.storage.IserInitiator.IMMEDIATE;
import static org.itapi.storage.IserInitiator.NORMAL;
import static org.itapi.storage.IserInitiator.keys;
import static org.itapi.storage.IserInitiator.window;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import org.itapi.Access;
import org.itapi.RemoteBuffer;
import org.itapi.storage.DiskTarget.Protocol;
import org.itapi.storage.Initiator.Reply;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@SuppressWarnings("ByteBufferBackingArray")
class IserTest {
    @AutoClose
    private final Rig rig = new Rig(Protocol.ISER);

    private final IserInitiator initiator = new IserInitiator(rig.client, rig.address);
    private final Link link = initiator.link();

    @Test
    void aLoginMayTakeBothStagesAndSplitItsText() {
        assertEquals(
                0,
                initiator
                        .logIn(0x40, "InitiatorName=a TargetName=IQN.2026-01.org.")
                        .get(29));
        ByteBuffer security = initiator.logIn(0x81, "itapi:TEST AuthMethod=CHAP,None");
        assertEquals((byte) 0x81, security.get(29));
        assertEquals(List.of("AuthMethod=None", "TargetPortalGroupTag=1"), keys(security));
        ByteBuffer last = initiator.logIn(
                0x87, "RDMAExtensions=Yes MaxBurstLength=0x200000 InitialR2T=No X-a=b MaxConnections=x");
        assertEquals(
                List.of(
                        "RDMAExtensions=Yes",
                        "MaxBurstLength=1048576",
                        "InitialR2T=Yes",
                        "X-a=NotUnderstood",
                        "MaxConnections=Reject",
                        "ImmediateData=No"),
                keys(last));
        assertNotEquals(0, last.getShort(28 + 14));
        assertEquals(128, window(last));
        assertEquals(0, initiator.run(READ, 0, 1));
    }

    @ParameterizedTest
    @CsvSource({
        "0x87, 0x207, " + NORMAL,
        "0x87, 0x207, InitiatorName=a RDMAExtensions=Yes",
        "0x87, 0x207, InitiatorName=a TargetName=" + Initiator.TARGET,
        "0x87, 0x203, InitiatorName=a TargetName=other",
        "0x81, 0x201, InitiatorName=a AuthMethod=CHAP " + NORMAL,
        "0x87, 0x209, InitiatorName=a SessionType=Odd " + NORMAL,
        "0x87, 0x200, InitiatorName=a InitiatorName=b " + NORMAL,
        "0x87, 0x200, InitiatorName " + NORMAL,
        "0x84, 0x200, InitiatorName=a " + NORMAL,
    })
    void aBadLoginGetsItsStatusAndEnds(int flags, short status, String keys) {
        assertEquals(status, initiator.logIn(flags, keys).getShort(28 + 36));
        link.assertEnded();
    }

    @Test
    void aCommandBeforeTheLoginIsRejected() {
        initiator.submit(1, WRITE, 0, 1, 0);
        assertEquals(new Reply(-1, 4), initiator.next());
        link.assertEnded();
        assertEquals(List.of(), rig.device.calls);
    }

    @Test
    void discoveryNamesTheTargetAndReachesNoBlock() {
        initiator.logIn(0x87, "InitiatorName=a SessionType=Discovery");
        assertEquals(
                List.of("TargetName=" + Initiator.TARGET, "TargetAddress=127.0.0.1:" + rig.address.getPort() + ",1"),
                keys(link.exchange(initiator.pdu(4, 0x80, 1, "SendTargets=All").array())));
        initiator.submit(1, READ, 0, 1, 0);
        assertEquals(new Reply(-1, 4), initiator.next());
        link.assertEnded();
    }

    @Test
    void aCommandOutsideTheWindowIsIgnored() {
        initiator.logIn(1);
        var gate = rig.device.hold();
        for (int tag = 0; tag < 129; tag++) {
            initiator.submit(tag, READ, 0, 1, 0);
        }
        assertEquals(0, window(initiator.echo()));
        gate.complete(null);
        for (int i = 0; i < 128; i++) {
            assertNotEquals(128, initiator.next().tag());
        }
        assertEquals(128, window(initiator.echo()));
    }

    @Test
    void malformedPdusAreRefused() {
        initiator.logIn(1);
        byte[] keyless = initiator.command(1, WRITE, 0, 1, link.buffer(0, 512));
        keyless[0] = 0x10;
        link.send(keyless);
        assertEquals(new Reply(1, 0x050e03), initiator.next());
        byte[] withData = Arrays.copyOf(initiator.command(2, WRITE, 0, 1, link.buffer(0, 512)), 80);
        withData[35] = 4;
        link.send(withData);
        assertEquals(new Reply(2, 0x050e03), initiator.next());
        link.send(initiator.pdu(IMMEDIATE | 0x10, 0x80, 3, "").array());
        assertEquals(new Reply(-1, 5), initiator.next());
        link.send(Arrays.copyOf(withData, 78));
        link.assertEnded();
        assertEquals(List.of(), rig.device.calls);
    }

    @Test
    void managementAndLogoutAreAnswered() {
        initiator.logIn(1);
        for (int[] functionAndCode : new int[][] {{1, 1}, {2, 0}, {8, 5}, {5, 0}}) {
            link.send(initiator.management(functionAndCode[0], 42));
            assertEquals(new Reply(IserInitiator.MANAGEMENT_TAG, functionAndCode[1]), initiator.next());
        }
        assertEquals(0x062903, initiator.run(READ, 0, 1));
        assertEquals(0x26, link.exchange(initiator.pdu(6, 0x80, 1, "").array()).get(28));
        link.assertEnded();
    }

    @Test
    void theResponseUnlinksTheKeyIfTheInitiatorAllowsThat() {
        Initiator allowing = new IserInitiator(rig.client, rig.address, 0x80).logIn(2);
        Link own = allowing.link();
        RemoteBuffer window = own.endpoint.postLink(
                own.endpoint.zone().createRemoteRegion(), own.data.slice(0, 512), 0, Access.REMOTE_WRITE);
        own.send(allowing.command(1, READ, 0, 1, window));
        assertEquals(new Reply(1, 0), allowing.next());
        assertEquals(window.key(), own.unlinkedKey);
    }
}
