package org.itapi.conformance.api;

import static org.itapi.LocalBuffer.EMPTY;
import static org.itapi.Operation.RECEIVE;
import static org.itapi.Operation.SEND;
import static org.itapi.PostFlags.NONE;
import static org.itapi.PostFlags.UNSIGNALLED;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.lang.foreign.MemorySegment;
import org.itapi.Capability;
import org.itapi.Endpoint;
import org.itapi.LocalBuffer;
import org.itapi.LocalMemoryRegion;
import org.itapi.SharedReceiveQueue;
import org.itapi.Status;
import org.itapi.conformance.Rule;
import org.itapi.conformance.harness.Bytes;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Receives that are posted in runs, or into a gather list without allocating. */
final class BulkRules extends ApiRules {
    /** An endpoint's or a shared queue's {@code tryPostReceives}. */
    private interface Receives {
        boolean tryPost(LocalMemoryRegion region, long offset, long length, long stride, int count, long firstCookie);
    }

    @ParameterizedTest(name = "{0}")
    @ValueSource(strings = {"endpoint", "shared queue"})
    @Rule(
            id = "BULK-1",
            source = "Endpoint.tryPostReceives",
            text = "A run of receives is filled in order, a stride apart and with successive cookies.")
    void run(String where) {
        Receives receives = receives(where, 8);
        LocalMemoryRegion source = a.filled(50, 1);
        LocalMemoryRegion sink = b.memory(3 + 4 * 16 + 10);
        assertTrue(receives.tryPost(sink, 3, 10, 16, 5, 100), "A run that ends with its region");
        pair.connect();
        // Later rounds wrap around the queue's end.
        for (int round = 0; round < 4; round++) {
            MemorySegment expected = fixture().segment(sink.length());
            for (long i = 0; i < 5; i++) {
                a.endpoint().postSend(source.slice(10 * i, 10), i);
                MemorySegment.copy(source.segment(), 10 * i, expected, 3 + 16 * i, 10);
            }
            for (int i = 0; i < 5; i++) {
                a.succeeded(SEND, i);
                assertEquals(10, b.succeeded(RECEIVE, 100 + i).length());
            }
            Bytes.assertSame(expected, sink.segment(), "The receives and the gaps between them");
            sink.segment().fill((byte) 0);
            assertTrue(receives.tryPost(sink, 3, 10, 16, 5, 100), "The next run");
        }
    }

    @ParameterizedTest(name = "{0}")
    @ValueSource(strings = {"endpoint", "shared queue"})
    @Rule(id = "BULK-2", source = COMPLETION, text = "A run of receives that its queue has no room for posts none.")
    void noRoomInTheQueue(String where) {
        Receives receives = receives(where, 4);
        pair.connect();
        LocalMemoryRegion sink = b.memory(8);
        assertTrue(receives.tryPost(sink, 0, 8, 0, 2, 0), "Two receives, with four places");
        assertFalse(receives.tryPost(sink, 0, 8, 0, 3, 100), "Three receives, with two places");
        assertTrue(receives.tryPost(sink, 0, 8, 0, 2, 2), "Two receives, with two places");
        for (int i = 0; i < 4; i++) {
            a.endpoint().postSend(EMPTY, i);
            b.succeeded(RECEIVE, i);
        }
    }

    @Test
    @Rule(
            id = "BULK-3",
            source = NO_LOST_EVENTS,
            text = "A run of receives reserves a place in the dispatcher for each, or posts none.")
    void noRoomInTheDispatcher() {
        open();
        Endpoint endpoint = b.use(b.adapter().createCompletionDispatcher(4), DEFAULTS);
        LocalMemoryRegion sink = b.memory(8);
        refused(Status.LIMIT_EXCEEDED, () -> endpoint.tryPostReceives(sink, 0, 8, 0, 5, 100), 5, 4);
        assertTrue(endpoint.tryPostReceives(sink, 0, 8, 0, 2, 0), "Two receives, with four places");
        assertFalse(endpoint.tryPostReceives(sink, 0, 8, 0, 3, 100), "Three receives, with two places");
        assertTrue(endpoint.tryPostReceives(sink, 0, 8, 0, 2, 2), "Two receives, with two places");
        assertFalse(endpoint.tryPostReceive(sink.buffer(), 100, NONE), "One receive, with no place");
        endpoint.close();
        for (int i = 0; i < 4; i++) {
            b.completed(RECEIVE, i, Status.FLUSHED);
        }
        assertEquals(0, b.completions().pending(), "Further completions");
    }

    @ParameterizedTest(name = "{0}")
    @ValueSource(strings = {"endpoint", "shared queue"})
    @Rule(
            id = "BULK-4",
            source = "Endpoint.tryPostReceives",
            text = "A run with a bad count, stride, range or region is refused, and posts nothing.")
    void badArguments(String where) {
        Receives receives = receives(where, 4);
        pair.connect();
        LocalMemoryRegion sink = b.memory(64);
        LocalMemoryRegion foreign = b.otherZone().memory(64);
        LocalMemoryRegion readOnly = b.zone().register(fixture().segment(64).asReadOnly());
        LocalMemoryRegion closed = b.memory(64);
        closed.close();
        refused(Status.INVALID_ARGUMENT, () -> receives.tryPost(sink, 0, 8, 8, 0, 100), 0);
        refused(Status.INVALID_ARGUMENT, () -> receives.tryPost(sink, 0, 8, 8, -1, 100), -1);
        refused(Status.INVALID_ARGUMENT, () -> receives.tryPost(sink, 32, 8, -8, 2, 100), -8);
        refused(Status.OUT_OF_RANGE, () -> receives.tryPost(sink, 1, 16, 16, 4, 100), 64);
        refused(Status.OUT_OF_RANGE, () -> receives.tryPost(sink, -1, 8, 8, 2, 100));
        refused(Status.OUT_OF_RANGE, () -> receives.tryPost(sink, 0, -1, 8, 2, 100));
        refused(Status.OUT_OF_RANGE, () -> receives.tryPost(sink, 8, 8, Long.MAX_VALUE, 3, 100));
        refused(Status.LIMIT_EXCEEDED, () -> receives.tryPost(sink, 0, 8, 8, 5, 100), 5, 4);
        refused(Status.LIMIT_EXCEEDED, () -> receives.tryPost(sink, 0, 8, 0, Integer.MAX_VALUE, 100));
        refused(Status.UNSUITABLE_MEMORY, () -> receives.tryPost(readOnly, 0, 8, 8, 2, 100));
        refused(Status.WRONG_ZONE, () -> receives.tryPost(foreign, 0, 8, 8, 2, 100));
        refused(Status.CLOSED, () -> receives.tryPost(closed, 0, 8, 8, 2, 100));
        if (!where.equals("endpoint")) {
            refused(Status.INVALID_STATE, () -> b.endpoint().tryPostReceives(sink, 0, 8, 8, 2, 100));
            refused(Status.INVALID_STATE, () -> b.endpoint().tryPostReceive(sink.buffer(), 100, NONE));
        }
        assertTrue(receives.tryPost(sink, 0, 16, 16, 4, 0), "A run that fills the queue");
        a.endpoint().postSend(EMPTY, 1);
        b.succeeded(RECEIVE, 0);
    }

    @Test
    @Rule(
            id = "BULK-5",
            source = "Endpoint.tryPostReceive",
            text = "A receive into a gather list scatters its message, and is turned down when the queue is full.")
    void gatherList() {
        connect(DEFAULTS, DEFAULTS.withReceiveDepth(1).withGather(2));
        LocalMemoryRegion source = a.filled(20, 1);
        LocalMemoryRegion sink = b.memory(20);
        LocalBuffer swapped = LocalBuffer.gather(sink.slice(12, 8), sink.slice(0, 12));
        LocalBuffer three = LocalBuffer.gather(sink.slice(8, 1), sink.slice(4, 1), sink.slice(0, 1));
        refused(Status.LIMIT_EXCEEDED, () -> b.endpoint().tryPostReceive(three, 100, NONE), 3, 2);
        refused(Status.INVALID_ARGUMENT, () -> b.endpoint().tryPostReceive(swapped, 100, UNSIGNALLED), UNSIGNALLED);
        assertTrue(b.endpoint().tryPostReceive(swapped, 1, NONE), "A receive, with one place");
        assertFalse(b.endpoint().tryPostReceive(swapped, 100, NONE), "A receive, with no place");
        a.endpoint().postSend(source.buffer(), 2);
        assertEquals(20, b.succeeded(RECEIVE, 1).length());
        Bytes.assertSame(source.segment().asSlice(0, 8), sink.segment().asSlice(12), "The first slice");
        Bytes.assertSame(source.segment().asSlice(8), sink.segment().asSlice(0, 12), "The second slice");
    }

    /** Opens the sides, and gives {@code b} an endpoint whose receives come from a queue of this depth. */
    private Receives receives(String where, int depth) {
        open();
        if (where.equals("endpoint")) {
            return b.use(DEFAULTS.withReceiveDepth(depth))::tryPostReceives;
        }
        fixture().require(Capability.SHARED_RECEIVE_QUEUES);
        SharedReceiveQueue queue = b.zone().createSharedReceiveQueue(depth);
        b.use(DEFAULTS.withSharedReceiveQueue(queue));
        return queue::tryPostReceives;
    }
}
