package org.itapi.storage;

import static org.itapi.storage.Initiator.Kind.READ;
import static org.itapi.storage.Initiator.Kind.WRITE;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.IntStream;
import org.itapi.RemoteBuffer;
import org.itapi.storage.DiskTarget.Protocol;
import org.itapi.storage.Initiator.Reply;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** SRP, and through it the SCSI commands. */
@SuppressWarnings("ByteBufferBackingArray")
class SrpTest {
    @AutoClose
    private final Rig rig = new Rig(Protocol.SRP);

    private final SrpInitiator initiator = new SrpInitiator(rig.client, rig.address, 1, false);
    private final Link link = initiator.link();

    @Test
    void scatteredPiecesOverflowTheSendQueueAndArriveInOrder() {
        // Backwards in memory, and not whole blocks
        List<RemoteBuffer> pieces = IntStream.range(0, 255)
                .mapToObj(i -> link.buffer((254 - i) * 1000L, i == 7 ? 0 : 700))
                .toList();
        link.put(0, Rig.random(1, 255_000));
        var expected = ByteBuffer.allocate(255 * 700);
        pieces.forEach(piece ->
                expected.put(link.get(piece.address() - link.buffer(0, 0).address(), piece.length())));
        for (int tag = 0; tag < 4; tag++) {
            link.send(SrpInitiator.command(tag, Scsi.cdb(link, WRITE, tag * 1000L, 340), true, pieces));
        }
        IntStream.range(0, 4).forEach(_ -> assertEquals(0, initiator.next().error()));
        assertArrayEquals(
                Arrays.copyOf(expected.array(), 340 * 512),
                Arrays.copyOfRange(rig.device.bytes, 3000 * 512, 3340 * 512));

        link.put(0, new byte[255_000]);
        link.send(SrpInitiator.command(9, Scsi.cdb(link, READ, 0, 340), false, pieces));
        assertEquals(new Reply(9, 0), initiator.next());
        assertArrayEquals(Arrays.copyOfRange(rig.device.bytes, 700, 1400), link.get(253_000, 700));
        assertArrayEquals(new byte[1000], link.get(0, 1000));
    }

    @Test
    void residuesAreReported() {
        byte[] inquiry = Scsi.cdb("12 00 00 0024");
        ByteBuffer under = link.exchange(SrpInitiator.command(1, inquiry, false, List.of(link.buffer(0, 100))));
        assertEquals(List.of(0x20, 64), List.of((int) under.get(18), under.getInt(24)));
        ByteBuffer over = link.exchange(SrpInitiator.command(1, inquiry, false, List.of(link.buffer(200, 10))));
        assertEquals(List.of(0x10, 26), List.of((int) over.get(18), over.getInt(24)));
        assertArrayEquals(new byte[26], link.get(210, 26));
    }

    @ParameterizedTest
    @CsvSource({
        "12 00 00 0008, 0000060245000002",
        "12 01 00 00ff, 00000006008083b0b1b2",
        "25, 00001fff00000200",
        "9e 10 0000000000000000 00000010, 0000000000001fff0000020000038000",
        "a0 00 00 000000 000000ff, 00000008000000000000000000000000",
        "1a 08 08 00 07, 17001000081204",
        "5a 00 0a 00 000000 0014, 001a001000000008 0000200000000200 0a0a0010",
        "03 00 00 00 08, 700000000000000a",
    })
    void answersAreCutToTheLengthAskedFor(String cdb, String answer) {
        ByteBuffer response =
                link.exchange(SrpInitiator.command(1, Scsi.cdb(cdb), false, List.of(link.buffer(0, 512))));
        assertEquals(answer.replace(" ", ""), HexFormat.of().formatHex(link.get(0, 512 - response.getInt(24))));
    }

    @Test
    void everyLengthOfCdbNamesTheSameBlocks() {
        System.arraycopy(Rig.random(1, 1024), 0, rig.device.bytes, 0x102 * 512, 1024);
        for (String cdb : List.of("08 000102 02", "28 00 00000102 00 0002", "a8 00 00000102 00000002")) {
            link.put(0, new byte[1024]);
            link.send(SrpInitiator.command(1, Scsi.cdb(cdb), false, List.of(link.buffer(0, 1024))));
            assertEquals(new Reply(1, 0), initiator.next());
            assertArrayEquals(Rig.random(1, 1024), link.get(0, 1024), cdb);
        }
    }

    @Test
    void oneBadRangeKeepsAnUnmapFromDiscardingAny() {
        link.put(
                0,
                ByteBuffer.allocate(40)
                        .putInt(38 << 16 | 32)
                        .putInt(16, 8)
                        .putLong(24, 8190)
                        .putInt(32, 3)
                        .array());
        link.send(SrpInitiator.command(1, Scsi.cdb("42 00 00000000 00 0028"), true, List.of(link.buffer(0, 40))));
        assertEquals(new Reply(1, 0x052100), initiator.next());
        assertEquals(List.of(), rig.device.calls);
    }

    @Test
    void malformedCommandsAreRefused() {
        byte[] write = initiator.command(1, WRITE, 0, 1, link.buffer(0, 512));
        record Case(int error, ByteBuffer message) {}
        for (Case wrong : List.of(
                new Case(2, ByteBuffer.wrap(Arrays.copyOf(write, 47))),
                new Case(0x050e03, ByteBuffer.wrap(Arrays.copyOf(write, 63))),
                new Case(0x050e03, ByteBuffer.wrap(write.clone()).put(5, (byte) 0x30)), // Immediate data
                new Case(0x050e03, ByteBuffer.wrap(write.clone()).put(5, (byte) 0x01)), // The other direction
                new Case(0x050e03, ByteBuffer.wrap(write.clone()).putLong(48, -8)), // The address wraps.
                new Case(0x052500, ByteBuffer.wrap(write.clone()).put(21, (byte) 1)), // LUN 1
                new Case(0x054900, ByteBuffer.wrap(write.clone()).put(29, (byte) 2)))) { // An ordered task
            link.send(wrong.message.array());
            assertEquals(new Reply(1, wrong.error), initiator.next());
        }
        assertEquals((byte) 0x80, link.exchange(new byte[3]).get(0));
        link.assertEnded();
        assertEquals(List.of(), rig.device.calls);
    }

    @Test
    void aResetSpansTheChannelsAndSparesOtherInitiators() {
        var second = new SrpInitiator(rig.client, rig.address, 1, true);
        Initiator other = rig.connect(2);
        // The device holds eight, and the ninth waits for a buffer.
        var gate = rig.device.hold();
        for (int tag = 0; tag < 9; tag++) {
            second.submit(tag, READ, 0, 2048, 0);
        }
        other.submit(1, READ, 0, 1, 0);
        rig.device.awaitHeld(9);
        second.ping();
        link.send(SrpInitiator.management(8, 0));
        while (second.spareCredits == 0) {
            second.ping();
        }
        gate.complete(null);
        assertEquals(new Reply(SrpInitiator.MANAGEMENT_TAG, 0), initiator.next());
        assertEquals(new Reply(1, 0), other.next());
        for (Initiator each : List.of(second, other)) {
            assertEquals(0x062903, each.run(READ, 0, 1));
            assertEquals(0, each.run(READ, 0, 1));
        }
        assertEquals(9, second.spareCredits);
    }

    @Test
    void badLoginsAreRejectedWithTheirReason() {
        assertEquals(0x10000, reason(new byte[32]));
        assertEquals(
                0x10002, reason(SrpInitiator.login(1, false).putInt(12, 9000).array()));
        assertEquals(
                0x10004,
                reason(SrpInitiator.login(1, false).putShort(8, (short) 14).array()));
        IntStream.range(1, 8).forEach(_ -> new SrpInitiator(rig.client, rig.address, 1, true).ping());
        assertEquals(0x10006, reason(SrpInitiator.login(1, true).array()));
        initiator.ping();
    }

    private int reason(byte[] login) {
        return new Link(rig.client, rig.address, login).rejection().getInt(4);
    }
}
