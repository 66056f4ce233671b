package org.itapi.it.wire;

import java.util.List;
import java.util.function.UnaryOperator;
import org.itapi.conformance.wire.codec.Cause;
import org.itapi.conformance.wire.codec.FpduWriter.Quirk;
import org.itapi.conformance.wire.codec.Kind;
import org.itapi.conformance.wire.codec.Octets;
import org.itapi.conformance.wire.codec.Segment;
import org.itapi.conformance.wire.codec.Startup;

/**
 * One fault on the wire, the rule that must catch it, and words that the rule's failure must hold.
 *
 * @param reply alters the Reply
 * @param quirk alters the framing of what the provider sends
 * @param sent alters each segment that the provider sends
 * @param received alters each segment before the provider sees it, and so repairs its CRC; null leaves the octets alone
 */
record Mangler(
        String name,
        String rule,
        String complaint,
        UnaryOperator<Startup> reply,
        Quirk quirk,
        UnaryOperator<Segment> sent,
        UnaryOperator<Segment> received) {

    static final Mangler NONE = framing("none", "", "", Quirk.NONE);

    static final List<Mangler> ALL = List.of(
            framing("wrong-pad", "MPA.4.1-2::a", "the pad after", Quirk.ofPad(0xFF)),
            framing("bad-crc", "MPA.4.4-3::a", "the CRC field", Quirk.BAD_CRC),
            framing("big-endian-crc", "MPA.4.1-3::a", "the CRC field", Quirk.ofCrc(Integer::reverseBytes)),
            framing("pointer-4-too-far", "MPA.4.2-3::a", "FPDUPTR at", Quirk.ofMarker((i, p) -> p == 0 ? 0 : p + 4)),
            framing("pointer-low-bits", "MPA.4.3-6::a", "FPDUPTR & 3", Quirk.ofMarker((i, p) -> p | 2)),
            framing("marker-reserved", "MPA.4.2-2::a", "first two octets", Quirk.ofMarker((i, p) -> p | 0x10000)),
            replying("wrong-key", "MPA.7.1.1-3::a", "the key", frame -> frame.withKey(Startup.REQUEST)),
            replying("reply-reserved", "MPA.7.1.1-12::a", "octet 16 & 0x1F", frame -> frame.plus(0x04)),
            replying(
                    "reject-without-r",
                    "MPA.7.1.1-11::a",
                    "the R bit",
                    frame -> frame.withOctet(16, frame.flags() & ~Startup.REJECT)),
            replying(
                    "ord-not-lowered",
                    "RFC6581.9.1-2::a",
                    "the ORD in the Reply",
                    frame -> frame.withOctet(Startup.HEADER + 3, 8)),
            sending("msn-from-0", "DDP.4.3-8::a", "the first MSN", s -> s.isTagged() ? s : s.withMsn(s.msn() - 1)),
            sending("16-bit-msn", "EDGE.MSN-2::a", "MSN", s -> s.isTagged() ? s : s.withMsn(s.msn() & 0xFFFF)),
            sending("ddp-reserved", "DDP.4.1-9::a", "& 0x3C", s -> s.withBits(0, 0x08, 0x08)),
            sending("early-last-bit", "DDP.4.1-4::a", "the payload on the wire", s -> s.withLast(true)),
            sending(
                    "32-bit-to",
                    "RDMAP.4.4-7::a",
                    "TO",
                    only(Kind.READ_RESPONSE, s -> s.withOffset(s.offset() & 0xFFFF_FFFFL))),
            sending(
                    "lost-se",
                    "RDMAP.4.1-8::a",
                    "the opcode",
                    only(Kind.SEND_SE, s -> s.withOpcode(Kind.SEND.opcode()))),
            sending(
                    "little-endian-invalidate",
                    "RDMAP.4-5::a",
                    "header octets 2 to 5",
                    only(Kind.SEND_INV, s -> s.withStag(Integer.reverseBytes(s.stag())))),
            sending("read-on-queue-0", "RDMAP.5.2.1-6::a", "QN", only(Kind.READ_REQUEST, s -> s.withQueue(0))),
            terminating("wrong-terminate-code", "DDP.7.2-1::i", "1/2/0x02", s -> s.with(19, 1, 0x02)),
            terminating(
                    "layer-and-type-swapped",
                    "RDMAP.4.8-1::c",
                    "1/0/0x00",
                    s -> s.with(18, 1, (Cause.in(s).type() << 4) | Cause.in(s).layer())),
            terminating(
                    "wrong-echoed-length",
                    "RDMAP.4.8-3::a",
                    "the segment length",
                    s -> s.with(22, 2, s.field(22, 2) + 2)),
            terminating("wrong-echoed-header", "RDMAP.4.8-6::a", "the echoed DDP header", s -> s.with(25, 1, 0)),
            sending(
                    "little-endian-atomic",
                    "RFC7306.5.1.1-1::a",
                    "the original value",
                    only(Kind.ATOMIC_RESPONSE, s -> s.with(22, 8, Long.reverseBytes(s.field(22, 8))))),
            receiving("crc-not-checked", "MPA.4.1-3::c", "should be a Terminate", s -> s),
            receiving(
                    "short-write",
                    "DDP.5.1.1-1::a",
                    "the buffer's contents",
                    only(Kind.WRITE, s -> s.withPayload(Octets.part(s.payload(), 0, s.payload().length & ~1)))),
            receiving(
                    "empty-read-checked",
                    "RDMAP.5.2.1-11::a",
                    "Terminate 0/1/0x00",
                    only(Kind.READ_REQUEST, s -> s.with(30, 4, Math.max(1, s.field(30, 4))))),
            receiving(
                    "atomic-taken-for-a-read",
                    "RDMAP.7.2-7::a",
                    "Terminate",
                    only(
                            Kind.ATOMIC_REQUEST,
                            s -> s.queue() == 1
                                    ? s.withOpcode(Kind.READ_REQUEST.opcode()).withPayload(new byte[28])
                                    : s)),
            receiving(
                    "every-send-solicits",
                    "RDMAP.5.3-6::b",
                    "woken",
                    only(Kind.SEND, s -> s.withOpcode(Kind.SEND_SE.opcode()))));

    static Mangler named(String name) {
        return ALL.stream()
                .filter(mangler -> mangler.name.equals(name))
                .findFirst()
                .orElse(NONE);
    }

    private static Mangler framing(String name, String rule, String complaint, Quirk quirk) {
        return new Mangler(name, rule, complaint, frame -> frame, quirk, s -> s, null);
    }

    private static Mangler replying(String name, String rule, String complaint, UnaryOperator<Startup> change) {
        return new Mangler(name, rule, complaint, change, Quirk.NONE, s -> s, null);
    }

    private static Mangler sending(String name, String rule, String complaint, UnaryOperator<Segment> change) {
        return new Mangler(name, rule, complaint, frame -> frame, Quirk.NONE, change, null);
    }

    private static Mangler terminating(String name, String rule, String complaint, UnaryOperator<Segment> change) {
        return sending(name, rule, complaint, only(Kind.TERMINATE, change));
    }

    private static Mangler receiving(String name, String rule, String complaint, UnaryOperator<Segment> change) {
        return new Mangler(name, rule, complaint, frame -> frame, Quirk.NONE, s -> s, change);
    }

    private static UnaryOperator<Segment> only(Kind kind, UnaryOperator<Segment> change) {
        return segment -> segment.is(kind) ? change.apply(segment) : segment;
    }

    @Override
    public String toString() {
        return name + " by " + rule;
    }
}
