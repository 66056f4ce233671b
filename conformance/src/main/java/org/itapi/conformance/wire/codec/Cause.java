package org.itapi.conformance.wire.codec;

/** The layer, error type and code of a Terminate (RFC 5040, section 4.8). */
public record Cause(int layer, int type, int code) {
    // The header control bits of the same word.
    public static final int M = 0x8000;
    public static final int D = 0x4000;
    public static final int R = 0x2000;

    /** Parses the form that the catalogue uses, such as {@code 1/2/0x05}. */
    public static Cause parse(String text) {
        String[] parts = text.split("/", -1);
        return new Cause(Integer.parseInt(parts[0]), Integer.parseInt(parts[1]), Integer.decode(parts[2]));
    }

    /** Reads a Terminate's cause. */
    public static Cause in(Segment terminate) {
        int word = controlWord(terminate);
        return new Cause(word >>> 28, (word >>> 24) & 0x0F, (word >>> 16) & 0xFF);
    }

    /** Reads a Terminate's whole control word. */
    public static int controlWord(Segment terminate) {
        return (int) terminate.field(Segment.UNTAGGED_HEADER, 4);
    }

    /** Returns a control word with no header bit set. */
    public int word() {
        return (layer << 28) | (type << 24) | (code << 16);
    }

    @Override
    public String toString() {
        return "%d/%d/0x%02X".formatted(layer, type, code);
    }
}
