package org.itapi.conformance.wire;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;
import org.itapi.PostFlags;
import org.itapi.conformance.wire.codec.Cause;
import org.itapi.conformance.wire.codec.Fpdu;
import org.itapi.conformance.wire.codec.FpduWriter;
import org.itapi.conformance.wire.codec.FpduWriter.Quirk;
import org.itapi.conformance.wire.codec.Kind;
import org.itapi.conformance.wire.codec.Octets;
import org.itapi.conformance.wire.codec.Segment;
import org.itapi.conformance.wire.tester.Bench;
import org.itapi.conformance.wire.tester.Delivery;
import org.itapi.conformance.wire.tester.Emission;
import org.itapi.conformance.wire.tester.Expect;
import org.itapi.conformance.wire.tester.Link;
import org.itapi.conformance.wire.tester.Peer;
import org.opentest4j.TestAbortedException;

/** MPA markers in both directions (RFC 5044, sections 4.2 to 4.4, 7.1 and 8). */
final class MarkerRules extends WireRules {
    /** A Send of this size has 3 pad octets, which end {@link #PAD_END} octets after the start of ULPDU_Length. */
    private static final int PADDED = 13;

    private static final int PAD_END = 36;

    /** Puts a marker ahead of such a Send, and then at each word of its header and payload, and after its pad. */
    private static final List<Integer> DISTANCES = List.of(0, 4, 8, 12, 16, 20, 24, 28, 32, PAD_END);

    private static final String MISMATCH = "2/0/0x03";

    @Override
    void define() {
        presence();
        sending();
        receiving();
        wrongPointers();
    }

    private void presence() {
        row("MPA.7.1.1-5::a")
                .test(b -> expectUnmarked(b.connect()))
                .test(
                        "asking for markers itself",
                        b -> expectUnmarked(b.setup().receivingMarkers().connect()));
        row("MPA.7.1.1-6::a")
                .test(b -> expectMarked(sender(b).emit(Kind.SEND, 2000)))
                .test("asking for markers itself", b -> {
                    Link link = b.setup().receivingMarkers().sendingMarkers().connect();
                    expectMarked(link.emit(Kind.SEND, 2000));
                });
        row("MPA.4.3-1::a").test(b -> {
            // Private data of an odd length tells the right origin from the start of the stream.
            Link link =
                    b.setup().sendingMarkers().privateData(b.data(7), b.data(5)).connect();
            for (Kind kind : DATA) {
                List.of(30, 700, 1, 5000).forEach(size -> expectMarked(link.emit(kind, size)));
            }
        });
        row("MPA.7.1.2-13::a").test(b -> {
            Fpdu first = sender(b).emit(Kind.SEND, 24).message().fpdus().getFirst();
            Expect.octets("the first octets", Octets.parse("00000000 002a"), Octets.part(first.octets(), 0, 6));
        });
        row("MPA.7.1.2-14::a").test(b -> {
            Fpdu first = b.connect().emit(Kind.SEND, 24).message().fpdus().getFirst();
            Expect.octets("the first octets", Octets.parse("002a"), Octets.part(first.octets(), 0, 2));
        });
    }

    private void sending() {
        row("MPA.4.2-1::a").test(b -> expectMarked(sender(b).emit(Kind.SEND, 3000)));
        row("MPA.4.2-2::a").test(b -> {
            for (Fpdu fpdu : assorted(b)) {
                fpdu.markers().forEach(marker -> Expect.number("a marker's first two octets", 0, marker.reserved()));
            }
        });
        row("MPA.4.2-3::a").test(b -> assorted(b).forEach(MarkerRules::expectPointers));
        row("MPA.4.3-6::a").test(b -> {
            for (Fpdu fpdu : assorted(b)) {
                fpdu.markers().forEach(marker -> Expect.number("FPDUPTR & 3", 0, marker.pointer() & 3));
            }
        });
        row("MPA.4.3-3::a").test(b -> {
            Link link = sender(b);
            for (int distance : DISTANCES) {
                steerReceived(link, distance);
                Expect.number(
                        "FPDUPTR",
                        distance,
                        onlyMarker(link.emit(Kind.SEND, PADDED)).pointer());
            }
            for (int distance : List.of(0, 8)) {
                steerReceived(link, distance);
                expectMarked(link.emit(Kind.SEND, 1100));
            }
        });
        row("MPA.4.3-8::a").test(b -> {
            Link link = sender(b);
            link.emit(Kind.SEND, 50);
            Fpdu fpdu =
                    link.emit(Kind.SEND, 4000).expectIntact().message().fpdus().getFirst();
            if (fpdu.markers().size() < 2) {
                throw new TestAbortedException("The adapter's FPDUs are too short for two markers.");
            }
            expectPointers(fpdu);
        });
        row("MPA.4.3-9::a").test(b -> {
            // FPDUs of 40 octets after the first marker: the next one falls 28 octets into the 13th.
            List<Fpdu> run = smallRun(sender(b), 16, 30);
            Expect.number(
                    "the markers inside the 13th FPDU", 1, run.get(12).markers().size());
            run.forEach(MarkerRules::expectPointers);
        });
        row("MPA.4.3-9::b").test(b -> {
            Link link = sender(b);
            steerReceived(link, 5 * 40);
            Fpdu sixth = smallRun(link, 16, 6).getLast();
            Expect.octets("the start of the FPDU", Octets.parse("00000000 0022"), Octets.part(sixth.octets(), 0, 6));
        });
        row("MPA.4.4-6::a").test(b -> {
            Link link = sender(b);
            steerReceived(link, PAD_END);
            Emission sent = link.emit(Kind.SEND, PADDED);
            byte[] fpdu = sent.message().fpdus().getFirst().octets();
            Expect.octets("the pad and the marker", Octets.parse("000000 00000024"), Octets.part(fpdu, PAD_END - 3, 7));
            FramingRules.expectCrc(sent);
        });
        row("MPA.4.4-7::a").test(b -> {
            Link link = sender(b);
            steerReceived(link, PAD_END + 4);
            FramingRules.expectCrc(link.emit(Kind.SEND, PADDED));
            Emission opened = link.emit(Kind.SEND, PADDED);
            Expect.number("FPDUPTR", 0, onlyMarker(opened).pointer());
            FramingRules.expectCrc(opened);
        });
    }

    private void receiving() {
        row("MPA.4.2-1::b").each(DATA, (b, kind) -> receiver(b).deliver(kind, 3000));
        row("MPA.4.2-2::b")
                .test(b -> FramingRules.deliver(
                        receiver(b), Kind.SEND, 2000, Quirk.ofMarker((index, right) -> 0xFFFF_0000 | right)));
        row("MPA.4.3-3::b").test(b -> {
            Link link = receiver(b);
            for (int distance : DISTANCES) {
                steerSent(link, distance);
                link.deliver(Kind.SEND, PADDED);
            }
            steerSent(link, 0);
            link.deliver(Kind.SEND, 1100);
        });
        row("MPA.4.3-6::b").each(List.of(1, 2, 3), (b, extra) -> {
            Link link = receiver(b);
            steerSent(link, 0);
            FramingRules.deliver(link, Kind.SEND, 1100, Quirk.ofMarker((index, right) -> right + extra));
        });
        row("MPA.4.3-9::c").test(b -> smallRunIn(b, 5 * 40 + 12));
        row("MPA.4.3-9::d").test(b -> smallRunIn(b, 5 * 40));
        row("MPA.4.4-6::b").test(b -> deliverAt(b, PAD_END));
        row("MPA.4.4-7::b").test(b -> deliverAt(b, 0));
    }

    private void wrongPointers() {
        row("MPA.8-3::a").test(b -> {
            Link link = receiver(b);
            Expect.that(detects(link, 600, 0), "an FPDU with a wrong FPDUPTR", "an error", "it completed");
        });
        row("MPA.8-5::a").test(b -> {
            Link link = receiver(b);
            if (detects(link, 600, 0)) {
                link.app().expectSentCause(Cause.parse(MISMATCH));
            }
        });
        row("MPA.8-5::b").each(List.of(0, 1, 3), (b, index) -> {
            Link link = receiver(b);
            if (detects(link, 2100, index)) {
                link.app().expectSentCause(Cause.parse(MISMATCH));
            }
        });
        row("MPA.8-7::b").test(b -> detected(b).app().expectSentCause(Cause.parse(MISMATCH)));
        row("MPA.8-8::b").test(b -> detected(b).wire().expectEnd("after the Terminate"));
        row("MPA.8-8::c").test(b -> {
            Link link = detected(b);
            link.wire().expectEnd("after the Terminate");
            link.app().expectNoSuccess();
        });
    }

    /**
     * Sends a Send with one wrong marker, then a right Send and a Read. Either Terminate 2/0/0x03 comes and nothing
     * completes, or all three are served.
     */
    private static boolean detects(Link link, int size, int wrongMarker) {
        Peer peer = link.peer();
        Delivery wrong = link.prepare(Kind.SEND, size);
        Delivery later = link.prepare(Kind.SEND, 8);
        link.wire()
                .write(Octets.join(
                        peer.frame(wrong.segment(), Quirk.ofMarker((i, right) -> i == wrongMarker ? right - 8 : right)),
                        peer.frame(later.segment()),
                        peer.frame(link.probe())));
        Segment answer =
                peer.nextFpdu("Terminate " + MISMATCH + " or a Read Response").segment();
        if (answer.is(Kind.TERMINATE)) {
            Peer.expectCause(answer, MISMATCH);
            link.expectBroken();
            return true;
        }
        wrong.expectTaken();
        later.expectTaken();
        return false;
    }

    private static Link detected(Bench bench) throws IOException {
        Link link = receiver(bench);
        if (!detects(link, 600, 0)) {
            throw new TestAbortedException("The adapter does not check markers in data that arrives in order.");
        }
        return link;
    }

    private static Link sender(Bench bench) throws IOException {
        return bench.setup().sendingMarkers().connect();
    }

    private static Link receiver(Bench bench) throws IOException {
        return bench.setup().receivingMarkers().connect();
    }

    /** Sends a filler, after which the tester's next FPDU starts {@code distance} octets before a marker. */
    static void steerSent(Link link, int distance) {
        link.deliver(Kind.SEND, FpduWriter.fillerSize(link.peer().sent(), distance));
    }

    private static void steerReceived(Link link, int distance) {
        Emission filler = link.emit(Kind.SEND, FpduWriter.fillerSize(link.peer().received(), distance));
        if (filler.expectIntact().segments().size() > 1) {
            throw new TestAbortedException("The adapter cuts even short messages, so markers cannot be steered.");
        }
    }

    private static void deliverAt(Bench bench, int distance) throws IOException {
        Link link = receiver(bench);
        steerSent(link, distance);
        link.deliver(Kind.SEND, PADDED);
        link.deliver(Kind.SEND, PADDED);
    }

    private static void smallRunIn(Bench bench, int distance) throws IOException {
        Link link = receiver(bench);
        steerSent(link, distance);
        FramingRules.deliverTogether(link, Collections.nCopies(30, 16));
    }

    private static List<Fpdu> smallRun(Link link, int size, int count) {
        for (int i = 0; i < count; i++) {
            link.app().send(Kind.SEND, link.data(size), 0, i < count - 1 ? PostFlags.MORE : PostFlags.NONE);
        }
        return Stream.generate(() -> link.peer().nextFpdu("a Send"))
                .limit(count)
                .toList();
    }

    private static List<Fpdu> assorted(Bench bench) throws IOException {
        Link link = sender(bench);
        var fpdus = new ArrayList<Fpdu>();
        for (Kind kind : DATA) {
            for (int size : List.of(1, 202, 483, 1024, LONG)) {
                fpdus.addAll(link.emit(kind, size).expectIntact().message().fpdus());
            }
        }
        return fpdus;
    }

    private static Fpdu.Marker onlyMarker(Emission sent) {
        List<Fpdu.Marker> markers = sent.expectIntact().message().markers();
        Expect.number("the markers in the message", 1, markers.size());
        return markers.getFirst();
    }

    /** The data is intact only if four octets that are not data stand at every multiple of 512. */
    private static void expectMarked(Emission sent) {
        for (Fpdu fpdu : sent.expectIntact().message().fpdus()) {
            for (Fpdu.Marker marker : fpdu.markers()) {
                Expect.octets(
                        "the marker at " + marker.position(),
                        Octets.of(fpdu.pointerFor(marker), 4),
                        Octets.part(fpdu.octets(), (int) (marker.position() - fpdu.start()), 4));
            }
        }
    }

    private static void expectPointers(Fpdu fpdu) {
        for (Fpdu.Marker marker : fpdu.markers()) {
            Expect.number(
                    "FPDUPTR at %d, with ULPDU_Length at %d".formatted(marker.position(), fpdu.lengthPosition()),
                    fpdu.pointerFor(marker),
                    marker.pointer());
        }
    }

    private static void expectUnmarked(Link link) {
        List.of(700, 3000)
                .forEach(size ->
                        FramingRules.expectCrc(link.emit(Kind.SEND, size).expectIntact()));
    }
}
