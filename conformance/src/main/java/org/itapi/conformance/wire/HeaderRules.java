package org.itapi.conformance.wire;

import java.io.IOException;
import java.util.List;
import java.util.function.UnaryOperator;
import org.itapi.Capability;
import org.itapi.conformance.wire.codec.Kind;
import org.itapi.conformance.wire.codec.Octets;
import org.itapi.conformance.wire.codec.ReadRequest;
import org.itapi.conformance.wire.codec.Segment;
import org.itapi.conformance.wire.tester.Bench;
import org.itapi.conformance.wire.tester.Delivery;
import org.itapi.conformance.wire.tester.Emission;
import org.itapi.conformance.wire.tester.Expect;
import org.itapi.conformance.wire.tester.Link;
import org.itapi.conformance.wire.tester.Memory;
import org.itapi.conformance.wire.tester.Peer;

/** The fields of the DDP and RDMAP headers (RFC 5041, section 4; RFC 5040, sections 3.1 to 4.2 and 5). */
final class HeaderRules extends WireRules {
    private static final int SIZE = 40;
    private static final List<Kind> ONE_OF_EACH =
            List.of(Kind.SEND, Kind.WRITE, Kind.READ_REQUEST, Kind.READ_RESPONSE, Kind.TERMINATE);

    @Override
    void define() {
        controlOctets();
        versions();
        queuesAndNumbers();
        stags();
        layout();
    }

    private void controlOctets() {
        row("DDP.4.1-2::a").kinds((b, kind) -> {
            Link link = b.connect();
            link.emit(kind, LONG).expectEach("the T bit", 0, 1, 0x80, 0x80);
            Memory bystander = link.app().target(SIZE);
            link.deliver(kind, SIZE);
            bystander.expectUnchanged();
        });
        row("DDP.4.1-3::a")
                .kinds("sent", (b, kind) -> sent(b, kind).expectEach("the T bit", 0, 1, 0x80, 0))
                .kinds("received", (b, kind) -> {
                    Link link = b.connect();
                    Delivery delivery = link.prepare(kind, SIZE);
                    Memory spare = link.app().receive(SIZE).memory();
                    link.peer().send(delivery.segment());
                    delivery.expectTaken();
                    spare.expectUnchanged();
                    link.app().expectNoSuccess();
                });
        row("DDP.4.1-4::a").each(DATA, (b, kind) -> {
            // A message is read up to its first L bit: one set early cuts the data, and a missing one never ends it.
            Link link = b.connect();
            List.of(LONG, 0, SIZE, LONG).forEach(size -> link.emit(kind, size).expectIntact());
        });
        row("DDP.4.1-9::a").kinds((b, kind) -> sent(b, kind).expectEach("the control octet & 0x3C", 0, 1, 0x3C, 0));
        row("DDP.4.1-9::b").each(ONE_OF_EACH, (b, kind) -> deliver(b, kind, s -> s.withBits(0, 0x3C, 0x3C)));
        row("RDMAP.4.1-6::a").kinds((b, kind) -> sent(b, kind).expectEach("header octet 1 & 0x30", 1, 1, 0x30, 0));
        row("RDMAP.4.1-6::b").each(ONE_OF_EACH, (b, kind) -> deliver(b, kind, s -> s.withBits(1, 0x30, 0x30)));
        row("RDMAP.4.1-8::a").kinds((b, kind) -> sent(b, kind).expectEach("the opcode", 1, 1, 0x0F, kind.opcode()));
        row("RDMAP.4-4::a")
                .kinds((b, kind) -> sent(b, kind).expectEach("version and opcode", 1, 1, 0xCF, 0x40 | kind.opcode()));
        row("RDMAP.3.1-6::a").kinds((b, kind) -> {
            Emission sent = sent(b, kind);
            sent.expectEach("the RDMAP control octet", 1, 1, 0xFF, 0x40 | kind.opcode());
            if (!kind.isTagged()) {
                expectStag(sent, kind.invalidates() ? Peer.STAG : 0);
            }
        });
        row("DDP.4.2-9::a").kinds((b, kind) -> expectConstant(sent(b, kind), "header octet 1", 1, 1));
        row("DDP.4.3-4::a").each(SENDS, (b, kind) -> expectConstant(sent(b, kind), "header octets 1 to 5", 1, 5));
        row("RDMAP.5.4-1::a").test(b -> sent(b, Kind.TERMINATE).expectEach("T and opcode", 0, 2, 0x800F, 0x0007));
    }

    private void versions() {
        row("DDP.4.1-10::a")
                .kinds((b, kind) -> sent(b, kind).expectEach("DV", 0, 1, 0x03, 1))
                .kinds("RDMAC", (b, kind) -> sentAsRdmac(b, kind).expectEach("DV", 0, 1, 0x03, 0));
        row("RDMAP.4.1-10::a")
                .kinds((b, kind) -> sent(b, kind).expectEach("header octet 1 & 0xC0", 1, 1, 0xC0, 0x40))
                .kinds("RDMAC", (b, kind) -> sentAsRdmac(b, kind).expectEach("header octet 1 & 0xC0", 1, 1, 0xC0, 0));
        row("DDP.4.1-11::a")
                .as("sender")
                .test(b -> {
                    Link link = b.connect();
                    int first = link.emit(Kind.SEND, SIZE).first().ddpVersion();
                    ONE_OF_EACH.forEach(kind -> link.emit(kind, LONG).expectEach("DV", 0, 1, 0x03, first));
                })
                .as("receiver")
                .each(List.of(Kind.WRITE, Kind.SEND), (b, kind) -> changeVersion(b.connect(), kind, 0))
                .test("RDMAC", b -> changeVersion(b.setup().rdmac().connect(), Kind.SEND, 1));
    }

    private void queuesAndNumbers() {
        row("DDP.4.3-5::a").test(b -> expectConstant(sent(b, Kind.SEND), "QN", 6, 4));
        row("DDP.4.3-5::b").each(List.of(Kind.SEND, Kind.READ_REQUEST, Kind.TERMINATE), HeaderRules::expectQueue);
        row("RDMAP.5.2.1-6::a").kinds(HeaderRules::expectQueue);
        row("RDMAP.5.3-8::a").kinds(HeaderRules::expectQueue);
        row("RDMAP.5.4-2::a").kinds(HeaderRules::expectQueue);
        row("DDP.4.3-7::a").test(b -> {
            Link link = b.connect();
            int send = link.emit(Kind.SEND, SIZE).first().msn();
            int read = link.emit(Kind.READ_REQUEST, SIZE).first().msn();
            for (int size : List.of(0, LONG, SIZE)) {
                link.emit(Kind.WRITE, SIZE);
                Expect.word(
                        "a Send's MSN",
                        ++send,
                        link.emit(Kind.SEND, size).first().msn());
                Expect.word(
                        "a Send's MSN",
                        ++send,
                        link.emit(Kind.SEND_SE, SIZE).first().msn());
                Expect.word(
                        "a Read Request's MSN",
                        ++read,
                        link.emit(Kind.READ_REQUEST, size).first().msn());
            }
        });
        row("RDMAP.3.1-4::a").test(b -> {
            Link link = b.connect();
            for (int msn = 1; msn <= 3; msn++) {
                link.emit(Kind.SEND, SIZE);
                link.emit(Kind.SEND, SIZE);
                Segment request = link.emit(Kind.READ_REQUEST, SIZE).first();
                Expect.word("QN", 1, request.queue());
                Expect.word("MSN", msn, request.msn());
            }
        });
        row("DDP.4.3-8::a").kinds((b, kind) -> {
            Link link = b.connect();
            // Traffic on another queue first, which must not count.
            link.emit(kind.queue() == 0 ? Kind.READ_REQUEST : Kind.SEND, SIZE);
            Expect.word("the first MSN", 1, link.emit(kind, SIZE).first().msn());
        });
        row("DDP.4.3-10::a").test(b -> expectConstant(sent(b, Kind.SEND), "MSN", 10, 4));
        row("DDP.4.3-11::a").kinds((b, kind) -> {
            Emission sent = sent(b, kind);
            Expect.number("the lowest MO", 0, sent.first().offset());
            if (kind.queue() == 0) {
                sent.expectIntact();
            }
        });
        row("RDMAP.5.3-1::a").kinds((b, kind) -> {
            Emission sent = sent(b, kind).expectIntact();
            sent.expectEach("the T bit", 0, 1, 0x80, 0);
            sent.expectEach("QN and MSN", 6, 8, -1, 1);
            SegmentationRules.expectContiguous(sent, 0);
        });
    }

    private void stags() {
        row("RDMAP.4-5::a").kinds((b, kind) -> {
            for (Segment segment :
                    Emission.of(b.connect(), kind, LONG, 0x0102_0384, 0).segments()) {
                Expect.octets("header octets 2 to 5", Octets.parse("01020384"), Octets.part(segment.header(), 2, 4));
            }
        });
        row("RDMAP.5.3-11::a").kinds((b, kind) -> {
            Link link = b.connect();
            List.of(1, Peer.STAG, -1).forEach(stag -> expectStag(Emission.of(link, kind, SIZE, stag, 0), stag));
        });
        row("RDMAP.4.1-12::a").kinds((b, kind) -> {
            Link link = b.connect();
            // Messages with an STag in those octets first, in case a header is reused.
            link.emit(Kind.WRITE, SIZE);
            if (b.has(Capability.REMOTE_UNLINK)) {
                link.emit(Kind.SEND_INV, SIZE);
            }
            expectStag(link.emit(kind, SIZE), 0);
        });
        row("RDMAP.4.1-12::b")
                .kinds("junk", (b, kind) -> deliver(b, kind, s -> s.withStag(0xdead_beef)))
                .kinds("a region's STag", (b, kind) -> {
                    Link link = b.connect();
                    Memory live = link.app().target(SIZE);
                    deliver(link, kind, s -> s.withStag(live.stag()));
                    Link after = kind == Kind.TERMINATE ? b.setup().beside(link).connect() : link;
                    after.expectWritable(live, 0, SIZE);
                });
        row("RDMAP.3.1-12::a").kinds((b, kind) -> {
            Emission sent = sent(b, kind);
            expectStag(sent, Peer.STAG);
            Expect.number("the starting TO", Peer.TO, sent.first().offset());
        });
        row("RDMAP.5.1-1::a").test(b -> {
            Emission sent = sent(b, Kind.WRITE).expectIntact();
            sent.expectEach("T and opcode", 0, 2, 0x800F, 0x8000);
            expectStag(sent, Peer.STAG);
            SegmentationRules.expectContiguous(sent, Peer.TO);
        });
        row("RDMAP.5.2.2-7::a").kinds((b, kind) -> expectConstant(sent(b, kind), "the STag", 2, 4));
    }

    private void layout() {
        row("RDMAP.3.1-7::a").kinds((b, kind) -> {
            Segment segment =
                    b.connect().emit(kind, SIZE).expectIntact().message().only();
            Expect.number("the ULPDU's length", 14 + SIZE, segment.length());
            Expect.octets(
                    "header octets 2 to 13",
                    Octets.join(Octets.of(Peer.STAG, 4), Octets.of(Peer.TO, 8)),
                    Octets.part(segment.octets(), 2, 12));
        });
        row("RDMAP.3.1-7::b").kinds((b, kind) -> {
            Emission sent = b.connect().emit(kind, SIZE);
            Expect.octets(
                    "header octets 6 to 17: QN, MSN and MO",
                    Octets.join(Octets.of(kind.queue(), 4), Octets.parse("00000001 00000000")),
                    Octets.part(sent.first().octets(), 6, 12));
            if (kind.queue() == 0) {
                sent.expectIntact();
            }
        });
        row("DDP.4.4-2::a")
                .as("sender")
                .each(DATA, (b, kind) -> b.connect().emit(kind, SIZE).expectIntact())
                .as("receiver")
                .each(DATA, (b, kind) -> b.connect().deliver(kind, SIZE));
        row("RDMAP.4.2-1::a").kinds((b, kind) -> {
            Segment segment = b.connect().emit(kind, SIZE).message().only();
            int expected = kind == Kind.READ_REQUEST ? ReadRequest.LENGTH : SIZE;
            Expect.number("the octets after the DDP header", expected, segment.payload().length);
        });
        row("RDMAP.4.2-1::b").kinds((b, kind) -> {
            Link link = b.connect();
            link.emit(kind, LONG).expectIntact();
            link.deliver(kind, LONG);
        });
    }

    /** Has a message sent that takes several segments, if its kind can. */
    private static Emission sent(Bench bench, Kind kind) throws IOException {
        return bench.connect().emit(kind, kind == Kind.READ_REQUEST ? SIZE : LONG);
    }

    private static Emission sentAsRdmac(Bench bench, Kind kind) throws IOException {
        return bench.setup().rdmac().connect().emit(kind, LONG);
    }

    private static void expectQueue(Bench bench, Kind kind) throws IOException {
        sent(bench, kind).expectEach("QN", 6, 4, -1, kind.queue());
    }

    private static void expectStag(Emission sent, int stag) {
        sent.expectEach("header octets 2 to 5", 2, 4, 0xFFFF_FFFFL, stag);
    }

    private static void expectConstant(Emission sent, String what, int at, int width) {
        Expect.atLeast("the segments of a long message", 2, sent.segments().size());
        sent.expectEach(
                what + ", against the first segment",
                at,
                width,
                -1,
                sent.first().field(at, width));
    }

    private static void deliver(Bench bench, Kind kind, UnaryOperator<Segment> change) throws IOException {
        deliver(bench.connect(), kind, change);
    }

    private static void deliver(Link link, Kind kind, UnaryOperator<Segment> change) {
        Delivery delivery = link.prepare(kind, SIZE);
        link.peer().send(change.apply(delivery.segment()));
        delivery.expectTaken();
    }

    private static void changeVersion(Link link, Kind kind, int version) {
        link.deliver(kind, SIZE);
        link.peer().send(link.prepare(kind, SIZE).segment().withDdpVersion(version));
        link.expectRefused(kind.isTagged() ? "1/1/0x04" : "1/2/0x06");
    }
}
