package org.itapi.conformance.wire;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.itapi.Access;
import org.itapi.Capability;
import org.itapi.LocalMemoryRegion;
import org.itapi.ProtectionZone;
import org.itapi.RemoteBuffer;
import org.itapi.conformance.wire.codec.Cause;
import org.itapi.conformance.wire.codec.Kind;
import org.itapi.conformance.wire.codec.Octets;
import org.itapi.conformance.wire.codec.ReadRequest;
import org.itapi.conformance.wire.codec.Segment;
import org.itapi.conformance.wire.tester.Application;
import org.itapi.conformance.wire.tester.Application.Window;
import org.itapi.conformance.wire.tester.Application.Work;
import org.itapi.conformance.wire.tester.Bench;
import org.itapi.conformance.wire.tester.Delivery;
import org.itapi.conformance.wire.tester.Expect;
import org.itapi.conformance.wire.tester.Fault;
import org.itapi.conformance.wire.tester.Fault.Attempt;
import org.itapi.conformance.wire.tester.Link;
import org.itapi.conformance.wire.tester.Memory;
import org.itapi.conformance.wire.tester.Peer;
import org.opentest4j.TestAbortedException;

/** What a receiver refuses, and with which cause (RFC 5041, sections 7 and 8.3; RFC 5040, sections 5, 7 and 8.1). */
final class ProtectionRules extends WireRules {
    private static final int SIZE = 32;
    private static final List<Integer> BAD_VERSIONS = List.of(2, 3);

    @Override
    void define() {
        buffers();
        ddpCauses();
        rdmapCauses();
        firstError();
        revocation();
    }

    private void buffers() {
        untouched("DDP.7.1-6::a", Fault.SEND_BEYOND_BUFFER);
        refused("DDP.7.1-7::a", Fault.SEND_TOO_LONG).test("a later segment", b -> {
            Link link = b.connect();
            Delivery send = Delivery.send(link, Kind.SEND, b.data(48), 40);
            link.peer().send(send.segment().cut(24));
            link.expectRefused("1/2/0x05");
            send.memory().expectNothingOutside();
        });
        untouched("DDP.7.1-9::a", Fault.WRITE_TO_OTHER_ZONE, Fault.WRITE_TO_OTHER_STREAM);
        untouched("DDP.7.1-10::a", Fault.WRITE_TO_UNKNOWN_STAG);
        untouched("DDP.7.1-11::a", Fault.WRITE_BELOW_RANGE, Fault.WRITE_ABOVE_RANGE);
        refused("DDP.7.1-12::a", Fault.WRITE_PAST_END);
        row("DDP.7.1-14::a")
                .each(List.of(Fault.WRITE_PAST_END, Fault.SEND_TOO_LONG, Fault.SEND_BEYOND_BUFFER), (b, fault) -> {
                    Link link = b.connect();
                    Attempt attempt = fault.send(link);
                    link.expectBroken();
                    attempt.memory().expectUnchanged();
                });
        untouched("RDMAP.5.1-4::a", Fault.WRITE_WITHOUT_ACCESS);
        refused("RDMAP.5.3-4::a", Fault.SEND_TOO_LONG);
        row("RDMAP.7.2-12::a").test(b -> {
            Link link = b.connect();
            Memory source = link.app().source(LONG);
            link.peer().send(link.peer().readRequest(source.stag(), source.to(1), LONG));
            Segment segment = link.peer().nextFpdu("Terminate 0/1/0x01").segment();
            while (segment.is(Kind.READ_RESPONSE)) {
                long end = segment.offset() - Peer.TO + segment.payload().length;
                Expect.atMost("the octets returned from a range of " + (LONG - 1), LONG - 1, end);
                segment = link.peer().nextFpdu("Terminate 0/1/0x01").segment();
            }
            Expect.number("the opcode of what should be a Terminate", Kind.TERMINATE.opcode(), segment.opcode());
            Peer.expectCause(segment, "0/1/0x01");
        });
        layer(
                "RDMAP.5.2.1-5::a",
                "0/1",
                Fault.READ_OF_UNKNOWN_STAG,
                Fault.READ_OF_OTHER_ZONE,
                Fault.READ_OF_OTHER_STREAM,
                Fault.READ_ABOVE_RANGE,
                Fault.READ_WITHOUT_ACCESS);
        layer("RDMAP.5.3-7::a", "0", Fault.SEND_WITH_BAD_VERSION, Fault.INVALIDATE_UNKNOWN_STAG);
    }

    private void ddpCauses() {
        refused("DDP.7.2-1::b", Fault.WRITE_TO_UNKNOWN_STAG);
        refused("DDP.7.2-1::c", Fault.WRITE_BELOW_RANGE, Fault.WRITE_ABOVE_RANGE, Fault.WRITE_PAST_END);
        row("DDP.7.2-1::e").each(BAD_VERSIONS, (b, dv) -> refuse(b, Kind.WRITE, s -> s.withDdpVersion(dv), "1/1/0x04"));
        refused("DDP.7.2-1::f", Fault.SEND_TO_UNKNOWN_QUEUE)
                .test("QN 0x100", b -> refuse(b, Kind.SEND, s -> s.withQueue(0x100), "1/2/0x01"));
        refused("DDP.7.2-1::g", Fault.SEND_WITH_FAR_MSN, Fault.READ_WITH_FAR_MSN)
                .test("a used MSN", b -> {
                    Link link = b.connect();
                    link.deliver(Kind.SEND, SIZE);
                    link.peer().send(link.prepare(Kind.SEND, SIZE).segment().withMsn(1));
                    link.expectRefused("1/2/0x03");
                });
        refused("DDP.7.2-1::i", Fault.SEND_TOO_LONG);
        row("DDP.7.2-1::j").each(BAD_VERSIONS, (b, dv) -> refuse(b, Kind.SEND, s -> s.withDdpVersion(dv), "1/2/0x06"));
        row("DDP.7.2-1::k").test(b -> {
            Link link = b.setup()
                    .endpoint(o -> b.has(Capability.RECEIVER_WAIT) ? o.withReceiverTimeout(Duration.ofMillis(20)) : o)
                    .connect();
            link.peer().send(link.peer().untagged(Kind.SEND, b.data(SIZE)));
            link.expectRefused("1/2/0x02");
        });
    }

    private void rdmapCauses() {
        refused("RDMAP.4.8-1::c", Fault.READ_OF_UNKNOWN_STAG);
        refused("RDMAP.4.8-1::e", Fault.READ_BELOW_RANGE, Fault.READ_ABOVE_RANGE, Fault.READ_PAST_END);
        refused("RDMAP.4.8-1::i", Fault.READ_OF_OTHER_ZONE, Fault.READ_OF_OTHER_STREAM);
        refused("RDMAP.4.8-1::m", Fault.INVALIDATE_OTHER_ZONE, Fault.INVALIDATE_OTHER_STREAM);
        refused("RDMAP.4.8-1::y", Fault.INVALIDATE_UNKNOWN_STAG);
        row("RDMAP.4.8-1::q")
                .each(BAD_VERSIONS, (b, rv) -> refuse(b, Kind.SEND, s -> s.withRdmapVersion(rv), "0/2/0x05"));
        refused("RDMAP.4.8-1::s", Fault.SEND_WITH_RESERVED_OPCODE)
                .test("a Send on queue 1", b -> misuse(b, Kind.READ_REQUEST, Kind.SEND))
                .test("a Read Request on queue 0", b -> misuse(b, Kind.SEND, Kind.READ_REQUEST))
                .test("an untagged Write", b -> misuse(b, Kind.SEND, Kind.WRITE))
                .test("a tagged Send", b -> misuse(b, Kind.WRITE, Kind.SEND));
        row("RDMAP.7.2-7::a")
                .each(IntStream.rangeClosed(8, 15).boxed().toList(), (b, opcode) -> {
                    Link link = connectWithout(b, opcode);
                    link.peer().send(link.prepare(Kind.SEND, 8).segment().withOpcode(opcode));
                    link.expectRefused("0/2/0x06");
                })
                // On queue 0 these are refused even where they are supported, so each also comes on its own queue.
                .test("10 on queue 1", b -> unsupportedRequest(b, 10))
                .test("12 on queue 1", b -> unsupportedRequest(b, 12))
                .test("11 on queue 3", b -> unsupportedResponse(b, 11))
                .test("13 on queue 3", b -> unsupportedResponse(b, 13));
        Script versions = row("RDMAP.7.2-8::a");
        for (int version : BAD_VERSIONS) {
            versions.kinds("version " + version, (b, kind) -> {
                Link link = b.connect();
                link.peer().send(link.prepare(kind, SIZE).segment().withRdmapVersion(version));
                if (kind == Kind.TERMINATE) {
                    TerminateRules.expectNotUnderstood(link);
                } else {
                    link.expectRefused("0/2/0x05");
                }
            });
        }
        row("RDMAP.5.2.2-4::a").test(b -> {
            Link link = b.connect();
            Work read = link.app().read(SIZE);
            Segment response = link.peer().readResponse(link.peer().expectReadRequest(), b.data(SIZE));
            link.peer().send(response.withRdmapVersion(2));
            link.app().expectFailed(read);
            link.expectRefused("0/2/0x05");
        });
    }

    private void firstError() {
        row("DDP.7.1-16::a").each(List.of(Fault.WRITE_TO_UNKNOWN_STAG, Fault.SEND_TOO_LONG), (b, fault) -> {
            Link link = b.connect();
            Segment faulty = fault.prepare(link).segment();
            Delivery send = link.prepare(Kind.SEND, SIZE);
            Delivery write = link.prepare(Kind.WRITE, SIZE);
            link.peer().send(faulty, write.segment(), send.segment());
            link.expectRefused();
            link.wire().expectEnd("after the Terminate");
            send.memory().expectUnchanged();
            write.memory().expectUnchanged();
        });
        twoFaults("RDMAP.7.1-3::a", Fault.READ_OF_UNKNOWN_STAG, Fault.READ_PAST_END);
        twoFaults("RDMAP.7.1-4::a", Fault.SEND_WITH_BAD_VERSION, Fault.SEND_TOO_LONG);
    }

    private void revocation() {
        row("DDP.8.3.1-4::a").each(List.of(Revocation.values()), (b, how) -> how.expectDead(b.connect(), "1/1/0x00"));
        row("RDMAP.8.1.1-6::a").each(List.of(Revocation.values()), (b, how) -> how.expectDead(b.connect()));
        row("RDMAP.5.3-13::a").kinds((b, kind) -> {
            b.require(Capability.REMOTE_UNLINK);
            Link link = b.connect();
            Window window = link.app().window(SIZE);
            expectRevoked(link, window.memory(), window.remote(), new String[] {"1/1/0x00"}, () -> {
                Work receive = link.app().receive(8);
                byte[] data = b.data(8);
                link.peer()
                        .send(link.peer()
                                .untagged(kind, data)
                                .withStag(window.remote().key()));
                link.app().expectReceived(receive, data);
            });
        });
        row("RDMAP.8.1.1-7::a").kinds((b, kind) -> {
            Link link = b.connect();
            Link other = b.setup().beside(link).connect();
            Memory shared = link.app().target(SIZE);
            link.app().receive(8);
            link.peer().send(link.peer().untagged(kind, b.data(8)).withStag(shared.stag()), link.probe());
            link.expectRefused("0/1/0x09", "0/2/0x09");
            other.expectWritable(shared, 0, SIZE);
        });
        row("RDMAP.8.1.1-8::a")
                .test("kept", b -> expectUnpredictable(stags(b, false)))
                .test("each freed before the next", b -> expectUnpredictable(stags(b, true)));
    }

    /** The ways in which an application takes a right back. */
    private enum Revocation {
        CLOSE_REGION,
        MODIFY_REGION,
        UNLINK_WINDOW;

        void expectDead(Link link, String... causes) {
            Application app = link.app();
            if (this == UNLINK_WINDOW) {
                Window window = app.window(SIZE);
                expectRevoked(link, window.memory(), window.remote(), causes, () -> {
                    Work unlink = app.work(window.memory());
                    app.endpoint().postUnlink(window.handle(), unlink.cookie());
                    app.expectDone(unlink);
                });
                return;
            }
            if (this == MODIFY_REGION) {
                link.bench().require(Capability.REGION_MODIFY);
            }
            Memory memory = app.target(SIZE);
            LocalMemoryRegion region = memory.region();
            Runnable revoke = this == CLOSE_REGION ? region::close : () -> region.modify(Access.REMOTE_READ);
            expectRevoked(link, memory, region.remoteBuffer(), causes, revoke);
        }
    }

    private static void expectRevoked(Link link, Memory memory, RemoteBuffer old, String[] causes, Runnable revoke) {
        link.expectWritable(memory, old.key(), old.address(), 0, SIZE);
        revoke.run();
        link.peer().send(link.peer().write(old.key(), old.address(), link.data(SIZE)));
        link.expectRefused(causes);
        memory.expectUnchanged();
    }

    private static int[] stags(Bench bench, boolean free) {
        ProtectionZone zone = bench.zone();
        MemorySegment memory = bench.fixture().segment(64);
        int[] stags = new int[128];
        for (int i = 0; i < stags.length; i++) {
            LocalMemoryRegion region = zone.register(memory, Access.REMOTE_WRITE);
            stags[i] = region.remoteBuffer().key();
            if (free) {
                region.close();
            }
        }
        return stags;
    }

    /** The bounds are so wide that 128 random keys miss one less than once in a billion runs. */
    private static void expectUnpredictable(int[] stags) {
        String some = IntStream.of(stags)
                .limit(6)
                .mapToObj("%08x"::formatted)
                .collect(Collectors.joining(" ", " of ", " ..."));
        // Also without the low octet, which is a separate key in most implementations.
        for (int shift : List.of(0, 8)) {
            long steps = IntStream.range(1, stags.length)
                    .map(i -> (stags[i] >>> shift) - (stags[i - 1] >>> shift))
                    .distinct()
                    .count();
            Expect.atLeast("the different steps between the STags" + some, 120, steps);
        }
        long rises = IntStream.range(1, stags.length)
                .filter(i -> Integer.compareUnsigned(stags[i], stags[i - 1]) > 0)
                .count();
        Expect.that(rises > 32 && rises < 96, "how many rise among the STags" + some, "about 64", rises);
        long sixteenths =
                IntStream.of(stags).map(stag -> stag >>> 28).distinct().count();
        Expect.atLeast("the sixteenths of the range that hold one" + some, 12, sixteenths);
    }

    private Script refused(String id, Fault... faults) {
        return row(id).each(List.of(faults), (b, fault) -> fault.expectRefused(b.connect()));
    }

    private void untouched(String id, Fault... faults) {
        row(id).each(
                        List.of(faults),
                        (b, fault) -> fault.expectRefused(b.connect()).memory().expectUnchanged());
    }

    /** Adds cases that fix only the start of the cause. */
    private void layer(String id, String start, Fault... faults) {
        row(id).each(List.of(faults), (b, fault) -> {
            Link link = b.connect();
            fault.send(link);
            Cause cause = Cause.in(link.expectRefused());
            Expect.that(cause.toString().startsWith(start + "/"), "the Terminate's cause", start + "/...", cause);
        });
    }

    private void twoFaults(String id, Fault one, Fault other) {
        row(id).each(List.of(one, other), (b, first) -> {
            Link link = b.connect();
            Segment offender = first.prepare(link).segment();
            link.peer()
                    .send(offender, (first == one ? other : one).prepare(link).segment());
            Segment terminate = link.expectRefused(first.causes());
            byte[] headers = offender.is(Kind.READ_REQUEST) ? offender.octets() : offender.header();
            Expect.octets(
                    "the echoed headers", headers, Octets.part(TerminateRules.echo(terminate), 0, headers.length));
            link.wire().expectEnd("after the Terminate");
        });
    }

    /** Connects with RFC 7306 turned off, or skips the case if the opcode is supported all the same. */
    private static Link connectWithout(Bench bench, int opcode) throws IOException {
        Link link = bench.setup().preferably(o -> o.withExtensions(false)).connect();
        Capability owner = opcode < Kind.ATOMIC_REQUEST.opcode() ? Capability.IMMEDIATE_DATA : Capability.ATOMICS;
        if (opcode <= Kind.ATOMIC_RESPONSE.opcode()
                && link.app().endpoint().capabilities().contains(owner)) {
            throw new TestAbortedException("The adapter supports opcode %d, of RFC 7306.".formatted(opcode));
        }
        return link;
    }

    /** The payload is as long as an Atomic Request. Whoever looks into it finds STag 0, which draws another Terminate. */
    private static void unsupportedRequest(Bench bench, int opcode) throws IOException {
        Link link = connectWithout(bench, opcode);
        link.peer().send(link.probe().withOpcode(opcode).withPayload(new byte[52]));
        link.expectRefused("0/2/0x06");
    }

    /** The base protocol has no queue 3, so DDP may refuse the queue before RDMAP sees the opcode. */
    private static void unsupportedResponse(Bench bench, int opcode) throws IOException {
        Link link = connectWithout(bench, opcode);
        link.peer().send(Segment.untagged(opcode, Kind.ATOMIC_RESPONSE.queue(), 1, new byte[12]));
        link.expectRefused("0/2/0x06", "1/2/0x01");
    }

    private static void misuse(Bench bench, Kind carrier, Kind opcode) throws IOException {
        Link link = bench.connect();
        Segment segment = link.prepare(carrier, ReadRequest.LENGTH).segment();
        // So that what is taken for a Send does not also lack a buffer.
        link.app().receive(ReadRequest.LENGTH);
        link.peer().send(segment.withOpcode(opcode.opcode()));
        link.expectRefused("0/2/0x06");
    }

    private static void refuse(Bench bench, Kind kind, UnaryOperator<Segment> fault, String cause) throws IOException {
        Link link = bench.connect();
        link.peer().send(fault.apply(link.prepare(kind, ReadRequest.LENGTH).segment()));
        link.expectRefused(cause);
    }
}
