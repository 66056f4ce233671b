package org.itapi.conformance.wire.codec;

import java.util.List;
import java.util.zip.CRC32C;

/** An FPDU as it was on the wire (RFC 5044, section 4). Positions count from the end of the start-up frame. */
public final class Fpdu {
    /** A marker and where it stood. */
    public record Marker(long position, int reserved, int pointer) {}

    private final long start;
    private final byte[] octets;
    private final Segment segment;
    private final byte[] pad;
    private final List<Marker> markers;

    Fpdu(long start, byte[] octets, Segment segment, byte[] pad, List<Marker> markers) {
        this.start = start;
        this.octets = octets;
        this.segment = segment;
        this.pad = pad;
        this.markers = List.copyOf(markers);
    }

    /** Returns the four octets that should end an FPDU whose other octets are {@code covered}. */
    public static byte[] crcOf(byte[] covered) {
        var crc = new CRC32C();
        crc.update(covered);
        return Octets.of(Integer.reverseBytes((int) crc.getValue()), 4);
    }

    /** Returns the position of the first octet, which may be a marker's. */
    public long start() {
        return start;
    }

    public long end() {
        return start + octets.length;
    }

    public boolean opensWithMarker() {
        return !markers.isEmpty() && markers.getFirst().position() == start;
    }

    /** Returns the position of ULPDU_Length. */
    public long lengthPosition() {
        return opensWithMarker() ? start + 4 : start;
    }

    /** Returns the FPDUPTR that one of this FPDU's markers should hold. */
    public int pointerFor(Marker marker) {
        return (int) Math.max(0, marker.position() - lengthPosition());
    }

    public byte[] octets() {
        return octets.clone();
    }

    public Segment segment() {
        return segment;
    }

    public byte[] pad() {
        return pad.clone();
    }

    public List<Marker> markers() {
        return markers;
    }

    /** Returns the CRC field as it arrived. */
    public byte[] crc() {
        return Octets.from(octets, octets.length - 4);
    }

    /** Returns what the CRC field should hold. */
    public byte[] rightCrc() {
        return crcOf(Octets.part(octets, 0, octets.length - 4));
    }
}
