package org.itapi.conformance.wire;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.itapi.Capability;
import org.itapi.ConnectionEvent;
import org.itapi.PostFlags;
import org.itapi.Status;
import org.itapi.conformance.wire.codec.Cause;
import org.itapi.conformance.wire.codec.Fpdu;
import org.itapi.conformance.wire.codec.FpduWriter.Quirk;
import org.itapi.conformance.wire.codec.Kind;
import org.itapi.conformance.wire.codec.Octets;
import org.itapi.conformance.wire.codec.Segment;
import org.itapi.conformance.wire.tester.Application.Work;
import org.itapi.conformance.wire.tester.Bench;
import org.itapi.conformance.wire.tester.Delivery;
import org.itapi.conformance.wire.tester.Emission;
import org.itapi.conformance.wire.tester.Expect;
import org.itapi.conformance.wire.tester.Link;
import org.itapi.conformance.wire.tester.Wire;

/** MPA framing: length, pad, CRC, segment size, and FPDUs that TCP joins or splits (RFC 5044, sections 3 to 6). */
final class FramingRules extends WireRules {
    private static final List<Integer> SIZES = List.of(0, 1, 2, 3, 4, 5, 6, 7, 100, 109, 110);

    @Override
    void define() {
        lengthAndPad();
        crc();
        segmentSize();
        byteStream();
    }

    private void lengthAndPad() {
        row("MPA.3-3::a").each(DATA, (b, kind) -> {
            Link link = b.setup().preferably(o -> o.withSegmentSize(65_535)).connect();
            for (int size : List.of(64_768, 65_500, LONG)) {
                link.emit(kind, size).segments().forEach(s -> Expect.atMost("ULPDU_Length", 64_768, s.length()));
            }
        });
        row("MPA.4.1-1::a")
                .test(b -> expectLengths(b.connect()))
                .test(
                        "with markers",
                        b -> expectLengths(b.setup().sendingMarkers().connect()));
        row("MPA.4.1-1::b")
                .test(b -> deliverAssorted(b.connect()))
                .test(
                        "with markers",
                        b -> deliverAssorted(b.setup().receivingMarkers().connect()));
        row("MPA.4.1-2::a").each(DATA, (b, kind) -> {
            Link link = b.connect();
            // Longest first, so that a pad left over from earlier data is not zero by luck.
            for (int size : SIZES.reversed()) {
                Fpdu fpdu =
                        link.emit(kind, size).expectIntact().message().fpdus().getFirst();
                Expect.octets("the pad after " + size + " payload octets", new byte[-size & 3], fpdu.pad());
                Expect.octets("the CRC that follows the pad", fpdu.rightCrc(), fpdu.crc());
            }
        });
        row("MPA.4.1-2::b").test(b -> {
            Link link = b.connect();
            for (int pad : List.of(0, 0xA5)) {
                for (int size = 8; size < 12; size++) {
                    deliver(link, Kind.SEND, size, Quirk.ofPad(pad));
                }
            }
        });
    }

    private void crc() {
        row("MPA.4.1-3::a").each(DATA, (b, kind) -> {
            Link link = b.connect();
            Stream.concat(SIZES.stream(), Stream.of(LONG)).forEach(size -> expectCrc(link.emit(kind, size)));
        });
        row("MPA.4.1-3::b").each(DATA, (b, kind) -> {
            Link link = b.connect();
            List.of(1, 2, 3, 4, 1000, LONG).forEach(size -> link.deliver(kind, size));
        });
        row("MPA.4.1-3::c")
                .each(
                        List.of(0, 13, 31),
                        (b, bit) -> expectCrcRefused(b.connect(), Quirk.ofCrc(right -> right ^ (1 << bit))));
        row("MPA.4.1-4::a")
                .as("sender")
                .test(b -> {
                    // Without the slot, each FPDU would lose the start of the next.
                    Link link = b.setup().crc(false, false).connect();
                    SIZES.forEach(size -> link.emit(Kind.SEND, size).expectIntact());
                })
                .as("receiver")
                .test(b -> {
                    Link link = b.setup().crc(false, false).connect();
                    SIZES.forEach(size -> deliver(link, Kind.SEND, size, Quirk.ofCrc(right -> size * 0x0101_0101)));
                });
        row("MPA.4.4-3::a").test(b -> {
            Link link = b.setup().crc(false, true).connect();
            for (int i = 0; i < 120; i++) {
                expectCrc(link.emit(DATA.get(i % 3), i * 37));
            }
            expectCrc(link.emit(Kind.READ_REQUEST, 8));
            expectCrc(link.emit(Kind.TERMINATE, 0));
        });
        row("MPA.4.4-3::b").test(b -> {
            Link link = b.setup().crc(false, true).connect();
            Delivery run = link.prepare(Kind.WRITE, 15_000);
            link.peer().send(run.segment().cut(30));
            run.expectTaken();
            expectCrcRefused(link, Quirk.BAD_CRC);
        });
        row("MPA.7.1.1-7::b").test(b -> {
            Link link = b.setup().crc(false, false).connect();
            DATA.forEach(kind -> deliver(link, kind, 40, Quirk.BAD_CRC));
        });
        row("MPA.7.1.1-8::a").each(CrcAskedBy.ALL, (b, who) -> {
            Link link = who.connect(b);
            DATA.forEach(kind -> expectCrc(link.emit(kind, 41)));
        });
        row("MPA.7.1.1-8::b").each(CrcAskedBy.ALL, (b, who) -> expectCrcRefused(who.connect(b), Quirk.BAD_CRC));
        row("MPA.7.1.1-9::a").test(b -> {
            Link link = b.setup().crc(false, false).connect();
            for (int field : List.of(0, -1, (int) Octets.field(b.data(4), 0, 4))) {
                deliver(link, Kind.SEND, 40, Quirk.ofCrc(right -> field));
            }
        });
        row("MPA.8-8::a").test(b -> {
            Link link = b.connect();
            link.peer().send(link.prepare(Kind.SEND, 40).segment(), Quirk.BAD_CRC);
            link.expectRefused("2/0/0x02");
            link.app().expectSentCause(Cause.parse("2/0/0x02"));
        });
    }

    private void segmentSize() {
        row("MPA.4.5-2::a").each(DATA, (b, kind) -> {
            Emission sent = b.setup().segmentSize(88).connect().emit(kind, 1000).expectIntact();
            Expect.atMost(
                    "the last ULPDU's length", 128, sent.segments().getLast().length());
            allButLast(sent.segments()).forEach(s -> Expect.number("a ULPDU's length", 128, s.length()));
        });
        row("MPA.4.5-3::a").each(List.of(24, 60, 124), (b, spare) -> {
            Link link = b.setup().segmentSize(1460).connect();
            // Two FPDUs, each with 24 octets of framing, that leave only the spare octets of a TCP segment.
            link.app().send(Kind.SEND, b.data(700), 0, PostFlags.MORE);
            link.app().send(Kind.SEND, b.data(1460 - spare - 700 - 48), 0, PostFlags.MORE);
            link.app().send(b.data(6000));
            link.peer().next(Kind.SEND);
            link.peer().next(Kind.SEND);
            List<Segment> segments = link.peer().next(Kind.SEND).segments();
            Expect.atLeast("the segments of the long message", 2, segments.size());
            allButLast(segments).forEach(s -> Expect.atLeast("a ULPDU's length", 128, s.length()));
        });
        row("DDP.3-1::a").each(DATA, (b, kind) -> {
            int before = longest(b.setup().segmentSize(1460).connect().emit(kind, 6000));
            int after = longest(b.setup().segmentSize(536).connect().emit(kind, 6000));
            Expect.atLeast("the longest ULPDU at a segment size of 1460", mulpdu(536, false) + 1, before);
            Expect.atMost("the longest ULPDU at a segment size of 536", mulpdu(536, false), after);
        });
        row("DDP.5.2-1::a").each(List.of(537, 1460, 8959), (b, size) -> {
            Link plain = b.setup().segmentSize(size).connect();
            Link marked = b.setup().segmentSize(size).sendingMarkers().connect();
            for (Kind kind : DATA) {
                Expect.atMost("a ULPDU's length", mulpdu(size, false), longest(plain.emit(kind, 20_000)));
                Expect.atMost("a ULPDU's length with markers", mulpdu(size, true), longest(marked.emit(kind, 20_000)));
            }
        });
    }

    private void byteStream() {
        row("MPA.5.1-2::a").test(b -> deliverTogether(b.connect(), List.of(1, 7, 0, 30, 2, 16, 3, 9)));
        row("MPA.6-4::a").each(DATA, (b, kind) -> {
            Link link = b.connect();
            Delivery delivery = link.prepare(kind, 600);
            byte[] fpdu = link.peer().frame(delivery.segment());
            link.wire().write(Octets.part(fpdu, 0, fpdu.length - 1));
            link.wire().expectSilence("while an FPDU lacks its last octet");
            link.app().expectNoCompletion("while an FPDU lacks its last octet");
            delivery.memory().expectUnchanged();
        });
        row("MPA.6-4::b").each(DATA, (b, kind) -> {
            Link link = b.connect();
            Delivery delivery = link.prepare(kind, 600);
            byte[] fpdu = link.peer().frame(delivery.segment());
            link.wire().write(Octets.part(fpdu, 0, fpdu.length - 10));
            link.wire().expectSilence("while an FPDU lacks its tail");
            link.wire().write(Octets.from(fpdu, fpdu.length - 10));
            byte[] data = delivery.segment().payload();
            b.await("the placement of the payload", () -> delivery.memory().holds(0, data));
        });
        row("MPA.A.1-3::a").test(b -> dribble(b.connect())).test("with markers", b -> {
            Link link = b.setup().receivingMarkers().connect();
            MarkerRules.steerSent(link, 24);
            dribble(link);
        });
        row("MPA.8-1::a").test(b -> {
            Link link = b.connect();
            Work receive = link.app().receive(8);
            Work read = link.app().read(8);
            link.peer().expectReadRequest();
            link.wire().reset();
            ConnectionEvent end = link.app().expectBroken();
            link.app().expectFailed(read);
            link.app().expectReceiveFailed(receive);
            if (b.has(Capability.BREAK_CAUSES)) {
                Expect.same("the cause of the break", Status.PEER_LOST, end.status());
            }
        });
    }

    /** With both roles, these make the Request/Reply pairs 1/0, 0/1 and 1/1. */
    private enum CrcAskedBy {
        IMPLEMENTATION,
        TESTER,
        BOTH;

        static final List<CrcAskedBy> ALL = List.of(values());

        Link connect(Bench bench) throws IOException {
            return bench.setup().crc(this != TESTER, this != IMPLEMENTATION).connect();
        }

        @Override
        public String toString() {
            return "C=1 from " + name().toLowerCase(Locale.ROOT);
        }
    }

    static void deliver(Link link, Kind kind, int size, Quirk quirk) {
        Delivery delivery = link.prepare(kind, size);
        link.peer().send(delivery.segment(), quirk);
        delivery.expectTaken();
    }

    /** Hands several Sends to TCP in one write, and expects each to complete in its turn. */
    static void deliverTogether(Link link, List<Integer> sizes) {
        List<Delivery> sends =
                sizes.stream().map(size -> link.prepare(Kind.SEND, size)).toList();
        link.peer().send(sends.stream().map(Delivery::segment).toList());
        sends.forEach(Delivery::expectTaken);
    }

    static void expectCrc(Emission sent) {
        sent.message().fpdus().forEach(fpdu -> Expect.octets("the CRC field", fpdu.rightCrc(), fpdu.crc()));
    }

    /** The sizes fit the least MULPDU, so that each message is one FPDU, and add up to several marker intervals. */
    private static void expectLengths(Link link) {
        for (Kind kind : DATA) {
            for (int size : SIZES) {
                int header = kind.isTagged() ? Segment.TAGGED_HEADER : Segment.UNTAGGED_HEADER;
                Emission sent = link.emit(kind, size);
                Expect.number(
                        "ULPDU_Length", header + size, sent.message().only().length());
                sent.expectIntact();
            }
        }
    }

    private static void deliverAssorted(Link link) {
        List.of(0, 1, 2, 3, 110, 237, 238, 511, 1499, 15_000).forEach(size -> link.deliver(Kind.SEND, size));
        Delivery longest = link.prepare(Kind.SEND, 64_768 - Segment.UNTAGGED_HEADER);
        link.wire().write(link.peer().frame(longest.segment()));
        longest.expectTaken();
    }

    private static void expectCrcRefused(Link link, Quirk quirk) {
        Segment bad = link.prepare(Kind.SEND, 40).segment();
        Segment good = link.prepare(Kind.SEND, 40).segment();
        link.wire().write(Octets.join(link.peer().frame(bad, quirk), link.peer().frame(good)));
        // The Read draws an answer if both were taken, which shows the fault without a wait.
        link.peer().send(link.probe());
        if (link.wire().look() == Wire.State.OCTETS) {
            link.peer().expectTerminate();
        }
        link.expectBroken();
    }

    private static void dribble(Link link) {
        for (Kind kind : List.of(Kind.SEND, Kind.WRITE)) {
            Delivery delivery = link.prepare(kind, 9);
            for (byte octet : link.peer().frame(delivery.segment())) {
                link.wire().write(new byte[] {octet});
                // Time for the receiver to read this octet by itself.
                link.wire().look(Duration.ofMillis(2));
            }
            delivery.expectTaken();
        }
    }

    private static List<Segment> allButLast(List<Segment> segments) {
        return segments.subList(0, segments.size() - 1);
    }

    private static int longest(Emission sent) {
        return sent.expectIntact().segments().stream()
                .mapToInt(Segment::length)
                .max()
                .orElseThrow();
    }

    /** RFC 5044, section 4.5. */
    private static int mulpdu(int emss, boolean markers) {
        return emss - 6 - emss % 4 - (markers ? 4 * Math.ceilDiv(emss, 512) : 0);
    }
}
