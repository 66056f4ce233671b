package org.itapi.conformance.wire.tester;

import java.util.List;
import org.itapi.conformance.wire.codec.Fpdu;
import org.itapi.conformance.wire.codec.Octets;
import org.itapi.conformance.wire.codec.Segment;

/** The FPDUs that arrived up to one with the L bit. */
public record Message(List<Fpdu> fpdus) {
    public List<Segment> segments() {
        return fpdus.stream().map(Fpdu::segment).toList();
    }

    /** Returns the segments by rising offset, which is an order that a sender need not keep. */
    public List<Segment> byOffset() {
        return segments().stream()
                .sorted((a, b) -> Long.compareUnsigned(a.offset(), b.offset()))
                .toList();
    }

    /** Returns the segment that holds the start of the message. */
    public Segment first() {
        return byOffset().getFirst();
    }

    /** Returns the message's only segment. */
    public Segment only() {
        Expect.number("the number of segments", 1, fpdus.size());
        return first();
    }

    public byte[] payload() {
        return Octets.join(byOffset().stream().map(Segment::payload).toList());
    }

    public List<Fpdu.Marker> markers() {
        return fpdus.stream().flatMap(fpdu -> fpdu.markers().stream()).toList();
    }
}
