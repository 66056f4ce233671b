package org.itapi.conformance.api;

import static org.itapi.LocalBuffer.EMPTY;
import static org.itapi.Operation.RECEIVE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.itapi.AsyncEvent;
import org.itapi.Capability;
import org.itapi.Completion;
import org.itapi.CompletionDispatcher;
import org.itapi.ConnectionEvent.Kind;
import org.itapi.Counter;
import org.itapi.Endpoint;
import org.itapi.EndpointOptions;
import org.itapi.EndpointState;
import org.itapi.EventDispatcher;
import org.itapi.Handle;
import org.itapi.ItException;
import org.itapi.LocalBuffer;
import org.itapi.LocalMemoryRegion;
import org.itapi.SharedReceiveQueue;
import org.itapi.Status;
import org.itapi.conformance.Rule;
import org.itapi.conformance.harness.Bytes;
import org.itapi.conformance.harness.Pair;
import org.itapi.conformance.harness.Side;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Shared receive queues and their watermarks. */
@SuppressWarnings("NullAway.Init") // Each rule starts with share().
final class SharedQueueRules extends ApiRules {
    private SharedReceiveQueue queue;
    private LocalMemoryRegion inbox;
    private EventDispatcher<AsyncEvent> alarms;

    @Test
    @Rule(
            id = "SRQ-1",
            source = "SharedReceiveQueue",
            text =
                    "Endpoints draw on one queue; each completion names its endpoint and comes on that endpoint's dispatcher, in order.",
            needs = Capability.SHARED_RECEIVE_QUEUES)
    void endpointsShare() {
        share(16, 16);
        Pair other = another();
        assertSame(b.zone(), queue.zone());
        assertEquals(Optional.of(queue), b.endpoint().options().sharedReceiveQueue());
        List<Pair> both = List.of(pair, other);
        LocalMemoryRegion source = a.filled(128, 1);
        for (int i = 0; i < 16; i++) {
            both.get(i % 2).active().endpoint().postSend(source.slice(8L * i, 8), i);
        }
        var cookies = new HashSet<Long>();
        for (int i = 0; i < 16; i++) {
            Side side = both.get(i % 2).passive();
            Completion receive = side.next().orThrow();
            assertSame(side.endpoint(), receive.endpoint());
            assertTrue(cookies.add(receive.cookie()), "A receive completed twice");
            Bytes.assertSame(
                    source.segment().asSlice(8L * i, 8),
                    inbox.segment().asSlice(8 * receive.cookie(), 8),
                    "Message " + i);
        }
        assertEquals(0, queue.available());
    }

    @Test
    @Rule(
            id = "SRQ-2",
            source = "SharedReceiveQueue",
            text =
                    "A full queue refuses a post until a completion is consumed, and its endpoints take no receives of their own.",
            needs = Capability.SHARED_RECEIVE_QUEUES)
    void fullQueue() {
        share(2, 2);
        assertEquals(2, queue.depth());
        refused(Status.QUEUE_FULL, () -> queue.postReceive(EMPTY, 9), 2);
        assertThrows(ItException.class, () -> b.endpoint().postReceive(EMPTY, 9));
        a.endpoint().postSend(EMPTY, 1);
        assertTrue(b.completions().await(arrival()), "The receive completes");
        assertEquals(1, queue.available());
        assertFalse(queue.tryPostReceive(inbox, 0, 8, 9), "A post while the completion is unconsumed");
        b.next().orThrow();
        assertTrue(queue.tryPostReceive(inbox, 0, 8, 9), "A post after the completion was consumed");
    }

    @ParameterizedTest(name = "{0}")
    @ValueSource(strings = {"close", "disconnect"})
    @Rule(
            id = "SRQ-3",
            source = COMPLETION,
            text = "Receives that an ended endpoint did not take stay posted for the others.",
            needs = Capability.SHARED_RECEIVE_QUEUES)
    void unusedReceivesStay(String how) {
        share(4, 4);
        Pair other = another();
        if (how.equals("close")) {
            b.endpoint().close();
        } else {
            a.endpoint().disconnect();
            b.terminal();
        }
        b.staysQuiet(b.completions());
        assertEquals(4, queue.available());
        for (int i = 0; i < 4; i++) {
            other.active().endpoint().postSend(EMPTY, i);
            other.passive().next().orThrow();
        }
    }

    @Test
    @Rule(
            id = "SRQ-4",
            source = COMPLETION,
            text =
                    "When an endpoint ends in the middle of a message, each receive has either completed or is still posted.",
            needs = Capability.SHARED_RECEIVE_QUEUES)
    void everyBufferIsAccountedFor() {
        share(4, 0);
        Pair other = another();
        LocalBuffer sink = b.memory(4 * LARGE).buffer();
        LocalBuffer source = a.memory(4 * LARGE).buffer();
        for (int i = 0; i < 4; i++) {
            queue.postReceive(sink, i);
        }
        for (int i = 0; i < 3; i++) {
            a.endpoint().postSend(source, i);
        }
        var cookies = new ArrayList<>(List.of(b.next().cookie()));
        b.endpoint().close();
        b.completions().drain(receive -> cookies.add(receive.cookie()), 8);
        assertEquals(4, cookies.size() + queue.available(), "Receives that completed or are posted");
        while (cookies.size() < 4) {
            other.active().endpoint().postSend(EMPTY, 0);
            cookies.add(other.passive().next().orThrow().cookie());
        }
        assertEquals(Set.of(0L, 1L, 2L, 3L), Set.copyOf(cookies));
    }

    @Test
    @Rule(
            id = "SRQ-5",
            source = NO_LOST_EVENTS,
            text = "A shared queue reserves its depth once on each dispatcher, and one without that room is refused.",
            needs = Capability.SHARED_RECEIVE_QUEUES)
    void roomIsReservedOnce() {
        share(8, 0);
        EndpointOptions shared = DEFAULTS.withSharedReceiveQueue(queue);
        CompletionDispatcher tooSmall = b.adapter().createCompletionDispatcher(7);
        refused(Status.QUEUE_FULL, () -> b.zone().createEndpoint(tooSmall, b.connections(), shared), 8, 7);
        CompletionDispatcher exact = b.adapter().createCompletionDispatcher(9);
        for (int i = 0; i < 3; i++) {
            b.zone().createEndpoint(exact, b.connections(), shared);
        }
        Endpoint plain = b.zone().createEndpoint(exact, b.connections());
        plain.postReceive(EMPTY, 1);
        refused(Status.QUEUE_FULL, () -> plain.postReceive(EMPTY, 2));
        refused(Status.WRONG_ZONE, () -> b.otherZone().use(shared));
    }

    @Test
    @Rule(
            id = "SRQ-6",
            source = "SharedReceiveQueue.resize",
            text = "A queue grows with its receives kept, and does not shrink below them.",
            needs = {Capability.SHARED_RECEIVE_QUEUES, Capability.SHARED_QUEUE_RESIZE})
    void resize() {
        share(2, 2);
        assertThrows(ItException.class, () -> queue.resize(1));
        assertEquals(2, queue.depth());
        queue.resize(40);
        assertEquals(40, queue.depth());
        post(2, 40);
        refused(Status.QUEUE_FULL, () -> queue.postReceive(EMPTY, 40));
        for (int i = 0; i < 40; i++) {
            a.endpoint().postSend(EMPTY, i);
            b.succeeded(RECEIVE, i);
        }
        queue.resize(1);
        post(0, 1);
        refused(Status.QUEUE_FULL, () -> queue.postReceive(EMPTY, 1));
    }

    @Test
    @Rule(
            id = "SRQ-7",
            source = "SharedReceiveQueue.setLowWatermark",
            text =
                    "One event comes when a message leaves fewer receives than the low watermark, and another only once it is set again.",
            needs = Capability.SHARED_RECEIVE_QUEUES)
    void lowWatermark() {
        share(8, 8);
        queue.setLowWatermark(6);
        deliver(2);
        b.staysQuiet(alarms);
        deliver(1);
        assertAlarm(AsyncEvent.Kind.LOW_WATERMARK, queue);
        deliver(1);
        b.staysQuiet(alarms);
        queue.setLowWatermark(4);
        deliver(1);
        assertAlarm(AsyncEvent.Kind.LOW_WATERMARK, queue);
    }

    @Test
    @Rule(
            id = "SRQ-8",
            source = "Endpoint.setHighWatermarks",
            text = "An endpoint that passes its soft high watermark raises one event, and goes on.",
            needs = Capability.SHARED_RECEIVE_QUEUES)
    void softHighWatermark() {
        share(8, 8);
        b.endpoint().setHighWatermarks(2, 0);
        send(2);
        b.staysQuiet(alarms);
        send(2);
        assertAlarm(AsyncEvent.Kind.HIGH_WATERMARK, b.endpoint());
        b.staysQuiet(alarms);
        assertEquals(EndpointState.CONNECTED, b.endpoint().state());
    }

    @Test
    @Rule(
            id = "SRQ-9",
            source = "Endpoint.setHighWatermarks",
            text = "An endpoint that passes its hard high watermark breaks, and leaves the queue to the others.",
            needs = Capability.SHARED_RECEIVE_QUEUES)
    void hardHighWatermark() {
        share(8, 8);
        Pair other = another();
        b.endpoint().setHighWatermarks(0, 2);
        deliver(3);
        send(2);
        assertEquals(EndpointState.CONNECTED, b.endpoint().state());
        a.endpoint().postSend(EMPTY, 0);
        assertEquals(Status.HIGH_WATERMARK, b.event(Kind.BROKEN).status());
        a.terminal();
        other.active().endpoint().postSend(EMPTY, 0);
        other.passive().next().orThrow();
    }

    @Test
    @Rule(
            id = "SRQ-10",
            source = NO_RECEIVE,
            text = "A Send waits for an empty shared queue to be refilled.",
            needs = {Capability.SHARED_RECEIVE_QUEUES, Capability.RECEIVER_WAIT})
    void sendWaitsForRefill() {
        share(2, 0);
        Pair other = another();
        a.endpoint().postSend(EMPTY, 1);
        other.active().endpoint().postSend(EMPTY, 2);
        eventually(() -> b.adapter().statistics().count(Counter.RECEIVER_WAITS) == 2, "both Sends wait");
        post(0, 2);
        b.next().orThrow();
        other.passive().next().orThrow();
    }

    @Test
    @Rule(
            id = "SRQ-11",
            source = "ProtectionZone.createSharedReceiveQueue",
            text =
                    "A shared receive scatters into as many slices as its queue was made for; closing the queue closes its endpoints.",
            needs = Capability.SHARED_RECEIVE_QUEUES)
    void scatterAndClose() {
        open();
        queue = b.zone().createSharedReceiveQueue(4, 2);
        b.use(DEFAULTS.withSharedReceiveQueue(queue));
        pair.connect();
        LocalMemoryRegion source = a.filled(16, 1);
        LocalMemoryRegion sink = b.memory(32);
        LocalBuffer two = LocalBuffer.gather(sink.slice(24, 8), sink.slice(0, 8));
        refused(Status.LIMIT_EXCEEDED, () -> queue.postReceive(LocalBuffer.gather(two, sink.slice(8, 8)), 1), 3, 2);
        queue.postReceive(two, 2);
        a.endpoint().postSend(source.buffer(), 3);
        b.succeeded(RECEIVE, 2);
        Bytes.assertSame(source.segment().asSlice(8), sink.segment().asSlice(0, 8), "The second slice");
        queue.close();
        assertFalse(b.endpoint().isOpen(), "The endpoint is open");
        refused(Status.CLOSED, () -> queue.postReceive(EMPTY, 4));
        a.terminal();
    }

    private void share(int depth, int posted) {
        open();
        queue = b.zone().createSharedReceiveQueue(depth);
        alarms = b.adapter().createAsyncDispatcher(8);
        inbox = b.memory(512);
        post(0, posted);
        b.use(sharing());
        pair.connect();
    }

    private Pair another() {
        Pair other = pair.sibling();
        other.passive().use(sharing());
        return other.connect();
    }

    private EndpointOptions sharing() {
        return DEFAULTS.withSharedReceiveQueue(queue).withReceiverTimeout(arrival());
    }

    private void post(int from, int to) {
        for (int i = from; i < to; i++) {
            queue.postReceive(inbox.slice(8L * i, 8), i);
        }
    }

    /** Sends messages, and consumes each. */
    private void deliver(int count) {
        for (int i = 0; i < count; i++) {
            a.endpoint().postSend(EMPTY, i);
            b.next().orThrow();
        }
    }

    /** Sends messages, and leaves their completions queued. */
    private void send(int count) {
        int expected = b.completions().pending() + count;
        for (int i = 0; i < count; i++) {
            a.endpoint().postSend(EMPTY, i);
        }
        eventually(() -> b.completions().pending() == expected, "the messages have arrived");
    }

    private void assertAlarm(AsyncEvent.Kind kind, Handle handle) {
        AsyncEvent event = b.take(alarms, "the event " + kind);
        assertEquals(kind, event.kind());
        assertSame(handle, event.handle());
    }
}
