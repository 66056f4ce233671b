package org.itapi.conformance.wire.codec;

import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;

/** An MPA Request or Reply (RFC 5044, section 7.1.1), with the enhanced data of RFC 6581, section 9. Immutable. */
public final class Startup {
    public static final String REQUEST = "MPA ID Req Frame";
    public static final String REPLY = "MPA ID Rep Frame";
    public static final int HEADER = 20;

    public static final int MARKERS = 0x80;
    public static final int CRC = 0x40;
    public static final int REJECT = 0x20;
    public static final int ENHANCED = 0x10;

    // Control flags A to D, as bits of the 32-bit enhanced word.
    public static final int PEER_TO_PEER = 0x8000_0000;
    public static final int RTR_SEND = 0x4000_0000;
    public static final int RTR_WRITE = 0x8000;
    public static final int RTR_READ = 0x4000;
    public static final int ANY_RTR = RTR_SEND | RTR_WRITE | RTR_READ;

    /** The IRD or ORD that opts out of negotiation. */
    public static final int NO_DEPTH = 0x3FFF;

    private final byte[] octets;

    private Startup(byte[] octets) {
        this.octets = octets;
    }

    /** Makes a frame whose PD_Length is that of {@code data}. */
    public static Startup of(String key, int flags, int revision, byte[] data) {
        byte[] fields = {(byte) flags, (byte) revision};
        return new Startup(
                Octets.join(key.getBytes(StandardCharsets.US_ASCII), fields, Octets.of(data.length, 2), data));
    }

    /** Makes a revision 2 frame; {@code control} holds flags A to D. */
    public static Startup enhanced(String key, int flags, int control, int ird, int ord, byte[] data) {
        return of(key, flags | ENHANCED, 2, Octets.join(Octets.of(control | (ird << 16) | ord, 4), data));
    }

    /** Reads a header and as much as its PD_Length says. */
    public static Startup read(InputStream in) throws IOException {
        byte[] header = FpduReader.exactly(in, HEADER);
        return new Startup(Octets.join(header, FpduReader.exactly(in, (int) Octets.field(header, 18, 2))));
    }

    public byte[] octets() {
        return octets.clone();
    }

    public byte[] key() {
        return Octets.part(octets, 0, 16);
    }

    public int flags() {
        return octets[16] & 0xFF;
    }

    public boolean has(int flag) {
        return (flags() & flag) != 0;
    }

    public int revision() {
        return octets[17] & 0xFF;
    }

    public int declaredLength() {
        return (int) Octets.field(octets, 18, 2);
    }

    public boolean isEnhanced() {
        return revision() >= 2 && has(ENHANCED);
    }

    /** Returns the application's share of the private data. */
    public byte[] data() {
        return Octets.from(octets, isEnhanced() ? HEADER + 4 : HEADER);
    }

    /** Returns flags A to D; none in a plain frame. */
    public int control() {
        return isEnhanced() ? (int) Octets.field(octets, HEADER, 4) & (PEER_TO_PEER | ANY_RTR) : 0;
    }

    public int ird() {
        return (int) Octets.field(octets, HEADER, 2) & NO_DEPTH;
    }

    public int ord() {
        return (int) Octets.field(octets, HEADER + 2, 2) & NO_DEPTH;
    }

    /** Returns this frame with one octet replaced. */
    public Startup withOctet(int index, int value) {
        return new Startup(Octets.patch(octets, index, Octets.of(value, 1)));
    }

    public Startup withKey(String key) {
        return new Startup(Octets.patch(octets, 0, key.getBytes(StandardCharsets.US_ASCII)));
    }

    /** Returns this frame with more flags set. */
    public Startup plus(int flags) {
        return withOctet(16, flags() | flags);
    }

    public Startup withRevision(int revision) {
        return withOctet(17, revision);
    }

    /** Returns this frame with all that follows the header replaced, and PD_Length to match. */
    public Startup withBody(byte[] body) {
        return new Startup(Octets.join(Octets.part(octets, 0, 18), Octets.of(body.length, 2), body));
    }

    @Override
    public String toString() {
        return Octets.show(octets);
    }
}
