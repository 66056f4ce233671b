package org.itapi.conformance.wire;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.util.Collections;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.itapi.Access;
import org.itapi.AdapterInfo;
import org.itapi.Capability;
import org.itapi.Endpoint;
import org.itapi.Limit;
import org.itapi.LocalMemoryRegion;
import org.itapi.RemoteBuffer;
import org.itapi.conformance.wire.codec.Kind;
import org.itapi.conformance.wire.codec.Octets;
import org.itapi.conformance.wire.codec.ReadRequest;
import org.itapi.conformance.wire.codec.Segment;
import org.itapi.conformance.wire.tester.Application.Work;
import org.itapi.conformance.wire.tester.Bench;
import org.itapi.conformance.wire.tester.Delivery;
import org.itapi.conformance.wire.tester.Emission;
import org.itapi.conformance.wire.tester.Expect;
import org.itapi.conformance.wire.tester.Link;
import org.itapi.conformance.wire.tester.Memory;
import org.itapi.conformance.wire.tester.Message;
import org.itapi.conformance.wire.tester.Peer;
import org.opentest4j.TestAbortedException;

/** RDMA Write and RDMA Read, as source and as sink (RFC 5040, sections 4.4, 5.1, 5.2, 5.5 and 6.1). */
final class ReadWriteRules extends WireRules {
    private static final int BUFFER = 1000;

    /** The three places in a buffer that the catalogue's rows name. */
    private record Place(String letter, int offset, int size) {
        static final List<Place> ALL =
                List.of(new Place("a", 0, 100), new Place("b", 301, 100), new Place("c", BUFFER - 5, 5));
    }

    @Override
    void define() {
        Place.ALL.forEach(this::places);
        writes();
        requests();
        responses();
        order();
    }

    private void places(Place place) {
        int offset = place.offset();
        int size = place.size();
        row("RDMAP.5.1-5::" + place.letter())
                .test("sent", b -> {
                    Emission sent = Emission.of(b.connect(), Kind.WRITE, size, Peer.STAG, Peer.TO + offset);
                    Expect.number(
                            "TO", Peer.TO + offset, sent.expectIntact().first().offset());
                })
                .test("received", b -> {
                    Link link = b.connect();
                    link.expectWritable(link.app().target(BUFFER), offset, size);
                });
        row("RDMAP.4.4-3::" + place.letter())
                .as(Kind.READ_REQUEST)
                .test(b -> {
                    Link link = b.connect();
                    Work read = link.app().read(link.app().sink(BUFFER), offset, remote(0, size));
                    link.answer(read, link.peer().expectReadRequest(), offset, size);
                })
                .as(Kind.READ_RESPONSE)
                .test(b -> SegmentationRules.expectContiguous(
                        Emission.of(b.connect(), Kind.READ_RESPONSE, size, Peer.STAG, Peer.TO + offset),
                        Peer.TO + offset));
        row("RDMAP.4.4-6::" + place.letter())
                .as(Kind.READ_REQUEST)
                .test(b -> {
                    Link link = b.connect();
                    Work read = link.app()
                            .read(link.app().sink(size), 0, remote(0, BUFFER).slice(offset, size));
                    ReadRequest request = link.peer().expectReadRequest();
                    Expect.number("the source TO", Peer.TO + offset, request.sourceTo());
                    link.answer(read, request, 0, size);
                })
                .as(Kind.READ_RESPONSE)
                .test(b -> {
                    Link link = b.connect();
                    link.expectReadable(link.app().source(BUFFER), offset, size);
                });
    }

    private void writes() {
        row("DDP.5.1.1-1::a").test(b -> {
            Link link = b.connect();
            Memory target = link.app().target(10_000);
            for (int offset : List.of(0, 1, 2, 3, 7, 63, 4093, 9_986)) {
                link.expectWritable(target, offset, 1 + offset % 14);
            }
            link.expectWritable(target, 1001, 8999);
        });
        row("RDMAP.5.1-2::a").kinds(ReadWriteRules::expectUnseen);
    }

    private void requests() {
        row("RDMAP.4.4-1::a").test(b -> {
            Link link = b.connect();
            Work read = link.app().read(0x0123);
            Segment request = link.peer().expect(Kind.READ_REQUEST).only();
            Expect.number("the ULPDU's length", 46, request.length());
            Expect.octets(
                    "size, source STag and source TO",
                    Octets.parse("00000123 8a4b2c1d 71625344 35261708"),
                    Octets.from(request.octets(), 30));
            // The sink fields are right if a response that copies them lands.
            link.answer(read, ReadRequest.in(request), 0, 0x0123);
        });
        row("RDMAP.4.4-5::e")
                .each(List.of(1, 0x0180, 0x01_8203), (b, size) -> {
                    Link link = b.connect();
                    link.app().read(size);
                    Expect.number(
                            "the size field",
                            size,
                            link.peer().expectReadRequest().size());
                })
                .test("the longest", ReadWriteRules::longestRead);
        row("RDMAP.4.4-8::a").test(b -> {
            Link link = b.connect();
            List<Work> reads = List.of(link.app().read(64), link.app().read(64));
            List<ReadRequest> requests =
                    List.of(link.peer().expectReadRequest(), link.peer().expectReadRequest());
            link.answer(reads.get(0), requests.get(0), 0, 64);
            reads.get(1).memory().expectUnchanged();
            link.answer(reads.get(1), requests.get(1), 0, 64);
            reads.get(0).memory().expectUnchanged();
        });
        row("RDMAP.4.4-9::a").test(b -> {
            Link link = b.connect();
            Memory sink = link.app().sink(10_000);
            for (int offset : List.of(4097, 1, 9000)) {
                Work read = link.app().read(sink, offset, remote(0, 33));
                link.answer(read, link.peer().expectReadRequest(), offset, 33);
            }
        });
        row("RDMAP.4.4-10::a").test(b -> {
            Link link = b.connect();
            for (int stag : List.of(1, Peer.STAG, -1)) {
                Emission sent = Emission.of(link, Kind.READ_REQUEST, 8, stag, Peer.TO);
                Expect.word(
                        "the source STag", stag, ReadRequest.in(sent.first()).sourceStag());
            }
        });
        row("RDMAP.4.4-11::a").test(b -> {
            Link link = b.connect();
            for (long to : List.of(0L, 1L, Peer.TO, 0xfedc_ba98_7654_3210L)) {
                Emission sent = Emission.of(link, Kind.READ_REQUEST, 8, Peer.STAG, to);
                Expect.number("the source TO", to, ReadRequest.in(sent.first()).sourceTo());
            }
        });
        row("RDMAP.6.1-2::a")
                .each(
                        List.of(1, 3),
                        (b, ord) -> b.setup().depths(1, ord).connect().expectOutboundDepth(ord));
    }

    private void responses() {
        row("RDMAP.4.4-2::a").test(b -> {
            Link link = b.connect();
            for (int stag : List.of(0, Peer.STAG, -1)) {
                Emission.of(link, Kind.READ_RESPONSE, LONG, stag, 0).expectEach("the STag", 2, 4, 0xFFFF_FFFFL, stag);
            }
        });
        row("RDMAP.4.4-7::a").test(b -> {
            Link link = b.connect();
            for (long to : List.of(0L, Peer.TO, 0xffff_ffff_ffff_ff00L)) {
                Expect.number(
                        "TO",
                        to,
                        Emission.of(link, Kind.READ_RESPONSE, 8, Peer.STAG, to)
                                .first()
                                .offset());
            }
        });
        row("RDMAP.4.4-5::a")
                .as(Kind.READ_REQUEST)
                .test(ReadWriteRules::emptyRead)
                .as(Kind.READ_RESPONSE)
                .test(b -> b.connect().emit(Kind.READ_RESPONSE, 0).expectIntact());
        row("RDMAP.4.4-5::c")
                .as(Kind.READ_REQUEST)
                .each(List.of(1, 4097, LONG), (b, size) -> {
                    Link link = b.connect();
                    Work read = link.app().read(size);
                    ReadRequest request = link.peer().expectReadRequest();
                    Expect.number("the size field", size, request.size());
                    link.answer(read, request, 0, size);
                })
                .as(Kind.READ_RESPONSE)
                .each(List.of(1, 4097, LONG), (b, size) -> {
                    Link link = b.connect();
                    link.expectReadable(link.app().source(LONG + 8), 0, size);
                });
        row("RDMAP.5.2.1-4::a").kinds(ReadWriteRules::expectUnseen);
        row("RDMAP.5.2.1-8::a").test(b -> {
            Link link = b.connect();
            Memory source = link.app().source(LONG);
            link.expectReadable(source, 0, LONG);
            var random = new SplittableRandom(5040);
            for (int i = 0; i < 12; i++) {
                int offset = random.nextInt(LONG);
                link.expectReadable(source, offset, 1 + random.nextInt(Math.min(LONG - offset, 2 << i)));
            }
        });
        row("RDMAP.5.2.1-11::a").test(b -> {
            Link link = b.connect();
            for (long junk : List.of(0L, -1L, Octets.field(b.data(8), 0, 8))) {
                link.peer().send(link.peer().readRequest((int) junk, junk, 0));
                link.peer().expect(Kind.READ_RESPONSE);
            }
            link.expectUsable();
        });
        row("RDMAP.5.2.1-12::a")
                .as(Kind.READ_REQUEST)
                .test(ReadWriteRules::emptyRead)
                .as(Kind.READ_RESPONSE)
                .test(b -> Expect.octets(
                        "the response",
                        Octets.parse("c1 42 8a4b2c1d 71625344 35261708"),
                        b.connect().emit(Kind.READ_RESPONSE, 0).message().only().octets()));
    }

    private void order() {
        row("RDMAP.5.2.1-13::a")
                .test(b -> expectServedInOrder(b.setup().depths(4, 1).connect(), List.of(8, 8, 8, 8)));
        row("RDMAP.5.2.2-2::a").test(b -> {
            int ird = Math.min(32, b.fixture().limit(Limit.INBOUND_READ_DEPTH));
            expectServedInOrder(b.setup().depths(ird, 1).connect(), Collections.nCopies(ird, 30_000));
        });
        row("RDMAP.5.5-9::a")
                .test(b -> expectServedInOrder(b.setup().depths(4, 1).connect(), List.of(3 * LONG, 1, LONG, 0)));
        row("RDMAP.5.5-7::a")
                .as(Kind.READ_REQUEST)
                .test(b -> {
                    Link link = b.connect();
                    Delivery read = link.prepare(Kind.READ_REQUEST, 64);
                    byte[] fpdu = link.peer().frame(read.segment());
                    link.wire().write(Octets.part(fpdu, 0, fpdu.length - 1));
                    link.wire().expectSilence("while the Read Request lacks its last octet");
                    link.wire().write(Octets.from(fpdu, fpdu.length - 1));
                    read.expectTaken();
                })
                .as(Kind.READ_RESPONSE)
                .test(b -> {
                    Link link = b.connect();
                    Peer peer = link.peer();
                    Memory target = link.app().target(LONG);
                    byte[] data = b.data(LONG);
                    peer.send(
                            peer.write(target.stag(), target.to(0), data),
                            peer.readRequest(target.stag(), target.to(LONG - 500), 500));
                    Expect.octets(
                            "the data read",
                            Octets.from(data, LONG - 500),
                            peer.expect(Kind.READ_RESPONSE).payload());
                });
        row("RDMAP.5.5-5::a").test(b -> {
            Link link = b.connect();
            Work read = link.app().read(8);
            List<Work> later = List.of(link.app().send(b.data(8)), link.app().write(b.data(8)));
            ReadRequest request = link.peer().expectReadRequest();
            link.app().requests().await(b.quiet());
            link.app().expectNoCompletion("while the Read is unanswered");
            link.answer(read, request, 0, 8);
            later.forEach(link.app()::expectDone);
        });
    }

    /** Sends Read Requests in one write, each with its own sink STag. */
    static void requestTogether(Link link, Memory source, List<Integer> sizes) {
        link.peer()
                .send(IntStream.range(0, sizes.size())
                        .mapToObj(i -> new ReadRequest(Peer.STAG + i, 0, sizes.get(i), source.stag(), source.to(0)))
                        .map(link.peer()::readRequest)
                        .toList());
    }

    static void expectServedInOrder(Link link, List<Integer> sizes) {
        Memory source = link.app().source(Collections.max(sizes));
        requestTogether(link, source, sizes);
        for (int i = 0; i < sizes.size(); i++) {
            Message response = link.peer().expect(Kind.READ_RESPONSE);
            for (Segment segment : response.segments()) {
                Expect.word("the sink STag of response " + i, Peer.STAG + i, segment.stag());
            }
            Expect.octets("the data of response " + i, source.expected(0, sizes.get(i)), response.payload());
        }
        link.sync();
    }

    /** Expects a message to be served with no completion, and the posted receive to be left for the next Send. */
    private static void expectUnseen(Bench bench, Kind kind) throws IOException {
        Link link = bench.connect();
        Delivery send = link.prepare(Kind.SEND, 24);
        link.deliver(kind, 24);
        link.app().expectNoCompletion("after a " + kind);
        link.peer().send(send.segment());
        send.expectTaken();
        link.app().expectNoCompletion("beyond the Send's");
    }

    private static void emptyRead(Bench bench) throws IOException {
        Link link = bench.connect();
        Work read = link.app().read(0);
        ReadRequest request = link.peer().expectReadRequest();
        Expect.number("the size field", 0, request.size());
        link.answer(read, request, 0, 0);
    }

    /** The sink is a sparse file that is never touched, since the Read goes unanswered. */
    private static void longestRead(Bench bench) throws IOException {
        AdapterInfo info = bench.fixture().info();
        long size = Math.min(0xFFFF_FFFFL, Math.min(info.limit(Limit.MESSAGE_SIZE), info.limit(Limit.REGION_SIZE)));
        if (!bench.has(Capability.DETECTS_CLOSED_MEMORY)) {
            throw new TestAbortedException("A device would have to pin all the memory of the longest Read.");
        }
        Link link = bench.connect();
        Endpoint endpoint = link.app().endpoint();
        LocalMemoryRegion sink = endpoint.zone()
                .map(bench.fixture().file(), 0, size, FileChannel.MapMode.READ_WRITE, Access.REMOTE_WRITE);
        endpoint.postRead(sink.buffer(), remote(0, size), link.app().cookie());
        Expect.number("the size field", size, link.peer().expectReadRequest().size());
    }

    private static RemoteBuffer remote(int offset, long size) {
        return RemoteBuffer.of(Peer.STAG, Peer.TO + offset, size);
    }
}
