package org.itapi.iwarp.mpa;

import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.zip.CRC32C;

/**
 * A run of stream bytes in memory of our own, which is never file-backed and so is safe to checksum. The bytes from
 * {@link #start()} to {@link #end()} are filled and not yet consumed. One thread at a time.
 */
public final class WireBuffer {
    private final ByteBuffer bytes;
    private final ByteBuffer window;
    private final MemorySegment segment;
    private final CRC32C crc = new CRC32C();
    private int start;
    private int end;

    /** Allocates a direct buffer, which a socket reads and writes without another copy. */
    public WireBuffer(int capacity) {
        bytes = ByteBuffer.allocateDirect(capacity);
        window = bytes.duplicate();
        segment = MemorySegment.ofBuffer(bytes);
    }

    /** Returns the whole buffer, big-endian, for access by absolute index. */
    public ByteBuffer bytes() {
        return bytes;
    }

    /** Returns the whole buffer, for copies. */
    public MemorySegment segment() {
        return segment;
    }

    /** Returns a view of a range. The next call reuses the view. */
    public ByteBuffer window(int offset, int length) {
        return window.limit(offset + length).position(offset);
    }

    public int start() {
        return start;
    }

    public int end() {
        return end;
    }

    public int length() {
        return end - start;
    }

    /** Returns the space after the filled bytes. */
    public int room() {
        return bytes.capacity() - end;
    }

    /** Counts bytes that were stored at the end. */
    public void filled(int count) {
        end += count;
    }

    /** Adds bytes at the end. */
    public void append(byte[] source) {
        bytes.put(end, source);
        end += source.length;
    }

    /** Drops bytes from the start. */
    public void consume(int count) {
        start += count;
        if (start == end) {
            start = 0;
            end = 0;
        }
    }

    /** Moves the filled bytes to the front. */
    public void compact() {
        move(start, 0, length());
        end -= start;
        start = 0;
    }

    /** Returns a copy of a range. */
    public byte[] copy(int offset, int length) {
        byte[] copy = new byte[length];
        bytes.get(offset, copy);
        return copy;
    }

    void move(int from, int to, int length) {
        MemorySegment.copy(segment, from, segment, to, length);
    }

    /** Returns a range's CRC32C with its bytes swapped: MPA's one little-endian field, as a big-endian read sees it. */
    int crcField(int offset, int length) {
        crc.reset();
        crc.update(window(offset, length));
        return Integer.reverseBytes((int) crc.getValue());
    }
}
