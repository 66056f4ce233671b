package org.itapi.iwarp.rdmap;

import org.itapi.iwarp.ddp.Segment;
import org.itapi.iwarp.mpa.Agreement;
import org.itapi.iwarp.mpa.FpduWriter;
import org.itapi.iwarp.mpa.WireBuffer;

/** Puts DDP and RDMAP headers before a body that is already at {@link FpduWriter#ulpduOffset}, and seals the FPDU. */
final class SegmentWriter {
    /** The sequence number of the first message on each queue. */
    final int firstSequence;

    private final FpduWriter fpdus;
    private final int version;
    private final int mulpdu;

    SegmentWriter(Agreement terms, int mulpdu, int firstSequence) {
        this.firstSequence = firstSequence;
        this.fpdus = new FpduWriter(terms.crc(), terms.markersOut());
        this.version = terms.version();
        this.mulpdu = mulpdu;
    }

    /** Returns how much of the remaining payload fits the next segment. */
    int fit(long remaining, int headerLength) {
        return (int) Math.min(remaining, mulpdu - headerLength);
    }

    void tagged(WireBuffer out, int opcode, boolean last, int stag, long offset, int payload) {
        Segment.putTagged(out.bytes(), FpduWriter.ulpduOffset(out), version, last, control(opcode), stag, offset);
        fpdus.seal(out, Segment.TAGGED_HEADER + payload);
    }

    void untagged(WireBuffer out, int opcode, boolean last, int invalidate, int sequence, long offset, int payload) {
        Segment.putUntagged(
                out.bytes(),
                FpduWriter.ulpduOffset(out),
                version,
                last,
                control(opcode),
                invalidate,
                Rdmap.queueOf(opcode),
                sequence,
                offset);
        fpdus.seal(out, Segment.UNTAGGED_HEADER + payload);
    }

    /** Seals a message of one untagged segment, whose length counts its DDP header. */
    void whole(WireBuffer out, int opcode, int sequence, int length) {
        untagged(out, opcode, true, 0, sequence, 0, length - Rdmap.BODY);
    }

    private int control(int opcode) {
        return version << Rdmap.VERSION_SHIFT | opcode;
    }
}
