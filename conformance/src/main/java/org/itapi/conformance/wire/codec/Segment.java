package org.itapi.conformance.wire.codec;

import java.util.ArrayList;
import java.util.List;

/** One ULPDU: a DDP segment (RFC 5041, section 4) with RDMAP's fields in it (RFC 5040, section 4). Immutable. */
public final class Segment {
    public static final int TAGGED_HEADER = 14;
    public static final int UNTAGGED_HEADER = 18;

    private final byte[] octets;

    private Segment(byte[] octets) {
        this.octets = octets;
    }

    /** Views any octets as a segment. */
    public static Segment of(byte[] octets) {
        return new Segment(octets.clone());
    }

    /** Makes a whole tagged message of version 1. */
    public static Segment tagged(int opcode, int stag, long to, byte[] payload) {
        byte[] control = {(byte) 0xC1, (byte) (0x40 | opcode)};
        return new Segment(Octets.join(control, Octets.of(stag, 4), Octets.of(to, 8), payload));
    }

    /** Makes a whole untagged message of version 1. */
    public static Segment untagged(int opcode, int queue, int msn, byte[] payload) {
        byte[] control = {0x41, (byte) (0x40 | opcode), 0, 0, 0, 0};
        return new Segment(Octets.join(control, Octets.of(queue, 4), Octets.of(msn, 4), new byte[4], payload));
    }

    public byte[] octets() {
        return octets.clone();
    }

    public int length() {
        return octets.length;
    }

    /** Reads an unsigned field, counting from the DDP control octet. */
    public long field(int at, int width) {
        return Octets.field(octets, at, width);
    }

    public int octet(int index) {
        return (int) field(index, 1);
    }

    public boolean isTagged() {
        return (octet(0) & 0x80) != 0;
    }

    public boolean isLast() {
        return (octet(0) & 0x40) != 0;
    }

    public int ddpVersion() {
        return octet(0) & 3;
    }

    public int rdmapVersion() {
        return octet(1) >> 6;
    }

    public int opcode() {
        return octet(1) & 0x0F;
    }

    public boolean is(Kind kind) {
        return opcode() == kind.opcode();
    }

    /** Returns the STag of a tagged segment, or the Invalidate STag of an untagged one. */
    public int stag() {
        return (int) field(2, 4);
    }

    public int queue() {
        return (int) field(6, 4);
    }

    public int msn() {
        return (int) field(10, 4);
    }

    /** Returns the TO of a tagged segment, or the MO of an untagged one. */
    public long offset() {
        return isTagged() ? field(6, 8) : field(14, 4);
    }

    public int headerLength() {
        return isTagged() ? TAGGED_HEADER : UNTAGGED_HEADER;
    }

    public byte[] header() {
        return Octets.part(octets, 0, headerLength());
    }

    public byte[] payload() {
        return Octets.from(octets, headerLength());
    }

    /** Returns this segment with a field replaced. */
    public Segment with(int at, int width, long value) {
        return new Segment(Octets.patch(octets, at, Octets.of(value, width)));
    }

    /** Returns this segment with the bits of {@code mask} in one octet replaced. */
    public Segment withBits(int index, int mask, int bits) {
        return with(index, 1, (octet(index) & ~mask) | bits);
    }

    public Segment withLast(boolean last) {
        return withBits(0, 0x40, last ? 0x40 : 0);
    }

    public Segment withDdpVersion(int version) {
        return withBits(0, 3, version);
    }

    public Segment withRdmapVersion(int version) {
        return withBits(1, 0xC0, version << 6);
    }

    public Segment withOpcode(int opcode) {
        return withBits(1, 0x0F, opcode);
    }

    public Segment withStag(int stag) {
        return with(2, 4, stag);
    }

    public Segment withQueue(int queue) {
        return with(6, 4, queue);
    }

    public Segment withMsn(int msn) {
        return with(10, 4, msn);
    }

    public Segment withOffset(long offset) {
        return isTagged() ? with(6, 8, offset) : with(14, 4, offset);
    }

    public Segment withPayload(byte[] payload) {
        return new Segment(Octets.join(header(), payload));
    }

    /** Cuts a whole message into segments of at most {@code size} payload octets. */
    public List<Segment> cut(int size) {
        byte[] payload = payload();
        Segment head = withPayload(new byte[0]);
        var segments = new ArrayList<Segment>();
        for (int at = 0; at == 0 || at < payload.length; at += size) {
            segments.add(head.withOffset(offset() + at)
                    .withLast(at + size >= payload.length)
                    .withPayload(Octets.part(payload, at, size)));
        }
        return segments;
    }

    @Override
    public String toString() {
        return Octets.show(octets);
    }
}
