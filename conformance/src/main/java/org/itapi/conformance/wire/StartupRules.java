package org.itapi.conformance.wire;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.itapi.Capability;
import org.itapi.ConnectionEvent;
import org.itapi.ConnectionRequest;
import org.itapi.Limit;
import org.itapi.Status;
import org.itapi.conformance.wire.codec.FpduWriter;
import org.itapi.conformance.wire.codec.FpduWriter.Quirk;
import org.itapi.conformance.wire.codec.Kind;
import org.itapi.conformance.wire.codec.Octets;
import org.itapi.conformance.wire.codec.Segment;
import org.itapi.conformance.wire.codec.Startup;
import org.itapi.conformance.wire.tester.Application.Work;
import org.itapi.conformance.wire.tester.Bench;
import org.itapi.conformance.wire.tester.Expect;
import org.itapi.conformance.wire.tester.Handshake;
import org.itapi.conformance.wire.tester.Link;
import org.itapi.conformance.wire.tester.Role;

/** The MPA Request and Reply, and the order of start-up (RFC 5044, section 7.1). */
final class StartupRules extends WireRules {
    private static final int MOST_DATA = 512;

    @Override
    void define() {
        format();
        privateData();
        order();
        rejection();
        faults();
    }

    private void format() {
        row("MPA.7.1.1-1::a")
                .test(b -> expectKey(Startup.REQUEST, b.setup().begin().theirs()));
        row("MPA.7.1.1-3::a")
                .test(b -> expectKey(Startup.REPLY, b.setup().establish().theirs()));
        row("MPA.7.1.1-10::a")
                .as("initiator")
                .test(b ->
                        Expect.number("the R bit", 0, b.setup().begin().theirs().flags() & Startup.REJECT))
                .as("responder")
                .test(b -> expectWorksWith(b, Startup.REJECT));
        row("MPA.7.1.1-12::a")
                .test(b -> Expect.number(
                        "octet 16 & 0x1F",
                        0,
                        b.setup().plain().establish().theirs().flags() & 0x1F));
        row("MPA.7.1.1-12::b").test(b -> expectWorksWith(b, 0x0F));
        row("MPA.7.1.1-13::a")
                .test(b -> Expect.number(
                        "Rev", 1, b.setup().plain().establish().theirs().revision()));
        row("MPA.7.1.2-1::a").test(b -> {
            byte[] data = b.data(37);
            Handshake start = b.setup().plain().privateData(data, data).begin();
            int chosen = start.theirs().flags() & (Startup.MARKERS | Startup.CRC);
            Expect.octets(
                    "the Request",
                    Startup.of(Startup.REQUEST, chosen, 1, data).octets(),
                    start.theirs().octets());
            start.wire().expectSilence("after the Request");
        });
        row("MPA.3-9::a")
                .test("revision 1", b -> expectVersion(b.connect(), 1))
                .test("revision 2", b -> expectVersion(b.setup().enhanced().connect(), 1))
                .test("revision 0", b -> expectVersion(b.setup().rdmac().connect(), 0));
    }

    private void privateData() {
        row("MPA.7.1.1-15::a").each(List.of(0, 1, 6, 55), (b, size) -> {
            byte[] data = b.data(size);
            Link link = b.setup().privateData(data, new byte[0]).establish();
            Expect.number(
                    "PD_Length",
                    size + (link.theirs().isEnhanced() ? 4 : 0),
                    link.theirs().declaredLength());
            Expect.octets("the private data", data, link.theirs().data());
            // Padding would be taken for the start of an FPDU.
            link.open().expectUsable();
        });
        row("MPA.7.1.1-17::a")
                .each(List.of(0, 1, 255, 257), (b, size) -> exchange(b, b.data(size), b.data(size)))
                .test("the most from the application", b -> {
                    // An adapter that cannot be held to revision 1 may keep back the 4 octets of RFC 6581.
                    boolean all = b.has(Capability.IWARP_OPTIONS) || limit(b) >= MOST_DATA;
                    exchange(b, b.data(all ? MOST_DATA : MOST_DATA - 4), new byte[0]);
                })
                .test("the most from the tester", b -> {
                    Handshake start = b.setup().begin();
                    Startup frame = start.frame();
                    byte[] enhancedData = Octets.part(frame.octets(), Startup.HEADER, 4);
                    byte[] data = b.data(MOST_DATA - enhancedData.length);
                    Link link = start.establish(frame.withBody(Octets.join(enhancedData, data)));
                    expectPrivateData(b, data, link.privateData());
                    link.open().expectUsable();
                });
        row("MPA.7.1.1-18::a").test(b -> {
            // Every octet value, in pieces that any adapter takes.
            for (int first = 0; first < 256; first += 52) {
                byte[] rising = new byte[52];
                byte[] falling = new byte[52];
                for (int i = 0; i < rising.length; i++) {
                    rising[i] = (byte) (first + i);
                    falling[i] = (byte) ~rising[i];
                }
                exchange(b, rising, falling);
            }
        });
    }

    private void order() {
        row("MPA.7.1.2-2::a").each(List.of(10, Startup.HEADER, Startup.HEADER + 7), (b, sent) -> {
            Handshake start = b.setup().privateData(new byte[0], b.data(8)).begin();
            byte[] request = start.frame().octets();
            start.wire().write(Octets.part(request, 0, sent));
            start.wire().expectSilence("during the Request");
            start.listening().expectNoRequest("during the Request");
            start.app().expectNoEvent("during the Request");
            start.wire().write(Octets.from(request, sent));
            start.finish(start.frame()).expectEstablished();
        });
        row("MPA.7.1.2-2::b").test(b -> expectNothingEarly(b, true));
        row("MPA.7.1.2-5::a").test(b -> {
            Link link = b.setup().establish();
            Expect.number("the R bit", 0, link.theirs().flags() & Startup.REJECT);
            link.deliver(Kind.SEND, 40);
        });
        row("MPA.7.1.2-6::a").test(b -> expectNothingEarly(b, false));
        row("MPA.7.1.2-6::b").test(b -> {
            Handshake start = b.setup().begin();
            Work receive = start.app().receive(64);
            var writer = new FpduWriter(start.theirs().has(Startup.MARKERS), 0);
            start.wire().write(writer.frame(Segment.untagged(Kind.SEND.opcode(), 0, 1, b.data(24)), Quirk.NONE));
            start.app().expectNoConnection();
            start.app().expectNoSuccess();
            receive.memory().expectUnchanged();
        });
        row("MPA.7.1.2-10::a")
                .test(b -> expectHeld(b.setup().establish()))
                .test("with markers", b -> expectHeld(b.setup().sendingMarkers().establish()));
    }

    private void rejection() {
        row("MPA.7.1.1-11::a")
                .test(b -> Expect.number(
                        "the R bit", Startup.REJECT, reject(b).theirs().flags() & Startup.REJECT));
        row("MPA.7.1.2-4::a").test(b -> {
            Handshake start = reject(b);
            Expect.number("the R bit", Startup.REJECT, start.theirs().flags() & Startup.REJECT);
            start.wire().expectNoOctet("after a rejecting Reply");
        });
        row("MPA.7.1.2-8::a")
                .test("R=1", b -> {
                    byte[] reason = b.data(9);
                    Handshake start = b.setup().privateData(new byte[0], reason).begin();
                    start.wire().write(start.frame().plus(Startup.REJECT).octets());
                    expectPrivateData(
                            b,
                            reason,
                            start.app()
                                    .expectEvent(ConnectionEvent.Kind.REJECTED)
                                    .privateData());
                    start.app().trySend(b.data(8));
                    start.wire().expectNoOctet("after a rejecting Reply");
                })
                .test("refused by the application", b -> {
                    Link link = b.setup().privateData(new byte[0], b.data(9)).establish();
                    link.app().endpoint().disconnect();
                    link.wire().expectEnd("after the application refused the Reply");
                });
    }

    private void faults() {
        row("MPA.7.1.1-14::a").test(b -> expectRefused(b, frame -> frame.withRevision(255)));
        row("MPA.7.1.2-7::a")
                .test("wrong key", b -> expectRefused(b, frame -> frame.withKey("MPA ID Rep Frane")))
                .test("PD_Length 513", b -> expectRefused(b, frame -> frame.withBody(b.data(MOST_DATA + 1))));
        row("MPA.7.1.2-11::a")
                .each(
                        List.of(0, 9, 15),
                        (b, at) -> expectClosed(b, frame -> frame.withOctet(at, frame.key()[at] ^ 0x20)));
        row("MPA.7.1.2-15::a")
                .test(b -> expectClosed(
                        b, frame -> frame.withKey(b.role() == Role.INITIATOR ? Startup.REQUEST : Startup.REPLY)));
        row("MPA.7.1.2-17::a")
                .each(
                        List.of(MOST_DATA + 1, 65_535),
                        (b, size) -> expectClosed(b, frame -> frame.withBody(b.data(size))));
        row("MPA.7.1.2-19::a").test(StartupRules::surplus);
        row("MPA.7.1.2-20::a").each(List.of(0, 10), (b, sent) -> {
            Handshake start = b.setup()
                    .timeout(b.fixture().scaled(Duration.ofMillis(700)))
                    .begin();
            String key = b.role() == Role.INITIATOR ? Startup.REPLY : Startup.REQUEST;
            start.wire().write(Octets.part(Startup.of(key, 0, 1, new byte[0]).octets(), 0, sent));
            if (b.role() == Role.INITIATOR) {
                Expect.same(
                        "why the connect failed",
                        Status.TIMED_OUT,
                        start.app().expectNoConnection().status());
                start.wire().expectEndAfterAnything("after the timeout");
            } else {
                start.expectRefused();
            }
        });
    }

    /** The surplus may be found at once or be taken for a bad first FPDU. It is long enough to be a whole one. */
    private static void surplus(Bench bench) throws IOException {
        byte[] declared = bench.data(8);
        Handshake start = bench.setup().privateData(new byte[0], declared).begin();
        Work receive = start.app().receive(64);
        start.wire().write(Octets.join(start.frame().octets(), Octets.parse("0012"), bench.data(30)));
        if (bench.role() == Role.RESPONDER) {
            Optional<ConnectionRequest> request = start.listening().awaitRequest(start.wire());
            if (request.isPresent()) {
                expectPrivateData(bench, declared, request.get().privateData());
                request.get().accept(start.app().endpoint());
                start.app().expectBroken();
            }
        } else {
            ConnectionEvent outcome = start.app().nextEvent("the outcome of the connect");
            if (!outcome.isTerminal()) {
                expectPrivateData(bench, declared, outcome.privateData());
            }
            start.app().expectBroken();
        }
        start.wire().expectEndAfterAnything("after surplus private data");
        start.app().expectNoSuccess();
        receive.memory().expectUnchanged();
    }

    /**
     * The runtime refuses a Send until the provider reports the tester's frame, so the provider is tempted to report it one
     * octet early. It also gets a receive for this connection, and Sends for another.
     */
    private static void expectNothingEarly(Bench bench, boolean responder) throws IOException {
        String frameName = responder ? "the Request" : "the Reply";
        Link other = bench.connect();
        Handshake start = bench.setup()
                .beside(other)
                .privateData(new byte[0], bench.data(8))
                .begin();
        Startup ours = start.frame();
        byte[] frame = ours.octets();
        Work receive = start.app().receive(24);
        boolean taken = start.app().trySend(bench.data(8)).isPresent();
        other.expectUsable();
        start.wire().expectSilence("before " + frameName);

        String when = "before " + frameName + " is whole";
        start.wire().write(Octets.part(frame, 0, frame.length - 1));
        start.wire().expectSilence(when);
        if (responder) {
            start.listening().expectNoRequest(when);
        }
        start.app().expectNoEvent(when);
        taken |= start.app().trySend(bench.data(8)).isPresent();
        Expect.that(!taken, "a Send " + when, "refused", "taken");

        start.wire().write(Octets.from(frame, frame.length - 1));
        Link link = start.finish(ours);
        link.expectEstablished();
        link.open().emit(Kind.SEND, 22).expectIntact();
        receive.memory().expectUnchanged();
    }

    private static void expectHeld(Link link) {
        byte[] data = link.data(24);
        link.app().send(data);
        link.wire().expectSilence("before the first FPDU");
        byte[] first = link.peer().frame(link.prepare(Kind.SEND, 24).segment());
        link.wire().write(Octets.part(first, 0, first.length - 1));
        link.wire().expectSilence("before the first FPDU is whole");
        link.wire().write(Octets.from(first, first.length - 1));
        Expect.octets(
                "the Send that was held", data, link.peer().next(Kind.SEND).payload());
    }

    private static void expectVersion(Link link, int version) {
        for (Kind kind : List.of(Kind.SEND, Kind.WRITE, Kind.READ_REQUEST, Kind.READ_RESPONSE, Kind.TERMINATE)) {
            Segment segment = link.emit(kind, 600).first();
            Expect.number("the DDP version of a " + kind, version, segment.ddpVersion());
            Expect.number("the RDMAP version of a " + kind, version, segment.rdmapVersion());
        }
    }

    private static void expectKey(String key, Startup frame) {
        Expect.octets("the key, " + key, key.getBytes(StandardCharsets.US_ASCII), frame.key());
    }

    private static void expectWorksWith(Bench bench, int flags) throws IOException {
        Handshake start = bench.setup().begin();
        start.establish(start.frame().plus(flags)).open().expectUsable();
    }

    private static void expectRefused(Bench bench, UnaryOperator<Startup> fault) throws IOException {
        faulty(bench, fault).expectRefused();
    }

    private static void expectClosed(Bench bench, UnaryOperator<Startup> fault) throws IOException {
        faulty(bench, fault).expectClosed();
    }

    private static Handshake faulty(Bench bench, UnaryOperator<Startup> fault) throws IOException {
        Handshake start = bench.setup().begin();
        start.wire().write(fault.apply(start.frame()).octets());
        return start;
    }

    private static Handshake reject(Bench bench) throws IOException {
        Handshake start = bench.setup().privateData(new byte[0], bench.data(8)).begin();
        start.wire().write(start.frame().octets());
        start.request(start.frame()).reject(bench.data(5));
        return start;
    }

    private static void exchange(Bench bench, byte[] application, byte[] tester) throws IOException {
        Expect.atLeast("the adapter's limit on private data", application.length, limit(bench));
        Link link = bench.setup().privateData(application, tester).establish();
        Expect.octets("the private data on the wire", application, link.theirs().data());
        expectPrivateData(bench, tester, link.privateData());
    }

    private static long limit(Bench bench) {
        return bench.adapter().info().limit(bench.role() == Role.INITIATOR ? Limit.CONNECT_DATA : Limit.ACCEPT_DATA);
    }

    static void expectPrivateData(Bench bench, byte[] sent, byte[] given) {
        int length = bench.has(Capability.EXACT_PRIVATE_DATA) ? sent.length : Math.max(sent.length, given.length);
        Expect.octets("the private data that the application is given", Arrays.copyOf(sent, length), given);
    }
}
