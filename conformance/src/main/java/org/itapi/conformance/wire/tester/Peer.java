package org.itapi.conformance.wire.tester;

import java.io.EOFException;
import java.net.SocketException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.itapi.conformance.wire.codec.Cause;
import org.itapi.conformance.wire.codec.Fpdu;
import org.itapi.conformance.wire.codec.FpduReader;
import org.itapi.conformance.wire.codec.FpduWriter;
import org.itapi.conformance.wire.codec.FpduWriter.Quirk;
import org.itapi.conformance.wire.codec.Kind;
import org.itapi.conformance.wire.codec.Octets;
import org.itapi.conformance.wire.codec.ReadRequest;
import org.itapi.conformance.wire.codec.Segment;
import org.itapi.conformance.wire.codec.Startup;

/** The tester after start-up: it numbers and frames what a rule sends, and parses what arrives. */
public final class Peer {
    /** The STag of the tester's own buffers, which exist only in name. */
    public static final int STAG = 0x8a4b_2c1d;

    /** Where those buffers start. Every octet differs, so that a swap or a cut shows. */
    public static final long TO = 0x7162_5344_3526_1708L;

    private static final int SEGMENT_PAYLOAD = 16_000;
    private static final int MOST_SEGMENTS = 100_000;

    private final Wire wire;
    private final FpduWriter writer;
    private final FpduReader reader;
    private final int version;
    private final int[] lastMsn = new int[4];

    Peer(Wire wire, Startup ours, Startup theirs) {
        boolean rdmac = ours.revision() == 0 || theirs.revision() == 0;
        this.wire = wire;
        this.writer = new FpduWriter(rdmac || theirs.has(Startup.MARKERS), 0);
        this.reader = new FpduReader(wire.input(), rdmac || ours.has(Startup.MARKERS), 0);
        this.version = rdmac ? 0 : 1;
    }

    /** Returns how many octets were framed since start-up. */
    public long sent() {
        return writer.position();
    }

    /** Returns how many octets were parsed since start-up. */
    public long received() {
        return reader.position();
    }

    /** Makes the next message of an untagged kind's queue. */
    public Segment untagged(Kind kind, byte[] payload) {
        return versioned(Segment.untagged(kind.opcode(), kind.queue(), ++lastMsn[kind.queue()], payload));
    }

    public Segment write(int stag, long to, byte[] payload) {
        return versioned(Segment.tagged(Kind.WRITE.opcode(), stag, to, payload));
    }

    public Segment readRequest(int stag, long to, int size) {
        return readRequest(new ReadRequest(STAG, TO, size, stag, to));
    }

    public Segment readRequest(ReadRequest request) {
        return untagged(Kind.READ_REQUEST, request.octets());
    }

    public Segment readResponse(ReadRequest request, byte[] payload) {
        return versioned(Segment.tagged(Kind.READ_RESPONSE.opcode(), request.sinkStag(), request.sinkTo(), payload));
    }

    /** Makes a Terminate that echoes nothing. */
    public Segment terminate(Cause cause) {
        return untagged(Kind.TERMINATE, Octets.of(cause.word(), 4));
    }

    private Segment versioned(Segment segment) {
        return version == 1 ? segment : segment.withDdpVersion(version).withRdmapVersion(version);
    }

    /** Frames a segment for the rule to write itself. */
    public byte[] frame(Segment segment, Quirk quirk) {
        return writer.frame(segment, quirk);
    }

    public byte[] frame(Segment segment) {
        return frame(segment, Quirk.NONE);
    }

    public void send(Segment segment, Quirk quirk) {
        wire.write(frame(segment, quirk));
    }

    /** Sends segments in one write. A message too long for one FPDU is cut. */
    public void send(Segment... segments) {
        send(List.of(segments));
    }

    public void send(List<Segment> segments) {
        var fpdus = new ArrayList<byte[]>();
        for (Segment segment : segments) {
            boolean fits = segment.length() <= SEGMENT_PAYLOAD;
            (fits ? List.of(segment) : segment.cut(SEGMENT_PAYLOAD)).forEach(part -> fpdus.add(frame(part)));
        }
        wire.write(Octets.join(fpdus));
    }

    public Fpdu nextFpdu(String what) {
        return wire.read(what, reader::read);
    }

    /** Reads up to a segment with the L bit, which must not be a Terminate's unless that is the kind expected. */
    public Message next(Kind expected) {
        var fpdus = new ArrayList<Fpdu>();
        do {
            Expect.atMost("the segments before one with L=1", MOST_SEGMENTS, fpdus.size());
            fpdus.add(nextFpdu(fpdus.isEmpty() ? "a " + expected : "more of a " + expected + ", up to L=1"));
            Segment segment = fpdus.getLast().segment();
            if (segment.is(Kind.TERMINATE) && expected != Kind.TERMINATE) {
                throw Expect.mismatch("what arrives", "a " + expected, "Terminate " + Cause.in(segment));
            }
        } while (!fpdus.getLast().segment().isLast());
        return new Message(fpdus);
    }

    /** Reads a message and checks its opcode. */
    public Message expect(Kind kind) {
        Message message = next(kind);
        Expect.number(
                "the opcode of what should be a " + kind,
                kind.opcode(),
                message.first().opcode());
        return message;
    }

    public ReadRequest expectReadRequest() {
        return ReadRequest.in(expect(Kind.READ_REQUEST).only());
    }

    /** Reads a Terminate, which must have one of the causes if any is given. */
    public Segment expectTerminate(String... causes) {
        Segment terminate = expect(Kind.TERMINATE).only();
        expectCause(terminate, causes);
        return terminate;
    }

    public static void expectCause(Segment terminate, String... causes) {
        Cause cause = Cause.in(terminate);
        Expect.that(
                causes.length == 0 || Stream.of(causes).map(Cause::parse).anyMatch(cause::equals),
                "the Terminate's layer/etype/code",
                String.join(" or ", causes),
                cause);
    }

    /** Reads past other FPDUs up to a Terminate. Returns false if the stream ends first, even inside an FPDU. */
    public boolean skipToTerminate() {
        return wire.read("a Terminate", () -> {
            try {
                for (int count = 0; !reader.read().segment().is(Kind.TERMINATE); count++) {
                    Expect.atMost("the segments before a Terminate", MOST_SEGMENTS, count);
                }
                return true;
            } catch (EOFException | SocketException e) {
                return false;
            }
        });
    }
}
