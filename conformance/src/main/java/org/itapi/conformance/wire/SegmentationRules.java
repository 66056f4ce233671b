package org.itapi.conformance.wire;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.itapi.CompletionDispatcher;
import org.itapi.conformance.wire.codec.Kind;
import org.itapi.conformance.wire.codec.Octets;
import org.itapi.conformance.wire.codec.Segment;
import org.itapi.conformance.wire.tester.Bench;
import org.itapi.conformance.wire.tester.Delivery;
import org.itapi.conformance.wire.tester.Emission;
import org.itapi.conformance.wire.tester.Expect;
import org.itapi.conformance.wire.tester.Fault;
import org.itapi.conformance.wire.tester.Link;
import org.itapi.conformance.wire.tester.Memory;
import org.itapi.conformance.wire.tester.Message;
import org.itapi.conformance.wire.tester.Peer;

/** How messages are cut into segments, put together again, ordered and completed (RFC 5041, sections 4 and 5). */
final class SegmentationRules extends WireRules {
    @Override
    void define() {
        cutting();
        emptyMessages();
        reassembly();
        completion();
    }

    private void cutting() {
        row("DDP.4.1-7::a").test(b -> {
            Message message = b.connect().emit(Kind.SEND, LONG).expectIntact().message();
            Expect.number(
                    "the MO of the segment with L=1",
                    message.byOffset().getLast().offset(),
                    message.segments().getLast().offset());
        });
        row("DDP.5.2-7::a")
                .each(TAGGED, (b, kind) -> expectContiguous(b.connect().emit(kind, LONG), Peer.TO));
        row("DDP.5.3-2::a").test(b -> expectRising(b.connect().emit(Kind.SEND, LONG)));
        row("DDP.5.3-2::b").each(TAGGED, (b, kind) -> expectRising(b.connect().emit(kind, LONG)));
        row("DDP.5.3-1::a").test(b -> {
            Link link = b.connect();
            List<Kind> order = List.of(
                    Kind.WRITE, Kind.SEND, Kind.READ_REQUEST, Kind.SEND, Kind.WRITE, Kind.READ_REQUEST, Kind.WRITE);
            // Each has a size of its own, and long ones go ahead of short ones.
            List<Integer> sizes = List.of(LONG, 1, 2, LONG, 3, 4, 5);
            for (int i = 0; i < order.size(); i++) {
                switch (order.get(i)) {
                    case WRITE -> link.app().write(b.data(sizes.get(i)));
                    case SEND -> link.app().send(b.data(sizes.get(i)));
                    default -> link.app().read(sizes.get(i));
                }
            }
            for (int i = 0; i < order.size(); i++) {
                long size = order.get(i) == Kind.READ_REQUEST
                        ? link.peer().expectReadRequest().size()
                        : link.peer().expect(order.get(i)).payload().length;
                Expect.number("the size of message " + i, sizes.get(i), size);
            }
        });
    }

    private void emptyMessages() {
        row("DDP.5.2-8::a")
                .as("sender")
                .each(DATA, (b, kind) -> {
                    Segment segment = b.connect().emit(kind, 0).message().only();
                    Expect.number("ULPDU_Length", kind.isTagged() ? 14 : 18, segment.length());
                })
                .as("receiver")
                .each(DATA, (b, kind) -> b.connect().deliver(kind, 0));
        row("DDP.5.2-9::a").test(b -> {
            Link link = b.connect();
            for (long junk : List.of(0L, -1L, Octets.field(b.data(8), 0, 8))) {
                link.peer().send(link.peer().write((int) junk, junk, new byte[0]));
                link.sync();
            }
        });
        row("DDP.5.2-10::a").test(b -> {
            Link link = b.connect();
            Memory target = link.app().target(32);
            link.peer().send(link.peer().write(Fault.unknown(target.stag()), target.to(0), new byte[0]));
            link.peer().send(link.peer().write(target.stag(), target.to(48), new byte[0]));
            link.sync();
            target.expectUnchanged();
            link.expectUsable();
        });
        row("RDMAP.5.3-10::a").test(b -> FramingRules.deliverTogether(b.connect(), List.of(0, 24)));
    }

    private void reassembly() {
        row("DDP.5.3-2::c").test(b -> deliverInOrder(b, Kind.SEND, 3, 0, 2, 1, 4));
        row("DDP.5.3-3::a").each(List.of(Kind.SEND, Kind.WRITE), (b, kind) -> deliverInOrder(b, kind, 3, 2, 1, 0, 4));
        row("DDP.5.3-4::a")
                .each(List.of(Kind.SEND, Kind.WRITE), (b, kind) -> deliverInOrder(b, kind, 0, 1, 1, 2, 3, 4));
        row("DDP.5.4-1::a").test(b -> {
            Link link = b.connect();
            Delivery send = link.prepare(Kind.SEND, 300);
            List<Segment> parts = send.segment().cut(100);
            link.peer().send(parts.getFirst());
            expectUnfinished(link);
            link.peer().send(parts.subList(1, 3));
            send.expectTaken();
        });
        row("DDP.4.1-8::a").test(b -> {
            Link link = b.connect();
            Delivery write = link.prepare(Kind.WRITE, LONG);
            Delivery earlier = link.prepare(Kind.SEND, 5000);
            Delivery send = link.prepare(Kind.SEND, 200);
            // The last segment is empty, so that only its L bit is missing.
            link.peer().send(write.segment(), earlier.segment(), send.segment().withLast(false));
            earlier.expectTaken();
            write.memory().expectPlaced(0, write.segment().payload());
            expectUnfinished(link);
            link.peer().send(send.segment().withPayload(new byte[0]).withOffset(200));
            send.expectTaken();
        });
    }

    private void completion() {
        row("DDP.4.3-7::b")
                .test("queue 0", b -> FramingRules.deliverTogether(b.connect(), List.of(30, 10, 20)))
                .test("queue 1", b -> {
                    Link link = b.connect();
                    List.of(30, 10, 20).forEach(size -> link.deliver(Kind.READ_REQUEST, size));
                });
        row("DDP.5.3-6::a")
                .test(b -> FramingRules.deliverTogether(
                        b.connect(),
                        IntStream.range(0, 64)
                                .mapToObj(i -> i % 8 == 0 ? 9000 : i)
                                .toList()));
        row("DDP.5.3-5::a").test(b -> {
            Link link = b.connect();
            Delivery send = link.prepare(Kind.SEND, 24);
            Memory spare = link.app().receive(24).memory();
            link.peer().send(send.segment());
            send.expectTaken();
            link.peer().send(send.segment(), link.probe());
            // Whether the replay is dropped or refused, the answer shows that it has been handled.
            if (link.peer().nextFpdu("a Terminate or a Read Response").segment().is(Kind.TERMINATE)) {
                link.app().expectBroken();
            }
            link.app().expectNoSuccess();
            spare.expectUnchanged();
        });
        row("DDP.5.3-6::b").test(b -> {
            Link link = b.connect();
            Segment earlier = link.prepare(Kind.SEND, 200).segment();
            link.peer()
                    .send(
                            earlier.cut(100).getFirst(),
                            link.prepare(Kind.SEND, 24).segment());
            // Interleaving may draw a Terminate, so only the completions are judged.
            link.app().receives().await(b.quiet());
            link.app().expectNoSuccess();
        });
        row("RDMAP.4-2::a").kinds((b, kind) -> {
            Link link = b.connect();
            Delivery send = Delivery.send(link, kind, b.data(233), 1000);
            link.peer().send(send.segment().cut(100));
            send.expectTaken();
        });
        row("RDMAP.5.3-3::a").kinds((b, kind) -> deliverInto(b, kind, List.of(1, 50, 99), 100));
        row("RDMAP.5.3-3::b").kinds((b, kind) -> {
            deliverInto(b, kind, List.of(101), 101);
            deliverInto(b, kind, List.of(40_000), 40_000);
        });
        row("RDMAP.5.3-6::a").kinds((b, kind) -> {
            Link link = b.connect();
            Delivery send = link.prepare(kind, 24);
            CompletionDispatcher receives = link.app().receives();
            receives.setSolicitedOnly(true);
            Expect.that(!receives.await(Duration.ofMillis(1)), "the waiter, before the message", "asleep", "woken");
            link.peer().send(send.segment());
            Expect.that(receives.await(b.arrival()), "the waiter for solicited events", "woken", "asleep");
            send.expectTaken();
        });
        row("RDMAP.5.3-6::b").kinds((b, kind) -> {
            Link link = b.connect();
            Delivery send = link.prepare(kind, 24);
            CompletionDispatcher receives = link.app().receives();
            receives.setSolicitedOnly(true);
            link.peer().send(send.segment());
            link.sync();
            Expect.that(!receives.await(b.quiet()), "the waiter for solicited events", "asleep", "woken");
            receives.setSolicitedOnly(false);
            send.expectTaken();
        });
    }

    /** Expects each segment's offset to be the start plus the payload that precedes it. */
    static void expectContiguous(Emission sent, long start) {
        long next = start;
        for (Segment segment : sent.message().byOffset()) {
            Expect.number(segment.isTagged() ? "a segment's TO" : "a segment's MO", next, segment.offset());
            next += segment.payload().length;
        }
        sent.expectIntact();
    }

    private static void expectRising(Emission sent) {
        List<Long> offsets =
                sent.expectIntact().segments().stream().map(Segment::offset).toList();
        Expect.atLeast("the segments of a long message", 2, offsets.size());
        Expect.same(
                "the offsets as they arrive",
                offsets.stream().sorted().distinct().toList(),
                offsets);
    }

    private static void expectUnfinished(Link link) {
        link.wire().expectSilence("while a Send is unfinished");
        link.app().expectNoCompletion("while a Send is unfinished");
    }

    /** Sends the five segments of a message in a given order, and expects it to take effect once. */
    private static void deliverInOrder(Bench bench, Kind kind, int... order) throws IOException {
        Link link = bench.connect();
        Delivery delivery = link.prepare(kind, 450);
        link.app().receive(450);
        List<Segment> parts = delivery.segment().cut(100);
        link.peer().send(IntStream.of(order).mapToObj(parts::get).toList());
        link.sync();
        delivery.expectTaken();
        link.app().expectNoCompletion("beyond the message's own");
    }

    private static void deliverInto(Bench bench, Kind kind, List<Integer> sizes, int bufferSize) throws IOException {
        Link link = bench.connect();
        for (int size : sizes) {
            Delivery send = Delivery.send(link, kind, bench.data(size), bufferSize);
            link.peer().send(send.segment());
            send.expectTaken();
        }
    }
}
