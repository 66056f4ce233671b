package org.itapi.iwarp.ddp;

import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import org.itapi.iwarp.mpa.WireBuffer;

/**
 * Views a DDP segment in place (RFC 5041, section 4), and writes headers. A view is reused for every segment of a
 * stream, by one thread at a time.
 *
 * <pre>
 * tagged:   control 1, upper layer 1, STag 4, tagged offset 8
 * untagged: control 1, upper layer 1 + 4, queue 4, sequence number 4, message offset 4
 * </pre>
 */
public final class Segment {
    public static final int TAGGED_HEADER = 14;
    public static final int UNTAGGED_HEADER = 18;
    public static final int QUEUE = 6;
    public static final int SEQUENCE = 10;

    private static final int TAGGED = 0x80;
    private static final int LAST = 0x40;
    private static final int VERSION = 0x03;
    private static final int STAG = 2;
    private static final int TAGGED_OFFSET = 6;
    private static final int MESSAGE_OFFSET = 14;
    private static final WireBuffer NOTHING = new WireBuffer(0);

    private WireBuffer buffer = NOTHING;
    private int at;
    private int length;
    private int control;

    /** Writes a tagged header. */
    public static void putTagged(
            ByteBuffer out, int at, int version, boolean last, int upperByte, int stag, long offset) {
        out.putShort(at, (short) ((TAGGED | (last ? LAST : 0) | version) << 8 | upperByte));
        out.putInt(at + STAG, stag);
        out.putLong(at + TAGGED_OFFSET, offset);
    }

    /** Writes an untagged header. */
    public static void putUntagged(
            ByteBuffer out,
            int at,
            int version,
            boolean last,
            int upperByte,
            int upperWord,
            int queue,
            int sequence,
            long offset) {
        out.putShort(at, (short) (((last ? LAST : 0) | version) << 8 | upperByte));
        out.putInt(at + STAG, upperWord);
        out.putInt(at + QUEUE, queue);
        out.putInt(at + SEQUENCE, sequence);
        out.putInt(at + MESSAGE_OFFSET, (int) offset);
    }

    /** Views a ULPDU. Its fields may be read only if {@link #hasHeader()}. */
    public void wrap(WireBuffer buffer, int at, int length) {
        this.buffer = buffer;
        this.at = at;
        this.length = length;
        control = length == 0 ? 0 : buffer.bytes().get(at);
    }

    /** Returns whether the ULPDU is long enough for its header. */
    public boolean hasHeader() {
        return length >= headerLength();
    }

    public boolean tagged() {
        return (control & TAGGED) != 0;
    }

    public boolean last() {
        return (control & LAST) != 0;
    }

    public int version() {
        return control & VERSION;
    }

    /** Returns the byte that DDP carries for the layer above. */
    public int upperByte() {
        return Byte.toUnsignedInt(buffer.bytes().get(at + 1));
    }

    /** Returns a tagged segment's STag, or the word that an untagged one carries for the layer above. */
    public int stag() {
        return buffer.bytes().getInt(at + STAG);
    }

    public long taggedOffset() {
        return buffer.bytes().getLong(at + TAGGED_OFFSET);
    }

    public int queue() {
        return buffer.bytes().getInt(at + QUEUE);
    }

    public int sequence() {
        return buffer.bytes().getInt(at + SEQUENCE);
    }

    public long messageOffset() {
        return Integer.toUnsignedLong(buffer.bytes().getInt(at + MESSAGE_OFFSET));
    }

    /** Returns the length of header and payload together. */
    public int length() {
        return length;
    }

    public int headerLength() {
        return tagged() ? TAGGED_HEADER : UNTAGGED_HEADER;
    }

    /** Returns the memory that holds the segment. */
    public MemorySegment memory() {
        return buffer.segment();
    }

    /** Returns where the payload starts in {@link #memory()}. */
    public int payloadOffset() {
        return at + headerLength();
    }

    public int payloadLength() {
        return length - headerLength();
    }

    /** Reads a field of the layer above, at an offset from the segment's start. */
    public int intAt(int offset) {
        return buffer.bytes().getInt(at + offset);
    }

    public long longAt(int offset) {
        return buffer.bytes().getLong(at + offset);
    }

    /** Copies the whole segment to the start of an array. */
    public void copyTo(byte[] target) {
        buffer.bytes().get(at, target, 0, length);
    }

    /** Returns a copy of the first bytes, for a Terminate to echo. */
    public byte[] head(int count) {
        return buffer.copy(at, count);
    }
}
