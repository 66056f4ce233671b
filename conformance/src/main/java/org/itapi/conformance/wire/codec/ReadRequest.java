package org.itapi.conformance.wire.codec;

/** The RDMA Read Request header (RFC 5040, section 4.4). */
public record ReadRequest(int sinkStag, long sinkTo, long size, int sourceStag, long sourceTo) {
    public static final int LENGTH = 28;

    /** Reads the header that follows a segment's DDP header. */
    public static ReadRequest in(Segment segment) {
        return new ReadRequest(
                (int) segment.field(18, 4),
                segment.field(22, 8),
                segment.field(30, 4),
                (int) segment.field(34, 4),
                segment.field(38, 8));
    }

    public byte[] octets() {
        return Octets.join(
                Octets.of(sinkStag, 4),
                Octets.of(sinkTo, 8),
                Octets.of(size, 4),
                Octets.of(sourceStag, 4),
                Octets.of(sourceTo, 8));
    }
}
