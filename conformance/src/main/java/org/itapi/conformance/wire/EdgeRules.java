package org.itapi.conformance.wire;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import org.itapi.Capability;
import org.itapi.Completion;
import org.itapi.LocalBuffer;
import org.itapi.MemoryOptions;
import org.itapi.PostFlags;
import org.itapi.conformance.wire.codec.Kind;
import org.itapi.conformance.wire.codec.Segment;
import org.itapi.conformance.wire.tester.Bench;
import org.itapi.conformance.wire.tester.Delivery;
import org.itapi.conformance.wire.tester.Emission;
import org.itapi.conformance.wire.tester.Expect;
import org.itapi.conformance.wire.tester.Link;
import org.itapi.conformance.wire.tester.Memory;
import org.itapi.conformance.wire.tester.Peer;

/** Offsets and sequence numbers at the ends of their ranges, and a peer that exceeds the read depth. */
final class EdgeRules extends WireRules {
    /** Enough messages for a count to carry out of 16 bits. */
    private static final int MANY = 65_600;

    private static final int BATCH = 100;

    @Override
    void define() {
        offsets();
        sequenceNumbers();
        row("EDGE.IRD-1::a").test(EdgeRules::exceedInboundDepth);
    }

    private void offsets() {
        // Such a segment is out of range as well, and the RFCs do not say which check comes first.
        row("EDGE.TO-1::a")
                .kinds((b, kind) -> wrap(b, kind, false))
                .kinds("into a zero-based region", (b, kind) -> wrap(b, kind, true));
        row("EDGE.TO-2::a").kinds((b, kind) -> {
            Link link = b.connect();
            for (long start : List.of((1L << 32) - 1000, Long.MAX_VALUE - 1000, -1L - LONG)) {
                SegmentationRules.expectContiguous(Emission.of(link, kind, LONG, Peer.STAG, start), start);
            }
        });
        row("EDGE.MO-1::a").each(List.of(0xFFFF_FFF8L, 0x8000_0000L), (b, offset) -> {
            Link link = b.connect();
            Delivery send = link.prepare(Kind.SEND, 16);
            link.peer().send(send.segment().withOffset(offset));
            link.expectRefused("1/2/0x04", "1/2/0x05");
            send.memory().expectUnchanged();
        });
    }

    private void sequenceNumbers() {
        Script aliases = row("EDGE.MSN-1::a");
        for (int msn : List.of(0, -1, 0x8000_0001, 0x0001_0001)) {
            aliases.kinds("MSN 0x%x".formatted(msn), (b, kind) -> {
                Link link = b.connect();
                link.peer().send(link.prepare(kind, 16).segment().withMsn(msn));
                link.expectRefused("1/2/0x03");
            });
        }
        row("EDGE.MSN-2::a")
                .as("sender")
                .test(EdgeRules::sendMany)
                .as("receiver")
                .test(EdgeRules::receiveMany);
    }

    private static void wrap(Bench bench, Kind kind, boolean zeroBased) throws IOException {
        if (zeroBased) {
            bench.require(Capability.ZERO_BASED_REGIONS);
        }
        Link link = bench.connect();
        Memory memory = link.app().target(64);
        int stag = memory.stag();
        if (zeroBased) {
            MemoryOptions options = memory.region().options().withZeroBased(true);
            stag = link.app()
                    .endpoint()
                    .zone()
                    .register(memory.region().segment(), options)
                    .remoteBuffer()
                    .key();
        }
        if (kind == Kind.WRITE) {
            link.peer().send(link.peer().write(stag, -8, bench.data(16)));
            link.expectRefused("1/1/0x03", "1/1/0x01");
        } else {
            link.peer().send(link.peer().readRequest(stag, -8, 16));
            link.expectRefused("0/1/0x04", "0/1/0x01");
        }
        memory.expectUnchanged();
    }

    private static void sendMany(Bench bench) throws IOException {
        Link link = bench.connect();
        for (int sent = 0; sent < MANY; sent += BATCH) {
            for (int i = 1; i <= BATCH; i++) {
                PostFlags flags = i < BATCH ? PostFlags.UNSIGNALLED.with(PostFlags.MORE) : PostFlags.NONE;
                link.app().endpoint().postSend(LocalBuffer.EMPTY, sent + i, flags);
            }
            for (int i = 1; i <= BATCH; i++) {
                Expect.word(
                        "MSN",
                        sent + i,
                        link.peer().nextFpdu("a Send").segment().msn());
            }
            bench.take(link.app().requests(), "a Send's completion").orThrow();
        }
    }

    private static void receiveMany(Bench bench) throws IOException {
        Link link = bench.connect();
        for (int sent = 0; sent < MANY; sent += BATCH) {
            var sends = new ArrayList<Segment>();
            for (int i = 1; i <= BATCH; i++) {
                link.app().endpoint().postReceive(LocalBuffer.EMPTY, sent + i);
                sends.add(link.peer().untagged(Kind.SEND, new byte[0]));
            }
            link.peer().send(sends);
            for (int i = 1; i <= BATCH; i++) {
                Completion completion = bench.take(link.app().receives(), "a receive completion");
                Expect.number(
                        "which receive completes",
                        sent + i,
                        completion.orThrow().cookie());
            }
        }
    }

    /** The responses are more than the sockets hold, so the requests do pile up while the tester does not read. */
    private static void exceedInboundDepth(Bench bench) throws IOException {
        Link link = bench.setup()
                .preferably(o -> o.withSendBufferSize(65_536))
                .depths(2, 1)
                .connect();
        int count = 64;
        Memory source = link.app().source(LONG);
        ReadWriteRules.requestTogether(link, source, Collections.nCopies(count, LONG));
        LockSupport.parkNanos(bench.quiet().toNanos());
        for (int served = 0; served < count; ) {
            Segment segment =
                    link.peer().nextFpdu("a Read Response or a Terminate").segment();
            if (segment.is(Kind.TERMINATE)) {
                Peer.expectCause(segment, "1/2/0x02", "1/2/0x03");
                link.expectBroken();
                return;
            }
            byte[] payload = segment.payload();
            Expect.word("the sink STag", Peer.STAG + served, segment.stag());
            Expect.octets("the data", source.expected((int) segment.offset(), payload.length), payload);
            served += segment.isLast() ? 1 : 0;
        }
        link.expectUsable();
    }
}
