package org.itapi.iwarp.mpa;

/** The arithmetic of an FPDU: length, ULPDU, pad and CRC, with a marker at every 512 bytes of stream if asked for. */
public final class Fpdu {
    /** The largest ULPDU that may be sent. */
    public static final int MAX_ULPDU = 64768;
    /** The ULPDU size that may be sent however small TCP's segments are. */
    public static final int MIN_MULPDU = 128;
    /** The most that one FPDU takes on the wire, even from a peer that uses the whole length field. */
    public static final int MAX_WIRE_LENGTH = 66 * 1024;

    static final int LENGTH_FIELD = 2;
    static final int CRC_FIELD = 4;
    static final int MARKER = 4;
    static final int MARKER_INTERVAL = 512;
    static final int BETWEEN_MARKERS = MARKER_INTERVAL - MARKER;

    private Fpdu() {}

    /** Returns the largest ULPDU whose FPDU fits a TCP segment of the given size (RFC 5044, section 4.5). */
    public static int mulpdu(int segmentSize, boolean markers) {
        int markerBytes = markers ? MARKER * Math.ceilDiv(segmentSize, MARKER_INTERVAL) : 0;
        return Math.clamp(
                segmentSize - LENGTH_FIELD - CRC_FIELD - segmentSize % 4 - markerBytes, MIN_MULPDU, MAX_ULPDU);
    }

    /** Returns an FPDU's length without its markers. */
    static int bodyLength(int ulpduLength) {
        return ((LENGTH_FIELD + ulpduLength + 3) & ~3) + CRC_FIELD;
    }

    /** Returns how many markers fall in a body, the first of them after {@code untilMarker} of its bytes. */
    static int markerCount(int bodyLength, int untilMarker) {
        return untilMarker < bodyLength ? 1 + (bodyLength - 1 - untilMarker) / BETWEEN_MARKERS : 0;
    }

    /** Returns the FPDUPTR of the marker at an offset in its FPDU. It counts from the length field. */
    static int pointer(int markerOffset, int untilMarker) {
        return untilMarker == 0 && markerOffset > 0 ? markerOffset - MARKER : markerOffset;
    }

    /** Returns the distance to the next marker once an FPDU has passed. */
    static int advance(int untilMarker, int wireLength) {
        return (untilMarker - wireLength) & (MARKER_INTERVAL - 1);
    }
}
