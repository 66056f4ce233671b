package org.itapi.conformance.wire;

import java.io.IOException;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.TreeMap;
import org.itapi.Capability;
import org.itapi.ConnectionEvent;
import org.itapi.ConnectionInfo;
import org.itapi.IwarpOptions;
import org.itapi.IwarpOptions.ReadyToReceive;
import org.itapi.IwarpOptions.Revision;
import org.itapi.Limit;
import org.itapi.conformance.wire.codec.Kind;
import org.itapi.conformance.wire.codec.Octets;
import org.itapi.conformance.wire.codec.ReadRequest;
import org.itapi.conformance.wire.codec.Segment;
import org.itapi.conformance.wire.codec.Startup;
import org.itapi.conformance.wire.tester.Application.Work;
import org.itapi.conformance.wire.tester.Bench;
import org.itapi.conformance.wire.tester.Expect;
import org.itapi.conformance.wire.tester.Handshake;
import org.itapi.conformance.wire.tester.Link;
import org.itapi.conformance.wire.tester.Message;
import org.itapi.conformance.wire.tester.Peer;
import org.itapi.conformance.wire.tester.Role;
import org.itapi.conformance.wire.tester.Setup;
import org.opentest4j.TestAbortedException;

/** Enhanced connection set-up (RFC 6581), and the negotiation that users of other stacks have seen go wrong. */
final class EnhancedRules extends WireRules {
    private static final int P2P = Startup.PEER_TO_PEER;
    private static final List<ReadyToReceive> RTR_KINDS =
            List.of(ReadyToReceive.SEND, ReadyToReceive.WRITE, ReadyToReceive.READ);

    @Override
    void define() {
        frames();
        depths();
        readyToReceive();
        negotiation();
    }

    private void frames() {
        row("RFC6581.6-1::a").test(b -> {
            byte[] mine = b.data(21);
            byte[] testers = b.data(13);
            Link link = b.setup().enhanced().privateData(mine, testers).connect();
            Expect.number("Rev", 2, link.theirs().revision());
            Expect.number("octet 16 & 0x3F", Startup.ENHANCED, link.theirs().flags() & 0x3F);
            Expect.octets(
                    "the private data after the enhanced word",
                    mine,
                    link.theirs().data());
            StartupRules.expectPrivateData(b, testers, link.privateData());
            link.expectUsable();
        });
        row("RFC6581.6-2::a").test(b -> {
            Handshake start = b.setup().enhanced().begin();
            start.wire().write(start.frame().withBody(new byte[2]).octets());
            start.expectRefused();
        });
        row("RFC6581.10-1::a").each(List.of(1, 2), (b, revision) -> {
            byte[] data = b.data(9);
            Handshake start = b.setup()
                    .preferably(o -> o.withRevision(Revision.ENHANCED))
                    .privateData(data, data)
                    .begin();
            Link link = start.establish(start.frame().withRevision(revision));
            Expect.number("the S bit", 0, link.theirs().flags() & Startup.ENHANCED);
            Expect.octets("the private data of the Reply", data, link.theirs().data());
            StartupRules.expectPrivateData(b, data, link.privateData());
            link.open().expectUsable();
        });
        row("RFC6581.10-2::a").test(b -> {
            Handshake start =
                    b.setup().iwarp(o -> o.withRevision(Revision.IETF)).begin();
            start.wire().write(start.frame(0, 4, 4).octets());
            start.expectRefused();
        });
        row("RFC6581.10-3::a").test(b -> {
            byte[] data = b.data(9);
            Handshake start = b.setup().enhanced().privateData(data, data).begin();
            start.theirs();
            start.wire().close();
            Optional<Handshake> retry = start.retry(b.setup().plain());
            if (retry.isEmpty()) {
                start.app().expectNoConnection();
                return;
            }
            Expect.number(
                    "the Rev of the second Request", 1, retry.get().theirs().revision());
            Expect.octets("its private data", data, retry.get().theirs().data());
            retry.get().establish(retry.get().frame()).open().expectUsable();
        });
    }

    private void depths() {
        row("RFC6581.9.1-1::a")
                .as("initiator")
                .test(b -> {
                    Startup request = b.setup().enhanced().depths(5, 3).begin().theirs();
                    Expect.number("IRD", 5, request.ird());
                    Expect.number("ORD", 3, request.ord());
                })
                .as("responder")
                .test(b -> {
                    Startup reply = negotiate(b, 5, 3, 8, 5).theirs();
                    Expect.number("IRD", 5, reply.ird());
                    Expect.number("ORD", 3, reply.ord());
                });
        row("RFC6581.9.1-2::a").test(b -> {
            Link link = negotiate(b, 4, 8, 2, 4);
            if (b.role() == Role.RESPONDER) {
                Expect.number("the ORD in the Reply", 2, link.theirs().ord());
            }
            link.expectOutboundDepth(2);
        });
        row("RFC6581.9.1-3::a").each(List.of(6, Startup.NO_DEPTH - 1), (b, ord) -> {
            Handshake start = b.setup().enhanced().depths(2, 2).begin();
            Link link = start.exchange(start.frame(start.frame().control(), 2, ord));
            if (link.app().nextEvent("the outcome of the connect").isTerminal()) {
                link.peer().expectTerminate("2/0/0x06");
            } else {
                Expect.atMost("an ORD that the initiator accepts", b.fixture().limit(Limit.INBOUND_READ_DEPTH), ord);
                ReadWriteRules.expectServedInOrder(link.open(), Collections.nCopies(Math.min(ord, 64), 30_000));
            }
        });
        row("RFC6581.9.1-4::a")
                .test(b -> expectPeerDepths(negotiate(b, 8, 8, 7, 3).info()))
                .as("initiator")
                .test("rejected", b -> {
                    Handshake start = b.setup().enhanced().begin();
                    start.wire().write(start.frame(0, 7, 3).plus(Startup.REJECT).octets());
                    Optional<ConnectionInfo> info = start.app()
                            .expectEvent(ConnectionEvent.Kind.REJECTED)
                            .info();
                    expectPeerDepths(
                            info.orElseThrow(() -> Expect.mismatch("the rejection", "IRD and ORD", "neither")));
                });
        row("RFC6581.9.1-5::a")
                .test(b -> {
                    Link link = negotiate(b, 3, 2, Startup.NO_DEPTH, Startup.NO_DEPTH);
                    if (b.role() == Role.RESPONDER) {
                        Expect.number("IRD", Startup.NO_DEPTH, link.theirs().ird());
                        Expect.number("ORD", Startup.NO_DEPTH, link.theirs().ord());
                    }
                    Expect.number(
                            "the local IRD",
                            3,
                            link.app().endpoint().connection().orElseThrow().inboundReadDepth());
                    link.expectOutboundDepth(2);
                })
                .as("responder")
                .test("for one value only", b -> {
                    Startup reply = negotiate(b, 3, 2, 1, Startup.NO_DEPTH).theirs();
                    Expect.number("IRD", Startup.NO_DEPTH, reply.ird());
                    Expect.number("ORD", 1, reply.ord());
                });
    }

    private void readyToReceive() {
        row("RFC6581.9.2-1::a").each(RTR_KINDS, (b, kind) -> {
            Handshake start = b.setup().enhanced().begin();
            int control =
                    start.exchange(start.frame(P2P | flag(kind), 4, 4)).theirs().control();
            Expect.word("flag A", P2P, control & P2P);
            Expect.that((control & Startup.ANY_RTR) != 0, "flags B, C and D", "one at least", "none");
            if (b.has(Capability.IWARP_OPTIONS)) {
                Expect.word("the flag of the shared kind", flag(kind), control & flag(kind));
            }
        });
        row("RFC6581.9.2-2::a").test(b -> {
            Handshake start = b.setup()
                    .enhanced()
                    .iwarp(o -> o.withReadyToReceive(ReadyToReceive.READ))
                    .begin();
            start.wire().write(start.frame(P2P | Startup.RTR_SEND, 4, 4).octets());
            start.listening()
                    .awaitRequest(start.wire())
                    .ifPresent(request -> request.accept(start.app().endpoint()));
            Expect.word("flags A to D", P2P | Startup.RTR_READ, start.theirs().control());
        });
        row("RFC6581.9.2-3::a")
                .as("initiator")
                .each(RTR_KINDS, (b, kind) -> expectSentFirst(offering(b, b.setup(), flag(kind)), kind))
                .as("responder")
                .each(RTR_KINDS, (b, kind) -> expectAccepted(b, kind, Peer.STAG));
        row("RFC6581.9.2-4::a").test(b -> {
            Handshake start = offering(b, b.setup().preferably(o -> o.withReadyToReceive(ReadyToReceive.WRITE)), 0);
            int others = Startup.ANY_RTR & ~start.theirs().control();
            if (others == 0) {
                throw new TestAbortedException("The adapter offers every ready-to-receive message.");
            }
            start.exchange(start.frame(P2P | others, 4, 4)).peer().expectTerminate("2/0/0x07");
            start.app().expectNoConnection();
        });
        row("RFC6581.9.2-5::a")
                .as("initiator")
                .test(b -> {
                    Handshake start = b.setup()
                            .enhanced()
                            .preferably(IwarpOptions::withReadyToReceive)
                            .begin();
                    if ((start.theirs().control() & P2P) != 0 && !b.has(Capability.IWARP_OPTIONS)) {
                        throw new TestAbortedException("The adapter always asks for the peer-to-peer model.");
                    }
                    Expect.word("flags A to D", 0, start.theirs().control());
                    Link link = start.establish(start.frame(Startup.ANY_RTR, 4, 4));
                    link.emit(Kind.SEND, 24).expectIntact();
                })
                .as("responder")
                .test(b -> {
                    Handshake start = b.setup().enhanced().begin();
                    Link link = start.establish(start.frame(Startup.ANY_RTR, 4, 4));
                    Expect.word("flags A to D", 0, link.theirs().control());
                    // An empty Send is then an ordinary message.
                    link.deliver(Kind.SEND, 0);
                });
    }

    private void negotiation() {
        Script replies = row("NEGOTIATE-1::a");
        for (String mode : List.of("00 01 0000", "10 02 0004 0008 0004", "10 02 0004 8008 8004")) {
            for (int flags : List.of(0, Startup.CRC, Startup.MARKERS, Startup.CRC | Startup.MARKERS)) {
                replies.test("%s with %02x".formatted(mode, flags), b -> expectLiteralReply(b, mode, flags));
            }
        }
        row("NEGOTIATE-1::b").test(b -> {
            Handshake start = b.setup().iwarp(o -> o.withPermissive(false)).begin();
            Startup rdmac = start.frame().withRevision(0).plus(Startup.MARKERS);
            start.wire().write(rdmac.octets());
            if (b.role() == Role.RESPONDER) {
                Expect.number("the Rev of the Reply", 1, start.theirs().revision());
            } else {
                String reason =
                        start.app().expectNoConnection().failure().orElseThrow().message();
                Expect.that(!reason.isBlank(), "the failed connect", "a reason", "none");
            }
            start.expectRefused();
        });
        row("NEGOTIATE-2::a").test(b -> {
            Setup setup = b.setup().preferably(o -> o.withReadyToReceive(ReadyToReceive.WRITE, ReadyToReceive.READ));
            expectSentFirst(offering(b, setup, Startup.RTR_WRITE | Startup.RTR_READ), ReadyToReceive.READ);
        });
        row("NEGOTIATE-3::a").each(List.of(ReadyToReceive.WRITE, ReadyToReceive.READ), (b, kind) -> {
            Segment first = expectSentFirst(offering(b, b.setup(), flag(kind)), kind);
            List<Integer> stags = first.isTagged()
                    ? List.of(first.stag())
                    : List.of(
                            ReadRequest.in(first).sinkStag(),
                            ReadRequest.in(first).sourceStag());
            Expect.that(!stags.contains(0), "the STags of the ready-to-receive message", "not 0", stags);
        });
        row("NEGOTIATE-3::b").each(List.of(ReadyToReceive.WRITE, ReadyToReceive.READ), (b, kind) -> {
            for (int stag : List.of(0, 1, -1)) {
                expectAccepted(b, kind, stag);
            }
        });
    }

    /** Each side is given settings that leave the RFCs one right Reply. {@code mode} is that Reply after its key. */
    private static void expectLiteralReply(Bench bench, String mode, int flags) throws IOException {
        byte[] tail = Octets.parse(mode);
        tail[0] |= (byte) flags;
        Handshake start = bench.setup()
                .iwarp(o -> o.withRevision(Revision.ENHANCED)
                        .withReadyToReceive(ReadyToReceive.WRITE)
                        .withCrc((flags & Startup.CRC) != 0)
                        .withMarkers((flags & Startup.MARKERS) != 0))
                .depths(8, 4)
                .begin();
        int control = tail.length > 4 && tail[4] < 0 ? P2P | Startup.RTR_WRITE : 0;
        Startup request = tail[1] == 1
                ? Startup.of(Startup.REQUEST, flags, 1, new byte[0])
                : Startup.enhanced(Startup.REQUEST, flags, control, 4, 8, new byte[0]);
        Link link = start.exchange(request);
        Expect.octets(
                "the Reply",
                Octets.join(Octets.parse("4d504120 49442052 65702046 72616d65"), tail),
                link.theirs().octets());
        link.open().expectEstablished();
        link.expectUsable();
    }

    private static Link negotiate(Bench bench, int ird, int ord, int testerIrd, int testerOrd) throws IOException {
        Handshake start = bench.setup().enhanced().depths(ird, ord).begin();
        return start.establish(start.frame(start.frame().control(), testerIrd, testerOrd))
                .open();
    }

    private static void expectPeerDepths(ConnectionInfo info) {
        Expect.same("the peer's IRD as the application sees it", OptionalInt.of(7), info.peerInboundReadDepth());
        Expect.same("the peer's ORD as the application sees it", OptionalInt.of(3), info.peerOutboundReadDepth());
    }

    /** Starts a connect, and skips the case unless its Request offers peer-to-peer with these kinds. */
    private static Handshake offering(Bench bench, Setup setup, int kinds) throws IOException {
        Handshake start = setup.enhanced().begin();
        int missing = (P2P | kinds) & ~start.theirs().control();
        if (missing != 0 && !bench.has(Capability.IWARP_OPTIONS)) {
            throw new TestAbortedException("The adapter does not offer that ready-to-receive message.");
        }
        Expect.word("the control flags that the Request lacks", 0, missing);
        return start;
    }

    /** Picks one kind, and expects it to come first, to be empty, to take its queue's MSN 1 and to stay unseen. */
    private static Segment expectSentFirst(Handshake start, ReadyToReceive kind) {
        Link link = start.exchange(start.frame(P2P | flag(kind), 4, 4));
        Segment first = link.takeReadyToReceive();
        Expect.number("the opcode of the first FPDU", message(kind).opcode(), first.opcode());
        Expect.number(
                "its size",
                0,
                kind == ReadyToReceive.READ ? ReadRequest.in(first).size() : first.payload().length);
        link.expectEstablished();
        link.sync();
        link.app().expectNoCompletion("after the ready-to-receive message");
        Expect.word(
                "the first Send's MSN",
                kind == ReadyToReceive.SEND ? 2 : 1,
                link.emit(Kind.SEND, 8).first().msn());
        Expect.word(
                "the first Read's MSN",
                kind == ReadyToReceive.READ ? 2 : 1,
                link.emit(Kind.READ_REQUEST, 8).first().msn());
        return first;
    }

    /** Expects a responder to hold its output until the message, and to keep that from the application. */
    private static void expectAccepted(Bench bench, ReadyToReceive kind, int stag) throws IOException {
        Handshake start = bench.setup().enhanced().begin();
        Link link = start.exchange(start.frame(P2P | flag(kind), 4, 4));
        if ((link.theirs().control() & flag(kind)) == 0 && !bench.has(Capability.IWARP_OPTIONS)) {
            throw new TestAbortedException(
                    "The adapter does not accept an empty %s as ready-to-receive.".formatted(kind));
        }
        Peer peer = link.peer();
        Work receive = link.app().receive(24);
        byte[] held = bench.data(24);
        Work send = link.app().send(held);
        link.wire().expectSilence("before the ready-to-receive message");
        peer.send(
                switch (kind) {
                    case SEND -> peer.untagged(Kind.SEND, new byte[0]);
                    case WRITE -> peer.write(stag, stag, new byte[0]);
                    case READ -> peer.readRequest(new ReadRequest(stag, stag, 0, stag, stag));
                });
        var arrived = new TreeMap<Integer, String>();
        var expected = new TreeMap<>(Map.of(Kind.SEND.opcode(), Octets.show(held)));
        if (kind == ReadyToReceive.READ) {
            expected.put(Kind.READ_RESPONSE.opcode(), Octets.show(new byte[0]));
        }
        // The Send and the Read Response may come in either order.
        for (int i = 0; i < expected.size(); i++) {
            Message message = peer.next(Kind.SEND);
            arrived.put(message.first().opcode(), Octets.show(message.payload()));
        }
        Expect.same("the payloads that follow, by opcode", expected, arrived);
        link.expectEstablished();
        link.app().expectDone(send);
        byte[] data = bench.data(24);
        peer.send(peer.untagged(Kind.SEND, data));
        link.app().expectReceived(receive, data);
    }

    private static int flag(ReadyToReceive kind) {
        return switch (kind) {
            case SEND -> Startup.RTR_SEND;
            case WRITE -> Startup.RTR_WRITE;
            case READ -> Startup.RTR_READ;
        };
    }

    private static Kind message(ReadyToReceive kind) {
        return switch (kind) {
            case SEND -> Kind.SEND;
            case WRITE -> Kind.WRITE;
            case READ -> Kind.READ_REQUEST;
        };
    }
}
