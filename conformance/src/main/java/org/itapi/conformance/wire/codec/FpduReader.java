package org.itapi.conformance.wire.codec;

import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** Cuts one direction of a stream into FPDUs. It finds markers by position alone, and checks nothing. */
public final class FpduReader {
    private final InputStream in;
    private final boolean hasMarkers;
    private final ByteArrayOutputStream raw = new ByteArrayOutputStream();
    private final List<Fpdu.Marker> markers = new ArrayList<>();
    private long position;

    /** Reads from a stream that stands at {@code position}, counted from the end of its start-up frame. */
    public FpduReader(InputStream in, boolean hasMarkers, long position) {
        this.in = in;
        this.hasMarkers = hasMarkers;
        this.position = position;
    }

    public long position() {
        return position;
    }

    /**
     * Reads the next FPDU.
     *
     * @throws EOFException if the stream ends first
     */
    public Fpdu read() throws IOException {
        long start = position;
        raw.reset();
        markers.clear();
        int length = (int) Octets.field(take(2), 0, 2);
        byte[] ulpdu = take(length);
        byte[] pad = take(-(2 + length) & 3);
        take(4);
        return new Fpdu(start, raw.toByteArray(), Segment.of(ulpdu), pad, markers);
    }

    private byte[] take(int count) throws IOException {
        ByteBuffer taken = ByteBuffer.allocate(count);
        while (taken.hasRemaining()) {
            if (hasMarkers && position % FpduWriter.INTERVAL == 0) {
                long at = position;
                byte[] marker = next(4);
                markers.add(new Fpdu.Marker(at, (int) Octets.field(marker, 0, 2), (int) Octets.field(marker, 2, 2)));
            }
            taken.put(next(hasMarkers ? Math.min(taken.remaining(), FpduWriter.room(position)) : taken.remaining()));
        }
        return taken.array();
    }

    private byte[] next(int count) throws IOException {
        byte[] octets = exactly(in, count);
        raw.writeBytes(octets);
        position += count;
        return octets;
    }

    static byte[] exactly(InputStream in, int count) throws IOException {
        byte[] octets = new byte[count];
        if (in.readNBytes(octets, 0, count) < count) {
            throw new EOFException();
        }
        return octets;
    }
}
