package org.itapi.conformance.wire.codec;

import java.io.ByteArrayOutputStream;
import java.util.Arrays;
import java.util.function.IntBinaryOperator;
import java.util.function.IntUnaryOperator;

/** Frames segments for one direction of a stream, rightly or with a chosen quirk. */
public final class FpduWriter {
    /** The distance from one marker to the next. */
    public static final int INTERVAL = 512;

    /**
     * A departure from plain framing. The CRC is computed over the pad and markers as they are sent.
     *
     * @param pad the value of each pad octet
     * @param marker gives a marker's 32 bits from its index in the FPDU and its right value
     * @param crc gives the CRC field from its right value
     */
    public record Quirk(int pad, IntBinaryOperator marker, IntUnaryOperator crc) {
        public static final Quirk NONE = new Quirk(0, (index, right) -> right, right -> right);
        public static final Quirk BAD_CRC = ofCrc(right -> right ^ 1);

        public static Quirk ofPad(int pad) {
            return new Quirk(pad, NONE.marker, NONE.crc);
        }

        public static Quirk ofMarker(IntBinaryOperator marker) {
            return new Quirk(0, marker, NONE.crc);
        }

        public static Quirk ofCrc(IntUnaryOperator crc) {
            return new Quirk(0, NONE.marker, crc);
        }
    }

    private final boolean hasMarkers;
    private long position;

    /** Writes to a stream that stands at {@code position}, counted from the end of its start-up frame. */
    public FpduWriter(boolean hasMarkers, long position) {
        this.hasMarkers = hasMarkers;
        this.position = position;
    }

    public long position() {
        return position;
    }

    /** Returns the octets of the next FPDU. */
    public byte[] frame(Segment segment, Quirk quirk) {
        byte[] pad = new byte[-(2 + segment.length()) & 3];
        Arrays.fill(pad, (byte) quirk.pad());
        byte[] body = Octets.join(Octets.of(segment.length(), 2), segment.octets(), pad);
        byte[] covered = hasMarkers ? marked(body, quirk) : body;
        position += covered.length + 4;
        int crc = quirk.crc().applyAsInt((int) Octets.field(Fpdu.crcOf(covered), 0, 4));
        return Octets.join(covered, Octets.of(crc, 4));
    }

    private byte[] marked(byte[] body, Quirk quirk) {
        var out = new ByteArrayOutputStream();
        int lengthAt = position % INTERVAL == 0 ? 4 : 0;
        int index = 0;
        int done = 0;
        while (true) {
            // Also after the last octet of the body: a marker that falls before the CRC belongs to this FPDU.
            if ((position + out.size()) % INTERVAL == 0) {
                out.writeBytes(Octets.of(quirk.marker().applyAsInt(index++, Math.max(0, out.size() - lengthAt)), 4));
            }
            if (done == body.length) {
                return out.toByteArray();
            }
            int count = Math.min(body.length - done, room(position + out.size()));
            out.write(body, done, count);
            done += count;
        }
    }

    /**
     * Returns the payload size of an untagged message that, sent at {@code position} of a stream with markers, leaves
     * the next FPDU to start {@code distance} octets before a marker.
     */
    public static int fillerSize(long position, int distance) {
        for (int size = 0; size < 2 * INTERVAL; size += 4) {
            long end = position;
            for (int left = 2 + Segment.UNTAGGED_HEADER + size + 4; left > 0; left -= 4) {
                end += end % INTERVAL == 0 ? 8 : 4;
            }
            if ((end + distance) % INTERVAL == 0) {
                return size;
            }
        }
        throw new IllegalArgumentException("No FPDU can end " + distance + " octets before a marker");
    }

    static int room(long position) {
        return (int) (INTERVAL - position % INTERVAL);
    }
}
