package org.itapi.iwarp.mpa;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;

import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.HexFormat;
import java.util.Random;
import org.itapi.iwarp.mpa.FpduReader.Result;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FpduTest {
    private final WireBuffer wire = new WireBuffer(1 << 20);

    @Test
    void matchesFigure5OfRfc5044() {
        frame(new FpduWriter(true, true), send(1));
        assertEquals("00000000002a4143" + "00".repeat(8) + "00000001" + "00".repeat(28) + "52239983", hex(0));
    }

    @Test
    void matchesFigure6OfRfc5044() {
        var writer = new FpduWriter(true, true);
        frame(writer, new byte[492 - 10]);
        frame(writer, send(2));
        assertEquals(
                "002a4143" + "00".repeat(8) + "00000002" + "00000000" + "00000014" + "00".repeat(24) + "84925898",
                hex(492));
    }

    @ParameterizedTest
    @CsvSource({"true,true", "true,false", "false,true", "false,false"})
    void readsBackWhateverTheSplit(boolean crc, boolean markers) {
        var random = new Random(5044);
        var writer = new FpduWriter(crc, markers);
        var sent = new ArrayDeque<byte[]>();
        for (int i = 0; i < 1200; i++) {
            byte[] ulpdu = new byte[i % 400 == 7 ? 65535 : random.nextInt(1100)];
            random.nextBytes(ulpdu);
            frame(writer, ulpdu);
            sent.add(ulpdu);
        }
        var reader = new FpduReader(crc, markers);
        var in = new WireBuffer(Fpdu.MAX_WIRE_LENGTH);
        for (byte next : wire.copy(0, wire.length())) {
            in.bytes().put(in.end(), next);
            in.filled(1);
            if (reader.next(in) != Result.INCOMPLETE) {
                assertEquals(Result.READY, reader.next(in));
                assertArrayEquals(sent.remove(), in.copy(FpduReader.ulpduOffset(in), reader.ulpduLength()));
                reader.consume(in);
            }
        }
        assertEquals(0, sent.size());
    }

    @Test
    void noFlippedBitPassesTheCrc() {
        frame(new FpduWriter(true, true), new byte[601]);
        byte[] good = wire.copy(0, wire.length());
        for (int bit = 0; bit < good.length * 8; bit++) {
            wire.consume(wire.length());
            wire.append(good);
            wire.bytes().put(bit / 8, (byte) (good[bit / 8] ^ 1 << bit % 8));
            assertNotEquals(Result.READY, new FpduReader(true, true).next(wire), "bit " + bit);
        }
    }

    @ParameterizedTest
    @CsvSource({"0xFFFF01FF,READY", "0x0200,BAD_MARKER", "0,BAD_MARKER"})
    void checksThePointerButNotItsReservedBits(String marker, Result expected) {
        frame(new FpduWriter(false, true), new byte[600]);
        assertEquals(508, wire.bytes().getInt(512));
        wire.bytes().putInt(512, Long.decode(marker).intValue());
        assertEquals(expected, new FpduReader(false, true).next(wire));
    }

    @ParameterizedTest
    @CsvSource({"1460,false,1454", "1460,true,1442", "1461,false,1454", "64,false,128", "1000000,true,64768"})
    void mulpduFitsTheSegment(int segment, boolean markers, int expected) {
        assertEquals(expected, Fpdu.mulpdu(segment, markers));
    }

    private static byte[] send(int sequence) {
        return ByteBuffer.allocate(42)
                .putShort((short) 0x4143)
                .putLong(0)
                .putInt(sequence)
                .array();
    }

    private void frame(FpduWriter writer, byte[] ulpdu) {
        wire.bytes().put(FpduWriter.ulpduOffset(wire), ulpdu);
        writer.seal(wire, ulpdu.length);
    }

    private String hex(int from) {
        return HexFormat.of().formatHex(wire.copy(from, wire.end() - from));
    }
}
