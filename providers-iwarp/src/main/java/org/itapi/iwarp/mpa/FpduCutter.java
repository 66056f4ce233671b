package org.itapi.iwarp.mpa;

import java.nio.ByteBuffer;

/** Finds where FPDUs end in one direction of a stream, without checking or changing them. For a capture. */
public final class FpduCutter {
    private final boolean markers;
    private int untilMarker;

    public FpduCutter(boolean markers) {
        this.markers = markers;
    }

    /** Returns the length of the FPDU at the buffer's position, which the caller must pass; or 0 if it is not whole. */
    public int cut(ByteBuffer bytes) {
        int lead = markers && untilMarker == 0 ? Fpdu.MARKER : 0;
        if (bytes.remaining() < lead + Fpdu.LENGTH_FIELD) {
            return 0;
        }
        int body = Fpdu.bodyLength(bytes.getChar(bytes.position() + lead));
        int length = body + (markers ? Fpdu.MARKER * Fpdu.markerCount(body, untilMarker) : 0);
        if (bytes.remaining() < length) {
            return 0;
        }
        untilMarker = Fpdu.advance(untilMarker, length);
        return length;
    }
}
