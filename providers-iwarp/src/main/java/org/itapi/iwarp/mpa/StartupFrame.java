package org.itapi.iwarp.mpa;

import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/**
 * An MPA Request or Reply.
 *
 * @param markers whether its sender wants markers in what it receives
 * @param enhanced the set-up data of RFC 6581, if the frame has any
 * @param privateData the application's share of the private data
 */
@SuppressWarnings("ArrayRecordComponent") // Frames are never compared.
public record StartupFrame(
        Kind kind,
        int revision,
        boolean markers,
        boolean crc,
        @Nullable Enhanced enhanced,
        byte[] privateData) {
    /** The most private data in a frame, enhanced set-up data included. */
    public static final int MAX_PRIVATE_DATA = 512;
    /** The private data that enhanced set-up takes. */
    public static final int ENHANCED_LENGTH = 4;

    static final int KEY_LENGTH = 16;
    static final int HEADER_LENGTH = 20;
    static final int MARKERS = 0x80;
    static final int CRC = 0x40;
    static final int REJECTED = 0x20;
    static final int ENHANCED = 0x10;

    /** A rejection is a Reply with the R flag. */
    public enum Kind {
        REQUEST,
        REPLY,
        REJECTION;

        byte[] key() {
            return (this == REQUEST ? "MPA ID Req Frame" : "MPA ID Rep Frame").getBytes(StandardCharsets.US_ASCII);
        }
    }

    /**
     * The first word of an enhanced frame's private data.
     *
     * @param readyKinds a set of the {@code READY_} bits
     */
    public record Enhanced(boolean peerToPeer, int readyKinds, int ird, int ord) {
        public static final int READY_SEND = 0x4000_0000;
        public static final int READY_WRITE = 0x8000;
        public static final int READY_READ = 0x4000;
        public static final int READY_ANY = READY_SEND | READY_WRITE | READY_READ;
        /** A depth that the applications settle between themselves. */
        public static final int UNSTATED = 0x3FFF;

        static Enhanced decode(int word) {
            return new Enhanced(word < 0, word < 0 ? word & READY_ANY : 0, (word >>> 16) & UNSTATED, word & UNSTATED);
        }

        int encode() {
            return (peerToPeer ? Integer.MIN_VALUE | readyKinds : 0) | ird << 16 | ord;
        }
    }

    /** Tells whether the private data fits the frame. */
    public boolean fits() {
        return privateData.length + (enhanced == null ? 0 : ENHANCED_LENGTH) <= MAX_PRIVATE_DATA;
    }

    /** Returns the frame as it goes on the wire. */
    public byte[] toBytes() {
        int length = privateData.length + (enhanced == null ? 0 : ENHANCED_LENGTH);
        int flags = (markers ? MARKERS : 0)
                | (crc ? CRC : 0)
                | (kind == Kind.REJECTION ? REJECTED : 0)
                | (enhanced == null ? 0 : ENHANCED);
        var frame = ByteBuffer.allocate(HEADER_LENGTH + length);
        frame.put(kind.key()).put((byte) flags).put((byte) revision).putShort((short) length);
        if (enhanced != null) {
            frame.putInt(enhanced.encode());
        }
        return frame.put(privateData).array();
    }

    /**
     * Reads a frame from all the bytes that have arrived, and consumes nothing.
     *
     * @return the frame, or null if more bytes are needed
     * @throws StartupException as soon as the bytes cannot become the expected frame, or go on past its end
     */
    public static @Nullable StartupFrame parse(WireBuffer in, Kind expected) throws StartupException {
        int at = in.start();
        byte[] key = in.copy(at, Math.min(in.length(), KEY_LENGTH));
        if (!Arrays.equals(key, Arrays.copyOf(expected.key(), key.length))) {
            throw new StartupException("the peer sent %s where \"%s\" belongs; check that it speaks iWARP on this port"
                    .formatted(HexFormat.of().formatHex(key), new String(expected.key(), StandardCharsets.US_ASCII)));
        }
        if (in.length() < HEADER_LENGTH) {
            return null;
        }
        int flags = in.bytes().get(at + KEY_LENGTH);
        int revision = Byte.toUnsignedInt(in.bytes().get(at + KEY_LENGTH + 1));
        int length = in.bytes().getChar(at + KEY_LENGTH + 2);
        int skip = revision >= 2 && (flags & ENHANCED) != 0 ? ENHANCED_LENGTH : 0;
        if (length > MAX_PRIVATE_DATA || length < skip) {
            throw new StartupException("the peer's MPA frame declares %d bytes of private data, outside %d to %d"
                    .formatted(length, skip, MAX_PRIVATE_DATA));
        }
        if (in.length() < HEADER_LENGTH + length) {
            return null;
        }
        // Neither side may send again until it has heard from the other.
        if (in.length() > HEADER_LENGTH + length) {
            throw new StartupException(
                    "the peer sent more than the %d bytes of private data that its MPA frame declares"
                            .formatted(length));
        }
        return new StartupFrame(
                expected == Kind.REPLY && (flags & REJECTED) != 0 ? Kind.REJECTION : expected,
                revision,
                (flags & MARKERS) != 0,
                (flags & CRC) != 0,
                skip == 0 ? null : Enhanced.decode(in.bytes().getInt(at + HEADER_LENGTH)),
                in.copy(at + HEADER_LENGTH + skip, length - skip));
    }
}
