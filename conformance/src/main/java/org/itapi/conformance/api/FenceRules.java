package org.itapi.conformance.api;

import static org.itapi.Access.REMOTE_ATOMIC;
import static org.itapi.Access.REMOTE_READ;
import static org.itapi.Access.REMOTE_WRITE;
import static org.itapi.Operation.LINK;
import static org.itapi.Operation.READ;
import static org.itapi.Operation.RECEIVE;
import static org.itapi.Operation.SEND;
import static org.itapi.Operation.UNLINK;
import static org.itapi.Operation.WRITE;

import java.lang.foreign.MemorySegment;
import org.itapi.Capability;
import org.itapi.LocalMemoryRegion;
import org.itapi.PostFlags;
import org.itapi.RemoteMemoryRegion;
import org.itapi.conformance.Rule;
import org.itapi.conformance.harness.Bytes;
import org.junit.jupiter.api.Test;

/** The read fence and the unlink fence. */
final class FenceRules extends ApiRules {
    private static final int SIZE = 4 * LARGE;

    @Test
    @Rule(id = "FENCE-1", source = FENCES, text = "A Send with the read fence carries what an earlier Read fetched.")
    void fencedSendCarriesTheRead() {
        connect();
        LocalMemoryRegion source = b.filled(SIZE, 1, REMOTE_READ);
        LocalMemoryRegion middle = a.sink(SIZE);
        LocalMemoryRegion sink = b.memory(64);
        b.endpoint().postReceive(sink.buffer(), 1);
        a.endpoint().postRead(middle.buffer(), source.remoteBuffer(), 2);
        a.endpoint().postSend(middle.slice(SIZE - 64, 64), 3, PostFlags.READ_FENCE);
        b.succeeded(RECEIVE, 1);
        Bytes.assertSame(source.segment().asSlice(SIZE - 64), sink.segment(), "The fenced Send");
    }

    @Test
    @Rule(
            id = "FENCE-2",
            source = FENCES,
            text = "A Write with the read fence does not change what an earlier Read returns.")
    void fencedWriteFollowsTheRead() {
        connect();
        LocalMemoryRegion remote = b.filled(SIZE, 1, REMOTE_READ, REMOTE_WRITE);
        LocalMemoryRegion sink = a.sink(SIZE);
        LocalMemoryRegion zeros = a.memory(64);
        a.endpoint().postRead(sink.buffer(), remote.remoteBuffer(), 1);
        a.endpoint().postWrite(zeros.buffer(), remote.remoteBuffer().slice(SIZE - 64, 64), 2, PostFlags.READ_FENCE);
        a.succeeded(READ, 1);
        a.succeeded(WRITE, 2);
        pair.sync();
        Bytes.assertSame(Bytes.pattern(SIZE, 1), Bytes.of(sink.segment()), "The Read");
        Bytes.assertZero(remote.segment().asSlice(SIZE - 64), "The Write");
    }

    @Test
    @Rule(
            id = "FENCE-3",
            source = FENCES,
            text = "A Write with the read fence carries the result of an earlier atomic.",
            needs = Capability.ATOMICS)
    void fenceWaitsForAtomics() {
        connect();
        LocalMemoryRegion remote = b.filled(SIZE, 1, REMOTE_ATOMIC, REMOTE_WRITE);
        LocalMemoryRegion result = a.sink(8);
        a.endpoint()
                .postWrite(
                        a.memory(SIZE - 16).buffer(),
                        remote.remoteBuffer().slice(16, SIZE - 16),
                        0,
                        PostFlags.UNSIGNALLED);
        a.endpoint().postFetchAdd(result.buffer(), remote.remoteBuffer(), 0, 1, PostFlags.UNSIGNALLED);
        a.endpoint().postWrite(result.buffer(), remote.remoteBuffer().slice(8, 8), 2, PostFlags.READ_FENCE);
        a.succeeded(WRITE, 2);
        pair.sync();
        Bytes.assertSame(remote.segment().asSlice(0, 8), remote.segment().asSlice(8, 8), "The fenced Write");
    }

    @Test
    @Rule(
            id = "FENCE-4",
            source = FENCES,
            text = "A fenced unlink waits for the work before it, and the work after it waits too.")
    void unlinkFenceHoldsBothWays() {
        connect();
        RemoteMemoryRegion window = window(a);
        LocalMemoryRegion source = b.filled(SIZE, 1, REMOTE_READ);
        LocalMemoryRegion middle = a.sink(SIZE);
        LocalMemoryRegion sink = b.memory(64);
        link(a, window, middle.buffer(), REMOTE_WRITE);
        b.endpoint().postReceive(sink.buffer(), 1);
        a.endpoint().postRead(window, 0, source.remoteBuffer(), 2);
        a.endpoint().postUnlink(window, 3, PostFlags.UNLINK_FENCE);
        a.endpoint().postSend(middle.slice(SIZE - 64, 64), 4);
        a.succeeded(READ, 2);
        a.succeeded(UNLINK, 3);
        a.succeeded(SEND, 4);
        b.succeeded(RECEIVE, 1);
        Bytes.assertSame(source.segment().asSlice(SIZE - 64), sink.segment(), "The Send behind the unlink");
    }

    @Test
    @Rule(
            id = "FENCE-5",
            source = FENCES,
            text = "A fenced unlink of a region lets an earlier Write from that region finish.",
            needs = Capability.LINKABLE_REGIONS)
    void unlinkFenceProtectsTheSource() {
        connect();
        MemorySegment memory = fixture().segment(SIZE).copyFrom(MemorySegment.ofArray(Bytes.pattern(SIZE, 1)));
        LocalMemoryRegion region = a.zone().createUnlinkedRegion();
        LocalMemoryRegion target = b.memory(SIZE, REMOTE_WRITE);
        a.endpoint().postLink(region, memory, 1);
        a.endpoint().postWrite(region.buffer(), target.remoteBuffer(), 2);
        a.endpoint().postUnlink(region, 3, PostFlags.UNLINK_FENCE);
        a.succeeded(LINK, 1);
        a.succeeded(WRITE, 2);
        a.succeeded(UNLINK, 3);
        memory.fill((byte) 0);
        pair.sync();
        Bytes.assertSame(Bytes.pattern(SIZE, 1), Bytes.of(target.segment()), "The Write");
    }
}
