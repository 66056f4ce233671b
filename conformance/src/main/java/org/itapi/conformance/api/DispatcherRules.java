package org.itapi.conformance.api;

import static org.itapi.Access.REMOTE_WRITE;
import static org.itapi.LocalBuffer.EMPTY;
import static org.itapi.Operation.RECEIVE;
import static org.itapi.Operation.SEND;
import static org.itapi.Operation.WRITE;
import static org.itapi.PostFlags.NONE;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assertions.fail;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import java.util.stream.LongStream;
import org.itapi.AggregateDispatcher;
import org.itapi.AsyncEvent;
import org.itapi.Completion;
import org.itapi.CompletionDispatcher;
import org.itapi.CompletionView;
import org.itapi.ConnectionEvent;
import org.itapi.ConnectionEvent.Kind;
import org.itapi.ConnectionRequest;
import org.itapi.Counter;
import org.itapi.Event;
import org.itapi.EventDispatcher;
import org.itapi.ItException;
import org.itapi.LocalMemoryRegion;
import org.itapi.PortEvent;
import org.itapi.PostFlags;
import org.itapi.RemoteBuffer;
import org.itapi.SoftwareDispatcher;
import org.itapi.SoftwareEvent;
import org.itapi.Status;
import org.itapi.conformance.Rule;
import org.itapi.conformance.harness.Bytes;
import org.itapi.conformance.harness.Pair;
import org.itapi.conformance.harness.Side;
import org.junit.jupiter.api.Test;

/** Taking, polling and draining events. */
final class DispatcherRules extends ApiRules {
    @Test
    @Rule(
            id = "EVD-1",
            source = "EventDispatcher",
            text =
                    "On an empty dispatcher, take throws at its deadline, await returns false, and the other calls return at once.")
    void empty() {
        open();
        CompletionDispatcher completions = a.completions();
        long start = System.nanoTime();
        refused(Status.TIMED_OUT, () -> completions.take(Duration.ofMillis(30)));
        assertTrue(System.nanoTime() - start >= 30_000_000, "take returned before its deadline");
        refused(Status.TIMED_OUT, () -> a.connections().take(Duration.ZERO));
        assertFalse(completions.await(Duration.ofMillis(1)));
        assertEquals(Optional.empty(), completions.tryTake());
        assertEquals(0, completions.drain(event -> fail("There is no event"), 8));
        assertEquals(0, completions.poll(view -> fail("There is no event"), 8));
    }

    @Test
    @Rule(
            id = "EVD-2",
            source = "CompletionDispatcher.poll",
            text = "Polling alone moves the work on, keeps to its limit, and lends views that can be copied.")
    void poll() {
        connect();
        LocalMemoryRegion source = a.filled(8, 1);
        LocalMemoryRegion sink = b.memory(64);
        for (int i = 0; i < 5; i++) {
            assertTrue(b.endpoint().tryPostReceive(sink, 8L * i, 8, i, NONE));
            assertTrue(a.endpoint().tryPostSend(source, 1, i + 1, i, NONE));
        }
        var copies = new ArrayList<Completion>();
        eventually(
                () -> {
                    int before = copies.size();
                    int count = b.completions().poll(view -> copies.add(view.copy()), 2);
                    assertTrue(count <= 2 && count == copies.size() - before, "poll returned " + count);
                    return copies.size() == 5;
                },
                "five completions are polled");
        for (int i = 0; i < 5; i++) {
            assertEquals("RECEIVE " + i + " SUCCESS", Side.describe(copies.get(i)));
            assertEquals(i + 1, copies.get(i).length());
            assertSame(b.endpoint(), copies.get(i).endpoint());
            Bytes.assertSame(source.segment().asSlice(1, i + 1), sink.segment().asSlice(8L * i, i + 1), "Message " + i);
        }
    }

    @Test
    @Rule(
            id = "EVD-3",
            source = "CompletionDispatcher.poll",
            text = "A handler may post into the room of its own completion, and may close the endpoint.")
    void handlerPostsAndCloses() {
        open();
        b.use(b.adapter().createCompletionDispatcher(1), DEFAULTS);
        pair.connect();
        var seen = new ArrayList<String>();
        Consumer<CompletionView> handler = view -> {
            seen.add(view.cookie() + " " + view.status());
            if (view.cookie() == 1) {
                view.endpoint().postReceive(EMPTY, 2);
                view.endpoint().close();
            }
        };
        b.endpoint().postReceive(EMPTY, 1);
        a.endpoint().postSend(EMPTY, 0);
        eventually(
                () -> b.completions().poll(handler, 8) > 0 && seen.size() >= 2, "the handler has seen both receives");
        assertEquals(List.of("1 SUCCESS", "2 FLUSHED"), seen);
    }

    @Test
    @Rule(
            id = "EVD-4",
            source = "CompletionDispatcher.poll",
            text = "A handler that throws has consumed its event, and no other.")
    void handlerThrows() {
        connect();
        arrive(3, NONE);
        var thrown = new IllegalStateException("from the handler");
        Consumer<Object> thrower = event -> {
            throw thrown;
        };
        assertSame(
                thrown,
                assertThrows(IllegalStateException.class, () -> b.completions().poll(thrower, 8)));
        assertSame(
                thrown,
                assertThrows(IllegalStateException.class, () -> b.completions().drain(thrower, 8)));
        b.succeeded(RECEIVE, 2);
        pair.sync();
    }

    @Test
    @Rule(
            id = "EVD-5",
            source = "SoftwareDispatcher",
            text = "Software events keep their order, and a full dispatcher refuses one more.")
    void softwareEvents() {
        open();
        SoftwareDispatcher events = a.adapter().createSoftwareDispatcher(3);
        List.of("one", "two", "three").forEach(events::post);
        refused(Status.QUEUE_FULL, () -> events.post("four"), 3);
        assertTrue(events.await(Duration.ZERO));
        assertEquals(3, events.pending());
        var payloads = new ArrayList<Object>();
        assertEquals(2, events.drain(event -> payloads.add(event.payload()), 2));
        payloads.add(events.take(arrival()).payload());
        assertEquals(List.of("one", "two", "three"), payloads);
    }

    @Test
    @Rule(
            id = "EVD-6",
            source = "EventDispatcher",
            text = "Threads that take at the same time get distinct events, and none is left asleep.")
    void concurrentTakers() {
        connect();
        CompletionDispatcher completions = b.completions();
        var takers = new ArrayList<Future<long[]>>();
        for (int i = 0; i < 4; i++) {
            takers.add(blocked(() -> LongStream.range(0, 25)
                    .map(n -> completions.take(arrival()).cookie())
                    .toArray()));
        }
        for (int i = 0; i < 100; i++) {
            b.endpoint().postReceive(EMPTY, i);
            a.endpoint().postSend(EMPTY, i);
        }
        assertArrayEquals(
                LongStream.range(0, 100).toArray(),
                takers.stream()
                        .map(this::join)
                        .flatMapToLong(Arrays::stream)
                        .sorted()
                        .toArray());
    }

    @Test
    @Rule(
            id = "EVD-7",
            source = "EventDispatcher.setThreshold",
            text = "A dispatcher is ready only at its threshold, and then until its events are consumed.")
    void threshold() {
        connect();
        assertEquals(1, b.completions().threshold());
        refused(Status.INVALID_ARGUMENT, () -> b.completions().setThreshold(0), 0);
        b.completions().setThreshold(3);
        assertEquals(3, b.completions().threshold());
        arrive(2, NONE);
        assertFalse(b.completions().await(fixture().quiet()), "Ready below the threshold");
        arrive(1, NONE);
        for (int i = 0; i < 3; i++) {
            b.next().orThrow();
        }
        arrive(1, NONE);
        assertTrue(b.completions().tryTake().isPresent(), "tryTake takes whatever is there");
    }

    @Test
    @Rule(
            id = "EVD-8",
            source = "EventDispatcher.setThreshold",
            text = "A failed completion wakes a waiter, whatever the threshold and the solicited-only setting.")
    void failureWakes() {
        connect();
        b.completions().setThreshold(10);
        b.completions().setSolicitedOnly(true);
        b.endpoint().postReceive(EMPTY, 1, PostFlags.QUIET);
        Future<Completion> waiter = blocked(b::next);
        a.endpoint().disconnect();
        assertEquals(Status.FLUSHED, join(waiter).status());
    }

    @Test
    @Rule(
            id = "EVD-9",
            source = "CompletionDispatcher.setSolicitedOnly",
            text = "A solicited-only dispatcher sleeps through plain messages, and wakes for a solicited one.")
    void solicitedOnly() {
        connect();
        b.completions().setSolicitedOnly(true);
        assertTrue(b.completions().isSolicitedOnly());
        b.endpoint().postReceive(EMPTY, 1);
        b.endpoint().postReceive(EMPTY, 2);
        a.endpoint().postSend(EMPTY, 1);
        a.succeeded(SEND, 1);
        assertFalse(b.completions().await(fixture().quiet()), "Ready after a plain message");
        Future<Boolean> waiter = blocked(() -> b.completions().await(arrival()));
        a.endpoint().postSend(EMPTY, 2, PostFlags.SOLICITED);
        assertTrue(join(waiter), "Ready after a solicited message");
        b.succeeded(RECEIVE, 1);
        b.succeeded(RECEIVE, 2);
    }

    @Test
    @Rule(id = "EVD-10", source = "PostFlags.QUIET", text = "A quiet completion is queued, and wakes nobody.")
    void quiet() {
        connect();
        a.endpoint().postWrite(EMPTY, RemoteBuffer.EMPTY, 1, PostFlags.QUIET);
        eventually(() -> a.completions().pending() == 1, "the Write is complete");
        assertFalse(a.completions().await(fixture().quiet()), "Ready after a quiet completion");
        a.endpoint().postWrite(EMPTY, RemoteBuffer.EMPTY, 2);
        a.succeeded(WRITE, 1);
        a.succeeded(WRITE, 2);
    }

    @Test
    @Rule(id = "EVD-11", source = "AggregateDispatcher", text = "An aggregate wakes for each of its members' streams.")
    void aggregateWakes() {
        open();
        SoftwareDispatcher software = b.adapter().createSoftwareDispatcher(1);
        AggregateDispatcher all = b.adapter().createAggregateDispatcher(b.requests(), b.connections(), b.completions());
        all.add(software);
        Callable<Event> next = () -> all.take(arrival());
        Future<Event> waiter = blocked(next);
        a.endpoint().connect(b.address());
        b.endpoint().postReceive(EMPTY, 1);
        assertInstanceOf(ConnectionRequest.class, join(waiter)).accept(b.endpoint());
        assertEquals("ESTABLISHED", Side.describe(b.take(all, "the connection event")));
        a.event(Kind.ESTABLISHED);
        waiter = blocked(next);
        a.endpoint().postSend(EMPTY, 2);
        assertEquals("RECEIVE 1 SUCCESS", Side.describe(join(waiter)));
        waiter = blocked(next);
        software.post("wake");
        assertEquals("wake", assertInstanceOf(SoftwareEvent.class, join(waiter)).payload());
    }

    @Test
    @Rule(
            id = "EVD-12",
            source = "AggregateDispatcher",
            text =
                    "An aggregate serves its members in turn; one that is removed keeps its events, and one that is closed leaves.")
    void aggregateMembers() {
        open();
        SoftwareDispatcher busy = a.adapter().createSoftwareDispatcher(8);
        SoftwareDispatcher calm = a.adapter().createSoftwareDispatcher(8);
        AggregateDispatcher all = a.adapter().createAggregateDispatcher(busy, calm);
        AggregateDispatcher second = a.adapter().createAggregateDispatcher();
        assertThrows(ItException.class, () -> second.add(busy));
        assertThrows(ItException.class, () -> second.add(all));
        refused(Status.WRONG_ZONE, () -> second.add(b.completions()));
        List.of(1, 2, 3).forEach(busy::post);
        calm.post(4);
        all.take(arrival());
        all.take(arrival());
        assertEquals(List.of(2, 0), List.of(busy.pending(), calm.pending()), "Events left in each member");
        all.remove(busy);
        assertEquals(Optional.empty(), all.tryTake());
        calm.close();
        assertEquals(List.of(), all.members());
        second.add(busy);
        second.close();
        assertEquals(2, busy.take(arrival()).payload());
    }

    @Test
    @Rule(
            id = "EVD-13",
            source = "AsyncEvent",
            text =
                    "A break raises an error event with the terminal event's cause; a full dispatcher drops and counts it.")
    void asyncErrors() {
        connect();
        EventDispatcher<AsyncEvent> errors = a.adapter().createAsyncDispatcher(1);
        var causes = new ArrayList<Status>();
        for (Pair each : List.of(pair, pair.sibling().connect())) {
            each.active()
                    .endpoint()
                    .postRead(a.sink(8).buffer(), b.memory(8, REMOTE_WRITE).remoteBuffer(), 1);
            ConnectionEvent end = breaks(each.active(), "active", Status.ACCESS_VIOLATION);
            assumeTrue(
                    end.kind() == Kind.BROKEN,
                    "The adapter lacks BREAK_CAUSES, and reported the break as a disconnect.");
            causes.add(end.status());
        }
        eventually(() -> a.adapter().statistics().count(Counter.DROPPED_EVENTS) > 0, "the second event is dropped");
        AsyncEvent error = a.take(errors, "the error");
        assertEquals(AsyncEvent.Kind.ENDPOINT_ERROR, error.kind());
        assertSame(a.endpoint(), error.handle());
        assertEquals(causes.getFirst(), error.failure().orElseThrow().status());
    }

    @Test
    @Rule(
            id = "EVD-14",
            source = "InterfaceAdapter.createPortDispatcher",
            text = "An orderly connection raises no asynchronous error and no port event.")
    void noFalseAlarms() {
        open();
        EventDispatcher<AsyncEvent> errors = b.adapter().createAsyncDispatcher(8);
        EventDispatcher<PortEvent> ports = b.adapter().createPortDispatcher(8);
        pair.connect().sync();
        a.endpoint().disconnect();
        b.event(Kind.DISCONNECTED);
        b.staysQuiet(ports);
        errors.drain(event -> assertEquals(AsyncEvent.Kind.NOTICE, event.kind(), Side.describe(event)), 8);
    }

    /** Has messages arrive at the passive side, and leaves their completions queued. */
    private void arrive(int count, PostFlags flags) {
        int expected = b.completions().pending() + count;
        for (int i = 0; i < count; i++) {
            b.endpoint().postReceive(EMPTY, i);
            a.endpoint().postSend(EMPTY, i, flags);
            a.succeeded(SEND, i);
        }
        eventually(() -> b.completions().pending() == expected, "the messages have arrived");
    }
}
