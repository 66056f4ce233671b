package org.itapi.conformance.wire.codec;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.io.ByteArrayInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.util.List;
import java.util.SplittableRandom;
import org.itapi.conformance.wire.codec.FpduWriter.Quirk;
import org.junit.jupiter.api.Test;

/** The tester's codec against the figures of RFC 5044, and against itself. */
class CodecTest {
    private static final String FIGURE_5 =
            "00000000 002a4143 00000000 00000000 00000001" + " 00000000".repeat(7) + "52239983";
    private static final String FIGURE_6 =
            "002a4143 00000000 00000000 00000002 00000000 00000014" + " 00000000".repeat(6) + "84925898";

    @Test
    void writesTheFirstFpduOfAStreamWithMarkers() {
        assertArrayEquals(Octets.parse(FIGURE_5), new FpduWriter(true, 0).frame(send(1, 24), Quirk.NONE));
    }

    @Test
    void writesAnFpduWithAMarkerInside() {
        assertArrayEquals(Octets.parse(FIGURE_6), new FpduWriter(true, 0x1ec).frame(send(2, 24), Quirk.NONE));
    }

    @Test
    void writesAnFpduWithoutMarkers() {
        byte[] fpdu = new FpduWriter(false, 0).frame(send(1, 24), Quirk.NONE);

        assertArrayEquals(Octets.parse("b7243ec3"), Octets.from(fpdu, 44));
    }

    @Test
    void writesTheLayoutOfFigure4() {
        Segment ulpdu = Segment.of(Octets.parse("00010203 04050607 08090a0b 0c0d0e0f"));

        assertArrayEquals(
                Octets.parse("0010 0001 02030405 06070809 0000000c 0a0b0c0d 0e0f 0000"),
                Octets.part(new FpduWriter(true, 500).frame(ulpdu, Quirk.NONE), 0, 24));
    }

    @Test
    void readsBothFigures() throws IOException {
        Fpdu first = read(Octets.parse(FIGURE_5), 0);
        Fpdu second = read(Octets.parse(FIGURE_6), 0x1ec);

        assertEquals(List.of(new Fpdu.Marker(0, 0, 0)), first.markers());
        assertEquals(List.of(new Fpdu.Marker(0x200, 0, 0x14)), second.markers());
        assertArrayEquals(send(1, 24).octets(), first.segment().octets());
        assertArrayEquals(send(2, 24).octets(), second.segment().octets());
        assertArrayEquals(Octets.parse("52239983"), first.rightCrc());
        assertArrayEquals(Octets.parse("84925898"), second.rightCrc());
    }

    @Test
    void measuresPointersFromTheLengthFieldAfterAnOpeningMarker() throws IOException {
        Fpdu fpdu = read(new FpduWriter(true, 0).frame(send(1, 1100), Quirk.NONE), 0);

        assertEquals(
                List.of(0, 508, 1020),
                fpdu.markers().stream().map(Fpdu.Marker::pointer).toList());
    }

    @Test
    void readsWhatItWritesWhereverTheMarkersFall() throws IOException {
        var random = new SplittableRandom(1);
        for (int start = 0; start < 512; start += 4) {
            for (int size : List.of(0, 1, 2, 3, random.nextInt(2000))) {
                var writer = new FpduWriter(true, start);
                Fpdu fpdu = read(writer.frame(send(1, size), Quirk.NONE), start);

                assertArrayEquals(send(1, size).octets(), fpdu.segment().octets());
                assertArrayEquals(fpdu.rightCrc(), fpdu.crc());
                assertEquals(writer.position(), fpdu.end());
                fpdu.markers().forEach(marker -> assertEquals(fpdu.pointerFor(marker), marker.pointer()));
            }
        }
    }

    @Test
    void aFillerLeavesTheNextFpduWhereItWasAsked() {
        for (int start = 0; start < 512; start += 4) {
            for (int distance : List.of(0, 4, 36, 200)) {
                var writer = new FpduWriter(true, start);
                writer.frame(send(1, FpduWriter.fillerSize(start, distance)), Quirk.NONE);

                assertEquals(0, (writer.position() + distance) % 512);
            }
        }
    }

    @Test
    void aStreamThatEndsInsideAnFpduIsNoFpdu() {
        assertThrows(EOFException.class, () -> read(Octets.part(Octets.parse(FIGURE_5), 0, 51), 0));
    }

    @Test
    void writesAndReadsAnEnhancedRequest() throws IOException {
        byte[] octets = Octets.parse("4d504120494420526571204672616d65 50 02 0004 8010 c008");
        int control = Startup.PEER_TO_PEER | Startup.RTR_WRITE | Startup.RTR_READ;
        Startup read = Startup.read(new ByteArrayInputStream(octets));

        assertArrayEquals(
                octets,
                Startup.enhanced(Startup.REQUEST, Startup.CRC, control, 16, 8, new byte[0])
                        .octets());
        assertEquals(List.of(control, 16, 8, 0), List.of(read.control(), read.ird(), read.ord(), read.data().length));
    }

    @Test
    void putsLayerAndErrorTypeInTheirOwnHalvesOfAnOctet() {
        Segment terminate = Segment.untagged(7, 2, 1, Octets.parse("1205c000"));

        assertEquals(0x1205_0000, Cause.parse("1/2/0x05").word());
        assertEquals(new Cause(1, 2, 5), Cause.in(terminate));
    }

    @Test
    void cutsAMessageWithRisingOffsetsAndOneLastBit() {
        List<Segment> parts = Segment.tagged(0, 7, 1000, new byte[250]).cut(100);

        assertEquals(
                List.of(1000L, 1100L, 1200L),
                parts.stream().map(Segment::offset).toList());
        assertEquals(
                List.of(false, false, true), parts.stream().map(Segment::isLast).toList());
        assertEquals(50, parts.getLast().payload().length);
    }

    private static Segment send(int msn, int size) {
        return Segment.untagged(Kind.SEND.opcode(), 0, msn, new byte[size]);
    }

    private static Fpdu read(byte[] octets, long position) throws IOException {
        return new FpduReader(new ByteArrayInputStream(octets), true, position).read();
    }
}
