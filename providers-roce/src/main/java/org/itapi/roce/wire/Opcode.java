package org.itapi.roce.wire;

import org.jspecify.annotations.Nullable;

/** What a packet is, and so which headers follow the base one. */
public enum Opcode {
    SEND_FIRST(0x00, Kind.SEND, Place.FIRST, 0, Extra.NONE),
    SEND_MIDDLE(0x01, Kind.SEND, Place.MIDDLE, 0, Extra.NONE),
    SEND_LAST(0x02, Kind.SEND, Place.LAST, 0, Extra.NONE),
    SEND_LAST_IMMEDIATE(0x03, Kind.SEND, Place.LAST, 4, Extra.IMMEDIATE),
    SEND_ONLY(0x04, Kind.SEND, Place.ONLY, 0, Extra.NONE),
    SEND_ONLY_IMMEDIATE(0x05, Kind.SEND, Place.ONLY, 4, Extra.IMMEDIATE),
    WRITE_FIRST(0x06, Kind.WRITE, Place.FIRST, 16, Extra.NONE),
    WRITE_MIDDLE(0x07, Kind.WRITE, Place.MIDDLE, 0, Extra.NONE),
    WRITE_LAST(0x08, Kind.WRITE, Place.LAST, 0, Extra.NONE),
    WRITE_LAST_IMMEDIATE(0x09, Kind.WRITE, Place.LAST, 4, Extra.IMMEDIATE),
    WRITE_ONLY(0x0a, Kind.WRITE, Place.ONLY, 16, Extra.NONE),
    WRITE_ONLY_IMMEDIATE(0x0b, Kind.WRITE, Place.ONLY, 20, Extra.IMMEDIATE),
    READ(0x0c, Kind.QUESTION, Place.ONLY, 16, Extra.NONE),
    RESPONSE_FIRST(0x0d, Kind.RESPONSE, Place.FIRST, 4, Extra.NONE),
    RESPONSE_MIDDLE(0x0e, Kind.RESPONSE, Place.MIDDLE, 0, Extra.NONE),
    RESPONSE_LAST(0x0f, Kind.RESPONSE, Place.LAST, 4, Extra.NONE),
    RESPONSE_ONLY(0x10, Kind.RESPONSE, Place.ONLY, 4, Extra.NONE),
    ACKNOWLEDGE(0x11, Kind.RESPONSE, Place.ONLY, 4, Extra.NONE),
    ATOMIC_ACKNOWLEDGE(0x12, Kind.RESPONSE, Place.ONLY, 12, Extra.NONE),
    COMPARE_SWAP(0x13, Kind.QUESTION, Place.ONLY, 28, Extra.NONE),
    FETCH_ADD(0x14, Kind.QUESTION, Place.ONLY, 28, Extra.NONE),
    SEND_LAST_INVALIDATE(0x16, Kind.SEND, Place.LAST, 4, Extra.INVALIDATE),
    SEND_ONLY_INVALIDATE(0x17, Kind.SEND, Place.ONLY, 4, Extra.INVALIDATE),
    FLUSH(0x1c, Kind.QUESTION, Place.ONLY, 20, Extra.NONE),
    ATOMIC_WRITE(0x1d, Kind.QUESTION, Place.ONLY, 16, Extra.NONE),
    DATAGRAM(0x64, Kind.DATAGRAM, Place.ONLY, 8, Extra.NONE),
    DATAGRAM_IMMEDIATE(0x65, Kind.DATAGRAM, Place.ONLY, 12, Extra.IMMEDIATE),
    CONGESTION(0x81, Kind.CONGESTION, Place.ONLY, 0, Extra.NONE),
    // This adapter's own, in the range that InfiniBand leaves to manufacturers.
    VERIFY_COMPUTE(0xc0, Kind.QUESTION, Place.ONLY, 24, Extra.NONE),
    VERIFY_CHECK(0xc1, Kind.QUESTION, Place.ONLY, 24, Extra.NONE);

    /** A question is a request that gets a response of its own, rather than a share of an ACK. */
    public enum Kind {
        SEND,
        WRITE,
        QUESTION,
        RESPONSE,
        DATAGRAM,
        CONGESTION
    }

    /** What the last four bytes of the headers hold. */
    public enum Extra {
        NONE,
        IMMEDIATE,
        INVALIDATE
    }

    /** Where a packet is in its message. */
    public enum Place {
        FIRST,
        MIDDLE,
        LAST,
        ONLY;

        public static Place of(boolean first, boolean last) {
            return first ? last ? ONLY : FIRST : last ? LAST : MIDDLE;
        }
    }

    private static final @Nullable Opcode[] BY_CODE = new Opcode[256];

    static {
        for (Opcode opcode : values()) {
            BY_CODE[opcode.code] = opcode;
        }
    }

    public final int code;
    public final Kind kind;
    public final boolean first;
    public final boolean last;
    public final Extra extra;
    /** The length of all transport headers, the base one included. */
    public final int headers;

    Opcode(int code, Kind kind, Place place, int extendedHeaders, Extra extra) {
        this.code = code;
        this.kind = kind;
        this.extra = extra;
        first = place == Place.FIRST || place == Place.ONLY;
        last = place == Place.LAST || place == Place.ONLY;
        headers = 12 + extendedHeaders;
    }

    static @Nullable Opcode of(byte code) {
        return BY_CODE[Byte.toUnsignedInt(code)];
    }

    public static Opcode send(Place place, boolean invalidate) {
        return switch (place) {
            case FIRST -> SEND_FIRST;
            case MIDDLE -> SEND_MIDDLE;
            case LAST -> invalidate ? SEND_LAST_INVALIDATE : SEND_LAST;
            case ONLY -> invalidate ? SEND_ONLY_INVALIDATE : SEND_ONLY;
        };
    }

    public static Opcode write(Place place, boolean immediate) {
        return switch (place) {
            case FIRST -> WRITE_FIRST;
            case MIDDLE -> WRITE_MIDDLE;
            case LAST -> immediate ? WRITE_LAST_IMMEDIATE : WRITE_LAST;
            case ONLY -> immediate ? WRITE_ONLY_IMMEDIATE : WRITE_ONLY;
        };
    }

    public static Opcode response(Place place) {
        return switch (place) {
            case FIRST -> RESPONSE_FIRST;
            case MIDDLE -> RESPONSE_MIDDLE;
            case LAST -> RESPONSE_LAST;
            case ONLY -> RESPONSE_ONLY;
        };
    }
}
