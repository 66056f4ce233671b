package org.itapi.iwarp.mpa;

/**
 * Finds the ULPDUs in one direction of a stream. It shows one only when its whole FPDU has arrived and passed the CRC
 * and marker checks, and goes on showing it until it is consumed. Between calls, the unconsumed bytes may move to
 * another place or buffer. Allocates nothing. One thread at a time.
 */
public final class FpduReader {
    /** What lies at the start of the buffer. After an error the stream is unusable. */
    public enum Result {
        INCOMPLETE,
        READY,
        BAD_CRC,
        BAD_MARKER
    }

    private final boolean crc;
    private final boolean markers;
    private int untilMarker;
    private int ulpduLength;
    private int readyLength;

    public FpduReader(boolean crc, boolean markers) {
        this.crc = crc;
        this.markers = markers;
    }

    /** Looks at the first FPDU in the buffer. */
    public Result next(WireBuffer in) {
        if (readyLength > 0) {
            return Result.READY;
        }
        int at = in.start();
        int lead = markers && untilMarker == 0 ? Fpdu.MARKER : 0;
        if (in.length() < lead + Fpdu.LENGTH_FIELD) {
            return Result.INCOMPLETE;
        }
        ulpduLength = in.bytes().getChar(at + lead);
        int body = Fpdu.bodyLength(ulpduLength);
        int count = markers ? Fpdu.markerCount(body, untilMarker) : 0;
        int length = body + count * Fpdu.MARKER;
        if (in.length() < length) {
            return Result.INCOMPLETE;
        }
        int covered = length - Fpdu.CRC_FIELD;
        if (crc && in.bytes().getInt(at + covered) != in.crcField(at, covered)) {
            return Result.BAD_CRC;
        }
        for (int i = 0; i < count; i++) {
            int to = untilMarker + i * Fpdu.BETWEEN_MARKERS;
            int marker = untilMarker + i * Fpdu.MARKER_INTERVAL;
            // The first two bytes and the pointer's low two bits are reserved.
            if (((in.bytes().getInt(at + marker) ^ Fpdu.pointer(marker, untilMarker)) & 0xFFFC) != 0) {
                return Result.BAD_MARKER;
            }
            in.move(at + marker + Fpdu.MARKER, at + to, Math.min(Fpdu.BETWEEN_MARKERS, body - to));
        }
        untilMarker = Fpdu.advance(untilMarker, length);
        readyLength = length;
        return Result.READY;
    }

    /** Returns where the ready ULPDU lies, with its markers taken out. */
    public static int ulpduOffset(WireBuffer in) {
        return in.start() + Fpdu.LENGTH_FIELD;
    }

    /** Returns the ready ULPDU's length. */
    public int ulpduLength() {
        return ulpduLength;
    }

    /** Drops the ready FPDU. */
    public void consume(WireBuffer in) {
        in.consume(readyLength);
        readyLength = 0;
    }
}
