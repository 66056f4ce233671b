package org.itapi.conformance.wire;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import org.itapi.Failure;
import org.itapi.PostFlags;
import org.itapi.Terminate;
import org.itapi.conformance.wire.codec.Cause;
import org.itapi.conformance.wire.codec.Kind;
import org.itapi.conformance.wire.codec.Octets;
import org.itapi.conformance.wire.codec.ReadRequest;
import org.itapi.conformance.wire.codec.Segment;
import org.itapi.conformance.wire.tester.Application;
import org.itapi.conformance.wire.tester.Application.Work;
import org.itapi.conformance.wire.tester.Bench;
import org.itapi.conformance.wire.tester.Delivery;
import org.itapi.conformance.wire.tester.Expect;
import org.itapi.conformance.wire.tester.Fault;
import org.itapi.conformance.wire.tester.Link;
import org.itapi.conformance.wire.tester.Memory;
import org.opentest4j.TestAbortedException;

/** The Terminate message, sent and received (RFC 5040, sections 4.8, 5.4 and 6.2.1). */
final class TerminateRules extends WireRules {
    private static final int LENGTH_AT = Segment.UNTAGGED_HEADER + 4;
    private static final int ECHO_AT = LENGTH_AT + 2;

    private static final List<Fault> BAD_READS =
            List.of(Fault.READ_OF_UNKNOWN_STAG, Fault.READ_PAST_END, Fault.READ_WITHOUT_ACCESS);

    private static final Map<String, List<Fault>> ERRORS = Map.of(
            "remote protection error",
            List.of(Fault.READ_OF_UNKNOWN_STAG, Fault.READ_PAST_END, Fault.INVALIDATE_OTHER_ZONE),
            "remote operation error",
            List.of(Fault.SEND_WITH_BAD_VERSION, Fault.SEND_WITH_RESERVED_OPCODE, Fault.WRITE_WITH_BAD_VERSION),
            "DDP error",
            List.of(Fault.WRITE_TO_UNKNOWN_STAG, Fault.SEND_TOO_LONG, Fault.READ_WITH_FAR_MSN));

    /** The rows RDMAP.4.8-1 in which the tester sends a cause, by their letter. */
    private static final Map<String, String> CAUSES = new TreeMap<>(Map.ofEntries(
            Map.entry("d", "0/1/0x00"),
            Map.entry("f", "0/1/0x01"),
            Map.entry("h", "0/1/0x02"),
            Map.entry("j", "0/1/0x03"),
            Map.entry("l", "0/1/0x04"),
            Map.entry("n", "0/1/0x09"),
            Map.entry("p", "0/1/0xFF"),
            Map.entry("r", "0/2/0x05"),
            Map.entry("t", "0/2/0x06"),
            Map.entry("v", "0/2/0x07"),
            Map.entry("x", "0/2/0x08"),
            Map.entry("z", "0/2/0x09"),
            Map.entry("ab", "0/2/0xFF")));

    /** A Terminate beside the segment that drew it. */
    private record Answer(Segment offender, Segment terminate) {
        static Answer to(Bench bench, Fault fault) throws IOException {
            Link link = bench.connect();
            return new Answer(fault.send(link).segment(), link.peer().expectTerminate());
        }

        boolean has(int bit) {
            return (Cause.controlWord(terminate) & bit) != 0;
        }

        void expectBit(String name, int bit, boolean set) {
            String word = "%08x".formatted(Cause.controlWord(terminate));
            Expect.number("the %s bit of the control word %s".formatted(name, word), set ? 1 : 0, has(bit) ? 1 : 0);
        }

        /** Returns what follows the control word and the DDP header that it announces. */
        byte[] tail() {
            return Octets.from(terminate.octets(), has(Cause.D) ? ECHO_AT + offender.headerLength() : LENGTH_AT);
        }

        void expectNoRdmaHeader() {
            expectBit("R", Cause.R, false);
            expectPadding(tail());
        }
    }

    @Override
    void define() {
        format();
        headerBits();
        received();
        aftermath();
    }

    private void format() {
        row("RDMAP.4.2-1::c")
                .each(ERRORS.values().stream().flatMap(List::stream).sorted().toList(), (b, fault) -> {
                    Answer answer = Answer.to(b, fault);
                    int announced = (answer.has(Cause.D) ? 2 + answer.offender().headerLength() : 0)
                            + (answer.has(Cause.R) ? ReadRequest.LENGTH : 0);
                    Expect.atLeast(
                            "the Terminate's length",
                            LENGTH_AT + announced,
                            answer.terminate().length());
                    expectPadding(Octets.from(answer.terminate().octets(), LENGTH_AT + announced));
                });
        row("RDMAP.4.8-2::a").errors(ERRORS, (b, fault) -> {
            int word = Cause.controlWord(Answer.to(b, fault).terminate());
            Expect.number("the low 13 bits of the control word", 0, word & 0x1FFF);
        });
        row("RDMAP.4.8-3::a").errors(ERRORS, (b, fault) -> {
            Answer answer = withHeader(b, fault);
            Expect.atLeast(
                    "the Terminate's length",
                    ECHO_AT + answer.offender().headerLength(),
                    answer.terminate().length());
            if (answer.has(Cause.M)) {
                Expect.number(
                        "the segment length",
                        answer.offender().length(),
                        answer.terminate().field(LENGTH_AT, 2));
            }
        });
        row("RDMAP.4.8-6::a").errors(ERRORS, (b, fault) -> {
            Answer answer = withHeader(b, fault);
            byte[] header = answer.offender().header();
            Expect.octets("the echoed DDP header", header, Octets.part(echo(answer.terminate()), 0, header.length));
        });
        row("RDMAP.4.8-4::a").each(BAD_READS, (b, fault) -> {
            Answer answer = Answer.to(b, fault);
            answer.expectBit("R", Cause.R, true);
            Expect.number("the octets after the echoed DDP header", ReadRequest.LENGTH, answer.tail().length);
        });
        row("RDMAP.4.8-5::a").each(BAD_READS, (b, fault) -> {
            Answer answer = Answer.to(b, fault);
            Expect.octets("the echoed Read Request", answer.offender().payload(), answer.tail());
        });
        row("RDMAP.4.8-4::b").each(List.of(Fault.INVALIDATE_OTHER_ZONE, Fault.INVALIDATE_OTHER_STREAM), (b, fault) -> {
            Answer answer = Answer.to(b, fault);
            answer.expectBit("D", Cause.D, true);
            answer.expectNoRdmaHeader();
        });
        row("RDMAP.4.8-4::c").errors(ERRORS, (b, fault) -> Answer.to(b, fault).expectNoRdmaHeader());
        row("RDMAP.4.8-4::d").errors(ERRORS, (b, fault) -> Answer.to(b, fault).expectNoRdmaHeader());
    }

    private void headerBits() {
        row("RDMAP.4.8-11::e").errors(ERRORS, (b, fault) -> Answer.to(b, fault).expectBit("M", Cause.M, true));
        row("RDMAP.4.8-12::e").errors(ERRORS, (b, fault) -> Answer.to(b, fault).expectBit("D", Cause.D, true));
        row("RDMAP.4.8-13::b").errors(ERRORS, (b, fault) -> {
            Answer answer = Answer.to(b, fault);
            answer.expectBit("R", Cause.R, answer.offender().is(Kind.READ_REQUEST));
        });
        row("RDMAP.4.8-13::c").errors(ERRORS, (b, fault) -> Answer.to(b, fault).expectBit("R", Cause.R, false));
        row("RDMAP.4.8-13::d").errors(ERRORS, (b, fault) -> Answer.to(b, fault).expectBit("R", Cause.R, false));
    }

    private void received() {
        row("RDMAP.4.8-1::b")
                .each(List.of("0/0/0x00", "0/0/0x37", "0/0/0xFF"), (b, cause) -> expectReported(b, cause, 0));
        CAUSES.forEach((letter, cause) -> row("RDMAP.4.8-1::" + letter)
                .test(b -> expectReported(b, cause, 0))
                .test("with echoed headers", b -> expectReported(b, cause, Cause.M | Cause.D)));
        row("RDMAP.4.8-2::b").test(b -> expectReported(b, "1/2/0x05", 0x1FFF));
        row("RDMAP.5.4-6::a")
                .test("a bad RDMAP version", b -> malformed(b, s -> s.withRdmapVersion(2)))
                .test("a Send on queue 2", b -> malformed(b, s -> s.withOpcode(Kind.SEND.opcode())))
                .test("a short control word", b -> malformed(b, s -> s.withPayload(Octets.part(s.payload(), 0, 2))));
    }

    private void aftermath() {
        row("DDP.6.2.2-3::a").each(List.of(Fault.WRITE_PAST_END, Fault.SEND_TO_UNKNOWN_QUEUE), Answer::to);
        row("RDMAP.6.2.1-2::a").test(b -> {
            Link link = b.connect();
            Work receive = link.app().receive(8);
            List<Work> reads = List.of(link.app().read(8), link.app().read(8));
            link.peer().expectReadRequest();
            link.peer().send(link.peer().terminate(Delivery.CAUSE));
            reads.forEach(link.app()::expectFailed);
            link.app().expectReceiveFailed(receive);
        });
        row("RDMAP.6.2.1-3::a")
                .as("Terminate sender")
                .test(b -> expectGraceful(b, 0))
                .test("with unread data behind the fault", b -> expectGraceful(b, 2 * LONG))
                .as("Terminate receiver")
                .test(b -> {
                    Link link = b.connect();
                    link.peer().send(link.peer().terminate(Delivery.CAUSE));
                    link.wire().expectFin("after the tester's Terminate");
                });
        row("RDMAP.5.4-7::a")
                .test("by the tester", b -> expectUnsentWorkDropped(b, false))
                .test("by the implementation", b -> expectUnsentWorkDropped(b, true));
        row("RDMAP.5.4-8::a")
                .test("work behind a fence", b -> expectUnsentWorkDropped(b, true))
                .test("work behind a full socket", b -> {
                    Link link = b.setup()
                            .preferably(o -> o.withSendBufferSize(65_536))
                            .connect();
                    Memory source = link.app().source(LONG);
                    for (int i = 0; i < 100; i++) {
                        link.app()
                                .endpoint()
                                .postSend(source.buffer(), link.app().cookie());
                    }
                    Fault.WRITE_TO_UNKNOWN_STAG.send(link);
                    if (!link.peer().skipToTerminate()) {
                        throw new TestAbortedException("The adapter sends no Terminate while its socket is full.");
                    }
                    link.wire().expectEnd("after the Terminate");
                });
    }

    /** Returns the headers that a Terminate echoes. */
    static byte[] echo(Segment terminate) {
        return Octets.from(terminate.octets(), ECHO_AT);
    }

    /** Expects a malformed Terminate to end the stream with an error, and its cause not to be believed. */
    static void expectNotUnderstood(Link link) {
        Optional<Terminate> cause = link.app().expectBroken().failure().flatMap(Failure::terminate);
        Cause claimed = Delivery.CAUSE;
        Expect.that(
                !cause.equals(Optional.of(Terminate.received(claimed.layer(), claimed.type(), claimed.code()))),
                "the cause that the application is given",
                "the fault in the Terminate",
                cause);
        link.app().expectNoSuccess();
        link.wire().expectEndAfterAnything("after a malformed Terminate");
    }

    /** Unused parts may be left out (RFC 5040, section 4.8) or be zero (section 7.1). */
    private static void expectPadding(byte[] tail) {
        Expect.octets("what follows the announced parts", new byte[tail.length], tail);
    }

    private static Answer withHeader(Bench bench, Fault fault) throws IOException {
        Answer answer = Answer.to(bench, fault);
        if (!answer.has(Cause.D)) {
            throw new TestAbortedException("The Terminate has D=0 for a " + fault + ".");
        }
        return answer;
    }

    private static void expectReported(Bench bench, String text, int bits) throws IOException {
        Link link = bench.connect();
        Cause cause = Cause.parse(text);
        byte[] echo = {};
        if ((bits & Cause.D) != 0) {
            Segment blamed = link.emit(Kind.SEND, 8).first();
            echo = Octets.join(Octets.of(blamed.length(), 2), blamed.header());
        }
        link.peer().send(link.peer().untagged(Kind.TERMINATE, Octets.join(Octets.of(cause.word() | bits, 4), echo)));
        link.wire().expectEnd("after the tester's Terminate");
        link.app().expectReceivedCause(cause);
    }

    private static void malformed(Bench bench, UnaryOperator<Segment> fault) throws IOException {
        Link link = bench.connect();
        link.app().receive(64);
        link.peer().send(fault.apply(link.peer().terminate(Delivery.CAUSE)));
        expectNotUnderstood(link);
    }

    /** TCP resets a socket that is closed with data unread, so that is where a careless close shows. */
    private static void expectGraceful(Bench bench, int behind) throws IOException {
        Link link = bench.connect();
        Segment faulty = Fault.WRITE_TO_UNKNOWN_STAG.prepare(link).segment();
        link.peer()
                .send(
                        behind == 0
                                ? List.of(faulty)
                                : List.of(
                                        faulty, link.prepare(Kind.WRITE, behind).segment()));
        link.peer().expectTerminate();
        link.wire().expectFin("after the Terminate");
    }

    /** An unanswered Read and a fence keep the later work from being sent. */
    private static void expectUnsentWorkDropped(Bench bench, boolean provoke) throws IOException {
        Link link = bench.connect();
        Application app = link.app();
        List<Work> work = List.of(
                app.read(8),
                app.send(Kind.SEND, bench.data(8), 0, PostFlags.READ_FENCE),
                app.write(bench.data(8)),
                app.read(8));
        link.peer().expectReadRequest();
        if (provoke) {
            Fault.WRITE_TO_UNKNOWN_STAG.send(link);
            link.peer().expectTerminate();
        } else {
            link.peer().send(link.peer().terminate(Delivery.CAUSE));
        }
        link.wire().expectEnd("after the Terminate");
        work.forEach(app::expectFailed);
    }
}
