package org.itapi.iwarp.mpa;

import java.nio.ByteBuffer;

/**
 * Frames the ULPDUs of one direction of a stream. The caller builds a ULPDU at {@link #ulpduOffset} and then seals it,
 * so the CRC covers the very bytes that are sent. Allocates nothing. One thread at a time.
 */
public final class FpduWriter {
    private final boolean crc;
    private final boolean markers;
    private int untilMarker;

    public FpduWriter(boolean crc, boolean markers) {
        this.crc = crc;
        this.markers = markers;
    }

    /** Returns where the next ULPDU goes. The buffer must have room for {@link Fpdu#MAX_WIRE_LENGTH} bytes. */
    public static int ulpduOffset(WireBuffer out) {
        return out.end() + Fpdu.LENGTH_FIELD;
    }

    /** Turns the ULPDU at {@link #ulpduOffset} into an FPDU, and adds it to the buffer's filled bytes. */
    public void seal(WireBuffer out, int ulpduLength) {
        ByteBuffer bytes = out.bytes();
        int at = out.end();
        int length = Fpdu.bodyLength(ulpduLength);
        bytes.putShort(at, (short) ulpduLength);
        bytes.putInt(at + Fpdu.LENGTH_FIELD + ulpduLength, 0); // The pad; any excess lies in the CRC field.
        if (markers) {
            length = insertMarkers(out, at, length);
        }
        int covered = length - Fpdu.CRC_FIELD;
        bytes.putInt(at + covered, crc ? out.crcField(at, covered) : 0);
        out.filled(length);
    }

    private int insertMarkers(WireBuffer out, int at, int body) {
        int count = Fpdu.markerCount(body, untilMarker);
        for (int i = count - 1; i >= 0; i--) {
            int from = untilMarker + i * Fpdu.BETWEEN_MARKERS;
            int marker = untilMarker + i * Fpdu.MARKER_INTERVAL;
            out.move(at + from, at + marker + Fpdu.MARKER, Math.min(Fpdu.BETWEEN_MARKERS, body - from));
            out.bytes().putInt(at + marker, Fpdu.pointer(marker, untilMarker));
        }
        int length = body + count * Fpdu.MARKER;
        untilMarker = Fpdu.advance(untilMarker, length);
        return length;
    }
}
