package org.itapi.conformance.wire;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.itapi.Access;
import org.itapi.Capability;
import org.itapi.Completion;
import org.itapi.Endpoint;
import org.itapi.PostFlags;
import org.itapi.RemoteBuffer;
import org.itapi.conformance.wire.codec.AtomicRequest;
import org.itapi.conformance.wire.codec.Kind;
import org.itapi.conformance.wire.codec.Octets;
import org.itapi.conformance.wire.codec.ReadRequest;
import org.itapi.conformance.wire.codec.Segment;
import org.itapi.conformance.wire.tester.Application.Work;
import org.itapi.conformance.wire.tester.Bench;
import org.itapi.conformance.wire.tester.Delivery;
import org.itapi.conformance.wire.tester.Expect;
import org.itapi.conformance.wire.tester.Fault;
import org.itapi.conformance.wire.tester.Link;
import org.itapi.conformance.wire.tester.Memory;
import org.itapi.conformance.wire.tester.Peer;

/** Atomic operations and immediate data (RFC 7306). */
final class ExtensionRules extends WireRules {
    private static final long ORIGINAL = 0x0123_45ff_ffff_cdefL;
    private static final long OPERAND = 0xf0e1_d2c3_b4a5_9687L;
    private static final int ID = 0x9a8b_7c6d;

    private static final List<Integer> OPERATIONS = List.of(AtomicRequest.FETCH_ADD, AtomicRequest.COMPARE_SWAP);

    @Override
    void define() {
        requester();
        responder();
        refusals();
        immediateData();
    }

    private void requester() {
        row("RFC7306.5.2.1-1::a").each(OPERATIONS, (b, operation) -> {
            Link link = atomics(b);
            post(link, operation);
            Segment request = link.peer().next(Kind.ATOMIC_REQUEST).only();
            int id = (int) request.field(22, 4);
            AtomicRequest right = operation == AtomicRequest.FETCH_ADD
                    ? new AtomicRequest(operation, id, Peer.STAG, Peer.TO, OPERAND, 0, 0, -1)
                    : new AtomicRequest(operation, id, Peer.STAG, Peer.TO, OPERAND, -1, ORIGINAL, -1);
            Expect.octets(
                    "the DDP header", Octets.parse("41 4a 00000000 00000001 00000001 00000000"), request.header());
            Expect.octets("the Atomic Request header", right.octets(), request.payload());
        });
        row("RFC7306.5.2-1::a").test(b -> {
            b.require(Capability.ATOMICS);
            Link link = b.setup().depths(1, 1).connect();
            Work read = link.app().read(8);
            post(link, AtomicRequest.FETCH_ADD);
            ReadRequest request = link.peer().expectReadRequest();
            link.wire().expectSilence("while a Read fills the ORD");
            link.answer(read, request, 0, 8);
            Expect.word(
                    "the MSN after one Read",
                    2,
                    link.peer().expect(Kind.ATOMIC_REQUEST).only().msn());
        });
        row("RFC7306.5.4-1::a").each(OPERATIONS, (b, operation) -> {
            Link link = atomics(b);
            for (long original : List.of(ORIGINAL, OPERAND)) {
                Work work = post(link, operation);
                Segment response = response(link, original);
                link.app().requests().await(b.quiet());
                link.app().expectNoCompletion("before the Atomic Response");
                link.peer().send(response);
                link.app().expectDone(work);
                work.memory().expectPlaced(0, inMemory(original));
            }
        });
        row("RFC7306.5.2.2-2::a")
                .test("with no request", b -> {
                    Link link = atomics(b);
                    link.peer().send(link.peer().untagged(Kind.ATOMIC_RESPONSE, b.data(12)));
                    link.expectRefused();
                })
                .test("cut short", b -> {
                    Link link = atomics(b);
                    post(link, AtomicRequest.FETCH_ADD);
                    Segment response = response(link, ORIGINAL);
                    link.peer().send(response.withPayload(Octets.part(response.payload(), 0, 8)));
                    link.expectRefused();
                });
    }

    private void responder() {
        row("RFC7306.5.1.1-1::a").test(b -> expectResult(b, AtomicRequest.FETCH_ADD, 0, 0, -1, ORIGINAL + OPERAND));
        row("RFC7306.5.1.1-2::a")
                .each(
                        List.of(0x8000_0000_8000_0000L, 0x8080_8080_8080_8080L, -1L),
                        (b, mask) -> expectResult(b, AtomicRequest.FETCH_ADD, mask, 0, -1, maskedSum(mask)));
        row("RFC7306.5.1.2-1::a")
                .test("equal", b -> expectResult(b, AtomicRequest.COMPARE_SWAP, -1, ORIGINAL, -1, OPERAND))
                .test(
                        "unequal",
                        b -> expectResult(b, AtomicRequest.COMPARE_SWAP, -1, ORIGINAL ^ (1L << 63), -1, ORIGINAL));
        row("RFC7306.5.1.2-2::a")
                .test("equal under the mask", b -> {
                    long result = (ORIGINAL & ~0xff00L) | (OPERAND & 0xff00L);
                    expectResult(b, AtomicRequest.COMPARE_SWAP, 0xff00, ORIGINAL ^ 0xff, ~0xffL, result);
                })
                .test(
                        "unequal under the mask",
                        b -> expectResult(b, AtomicRequest.COMPARE_SWAP, -1, ORIGINAL ^ 0xff, 1, ORIGINAL));
        row("RFC7306.5.2.1-2::a").test(b -> {
            Link link = atomics(b);
            Memory target = target(link);
            var request = new AtomicRequest(0xFFFF_FFF0, ID, target.stag(), target.to(8), OPERAND, 0, 0x55, 0xAA);
            link.peer()
                    .send(link.peer()
                            .untagged(Kind.ATOMIC_REQUEST, request.octets())
                            .withStag(0xdead_beef));
            link.peer().expect(Kind.ATOMIC_RESPONSE);
            target.expectPlaced(8, inMemory(ORIGINAL + OPERAND));
        });
        row("RFC7306.5.2.2-1::a").test(b -> {
            Link link = atomics(b);
            Memory target = target(link);
            link.app().receive(64);
            link.sync();
            link.peer()
                    .send(IntStream.range(0, 3)
                            .mapToObj(i -> add(link, target, 8, ID + i))
                            .toList());
            for (int i = 0; i < 3; i++) {
                byte[] header = Octets.parse("41 4b 00000000 00000003 %08x 00000000".formatted(i + 1));
                Expect.octets(
                        "response " + i,
                        Octets.join(header, Octets.of(ID + i, 4), Octets.of(ORIGINAL + i * OPERAND, 8)),
                        link.peer().next(Kind.ATOMIC_RESPONSE).only().octets());
            }
            link.app().expectNoCompletion("after atomic requests");
        });
        row("RFC7306.7-1::a").test(b -> {
            Link link = atomics(b);
            Peer peer = link.peer();
            Memory target = target(link);
            Memory other = link.app().source(LONG);
            peer.send(
                    peer.readRequest(other.stag(), other.to(0), LONG),
                    peer.write(target.stag(), target.to(8), inMemory(7)),
                    add(link, target, 8, ID),
                    peer.readRequest(target.stag(), target.to(8), 8));
            peer.expect(Kind.READ_RESPONSE);
            Expect.number(
                    "the value that the atomic found",
                    7,
                    peer.expect(Kind.ATOMIC_RESPONSE).only().field(22, 8));
            Expect.octets(
                    "the value read after it",
                    inMemory(7 + OPERAND),
                    peer.expect(Kind.READ_RESPONSE).payload());
        });
    }

    private void refusals() {
        row("RFC7306.8.2-1::a").each(OPERATIONS, (b, operation) -> {
            Link link = atomics(b);
            Memory target = target(link);
            refuse(
                    link,
                    target,
                    add(link, target, 12, ID).with(18, 4, operation).with(62, 8, 0),
                    "0/2/0x07");
        });
        row("RFC7306.5.2.1-3::a").each(List.of(1, 3, 15), (b, operation) -> {
            Link link = atomics(b);
            Memory target = target(link);
            refuse(link, target, add(link, target, 8, ID).with(18, 4, operation));
        });
        row("RFC7306.8.1-1::a")
                .test("an unknown STag", b -> {
                    Link link = atomics(b);
                    Memory target = target(link);
                    refuse(
                            link,
                            target,
                            add(link, target, 8, ID).with(26, 4, Fault.unknown(target.stag())),
                            "0/1/0x00");
                })
                .test("out of range", b -> {
                    Link link = atomics(b);
                    Memory target = target(link);
                    refuse(link, target, add(link, target, target.size(), ID), "0/1/0x01");
                })
                .test("without access", b -> {
                    Link link = atomics(b);
                    Memory target = link.app().source(24);
                    refuse(link, target, add(link, target, 8, ID), "0/1/0x02");
                });
    }

    private void immediateData() {
        row("RFC7306.6.2-1::a").kinds((b, kind) -> {
            b.require(Capability.IMMEDIATE_DATA);
            Link link = b.connect();
            link.emit(Kind.SEND, 8);
            Work work = link.app().work(link.app().source(40));
            PostFlags flags = kind.solicits() ? PostFlags.SOLICITED : PostFlags.NONE;
            RemoteBuffer target = RemoteBuffer.of(Peer.STAG, Peer.TO, 40);
            link.app().endpoint().postWriteWithImmediate(work.memory().buffer(), target, ID, work.cookie(), flags);
            Expect.octets(
                    "the Write",
                    work.memory().expected(0, 40),
                    link.peer().expect(Kind.WRITE).payload());
            Expect.octets(
                    "the message after the Write",
                    Octets.parse(
                            "41 4%x 00000000 00000000 00000002 00000000 00000000 %08x".formatted(kind.opcode(), ID)),
                    link.peer().next(kind).only().octets());
            link.app().expectDone(work);
        });
        row("RFC7306.6.3-1::a")
                .kinds("after a Write", (b, kind) -> expectImmediate(b, kind, true))
                .kinds("alone", (b, kind) -> expectImmediate(b, kind, false));
        Script lengths = row("RFC7306.6.3-2::a");
        for (int size : List.of(0, 7, 9)) {
            lengths.kinds(size + " octets", (b, kind) -> {
                b.require(Capability.IMMEDIATE_DATA);
                Link link = b.connect();
                link.app().receive(64);
                link.peer().send(link.peer().untagged(kind, b.data(size)));
                link.expectRefused();
            });
        }
    }

    private static void expectImmediate(Bench bench, Kind kind, boolean afterWrite) throws IOException {
        bench.require(Capability.IMMEDIATE_DATA);
        Link link = bench.connect();
        Work receive = link.app().receive(16);
        Delivery write = link.prepare(Kind.WRITE, 40);
        Segment immediate = link.peer().untagged(kind, Octets.of(Integer.toUnsignedLong(ID), 8));
        link.peer().send(afterWrite ? List.of(write.segment(), immediate) : List.of(immediate));
        Completion completion = link.app().expectReceiveDone(receive);
        Expect.that(completion.hasImmediate(), "the receive completion", "immediate data", "none");
        Expect.word("the immediate data", ID, completion.immediate());
        write.memory().expectPlaced(0, afterWrite ? write.segment().payload() : new byte[0]);
        link.deliver(Kind.SEND, 8);
    }

    private static Link atomics(Bench bench) throws IOException {
        bench.require(Capability.ATOMICS);
        return bench.connect();
    }

    private static Work post(Link link, int operation) {
        Work work = link.app().work(link.app().sink(8));
        Endpoint endpoint = link.app().endpoint();
        RemoteBuffer target = RemoteBuffer.of(Peer.STAG, Peer.TO, 8);
        if (operation == AtomicRequest.FETCH_ADD) {
            endpoint.postFetchAdd(work.memory().buffer(), target, OPERAND, work.cookie());
        } else {
            endpoint.postCompareSwap(work.memory().buffer(), target, ORIGINAL, OPERAND, work.cookie());
        }
        return work;
    }

    /** Reads an Atomic Request, and makes its response. */
    private static Segment response(Link link, long original) {
        long id = link.peer().expect(Kind.ATOMIC_REQUEST).only().field(22, 4);
        return link.peer().untagged(Kind.ATOMIC_RESPONSE, Octets.join(Octets.of(id, 4), Octets.of(original, 8)));
    }

    /** Returns three words, of which the middle one is the target. */
    private static Memory target(Link link) {
        return link.app()
                .memory(24, Access.REMOTE_ATOMIC, Access.REMOTE_READ, Access.REMOTE_WRITE)
                .put(8, inMemory(ORIGINAL));
    }

    private static Segment add(Link link, Memory target, int offset, int id) {
        var request =
                new AtomicRequest(AtomicRequest.FETCH_ADD, id, target.stag(), target.to(offset), OPERAND, 0, 0, -1);
        return link.peer().untagged(Kind.ATOMIC_REQUEST, request.octets());
    }

    private static void expectResult(Bench bench, int operation, long mask, long compare, long compareMask, long result)
            throws IOException {
        Link link = atomics(bench);
        Memory target = target(link);
        var request =
                new AtomicRequest(operation, ID, target.stag(), target.to(8), OPERAND, mask, compare, compareMask);
        link.peer().send(link.peer().untagged(Kind.ATOMIC_REQUEST, request.octets()));
        Expect.number(
                "the original value",
                ORIGINAL,
                link.peer().expect(Kind.ATOMIC_RESPONSE).only().field(22, 8));
        target.expectPlaced(8, inMemory(result));
    }

    private static void refuse(Link link, Memory target, Segment request, String... causes) {
        link.peer().send(request);
        Segment terminate = link.expectRefused(causes);
        target.expectUnchanged();
        byte[] header = request.header();
        byte[] echo = TerminateRules.echo(terminate);
        Expect.octets(
                "the echoed DDP header, and no RDMA header",
                Arrays.copyOf(header, Math.max(header.length, echo.length)),
                echo);
    }

    /** Adds bit by bit, and drops the carry out of each bit that the mask has set. */
    private static long maskedSum(long mask) {
        long sum = 0;
        long carry = 0;
        for (int bit = 0; bit < Long.SIZE; bit++) {
            long column = carry + ((ORIGINAL >>> bit) & 1) + ((OPERAND >>> bit) & 1);
            sum |= (column & 1) << bit;
            carry = ((mask >>> bit) & 1) == 0 ? column >> 1 : 0;
        }
        return sum;
    }

    private static byte[] inMemory(long value) {
        return ByteBuffer.allocate(8)
                .order(ByteOrder.nativeOrder())
                .putLong(value)
                .array();
    }
}
