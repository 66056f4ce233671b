package org.itapi.conformance.api;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.itapi.Access.REMOTE_READ;
import static org.itapi.Access.REMOTE_WRITE;
import static org.itapi.LocalBuffer.EMPTY;
import static org.itapi.Operation.READ;
import static org.itapi.Operation.RECEIVE;
import static org.itapi.Operation.SEND;
import static org.itapi.Operation.WRITE;
import static org.itapi.PostFlags.NONE;
import static org.itapi.PostFlags.UNSIGNALLED;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Future;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.itapi.Capability;
import org.itapi.Completion;
import org.itapi.CompletionDispatcher;
import org.itapi.ConnectOptions;
import org.itapi.ConnectionEvent;
import org.itapi.ConnectionEvent.Kind;
import org.itapi.ConnectionRequest;
import org.itapi.Counter;
import org.itapi.Endpoint;
import org.itapi.EndpointOptions;
import org.itapi.EventDispatcher;
import org.itapi.Failure;
import org.itapi.ItException;
import org.itapi.LocalBuffer;
import org.itapi.LocalMemoryRegion;
import org.itapi.Operation;
import org.itapi.PostFlags;
import org.itapi.RemoteBuffer;
import org.itapi.Status;
import org.itapi.conformance.Rule;
import org.itapi.conformance.harness.Bytes;
import org.itapi.conformance.harness.Pair;
import org.itapi.conformance.harness.Side;
import org.junit.jupiter.api.Test;

/** Each accepted operation completes once, in order, and finds room. */
final class CompletionRules extends ApiRules {
    @Test
    @Rule(
            id = "COMPLETE-1",
            source = COMPLETION,
            text = "Operations of mixed kinds and sizes complete once each, in posting order.")
    void mixedOperationsCompleteInOrder() {
        connect();
        LocalMemoryRegion local = a.sink(200_000);
        RemoteBuffer remote = b.memory(200_000, REMOTE_READ, REMOTE_WRITE).remoteBuffer();
        List<Operation> kinds = List.of(READ, WRITE, SEND, WRITE, READ, SEND);
        for (int i = 0; i < 60; i++) {
            switch (kinds.get(i % kinds.size())) {
                case READ -> a.endpoint().postRead(local.slice(0, i % 4 == 0 ? 100_000 : 1), remote, i);
                case WRITE -> a.endpoint().postWrite(local.slice(100_000, 8), remote.slice(100_000, 8), i);
                default -> {
                    b.endpoint().postReceive(EMPTY, i);
                    a.endpoint().postSend(EMPTY, i);
                }
            }
        }
        for (int i = 0; i < 60; i++) {
            a.succeeded(kinds.get(i % kinds.size()), i);
        }
        a.staysQuiet();
    }

    @Test
    @Rule(
            id = "COMPLETE-2",
            source = "CompletionFields",
            text =
                    "A completion names its endpoint, keeps all 64 bits of its cookie, and claims nothing that did not happen.")
    void completionFields() {
        connect();
        b.endpoint().postReceive(b.memory(64).buffer(), Long.MIN_VALUE + 1);
        a.endpoint().postSend(a.memory(9).buffer(), -1);
        assertSame(a.endpoint(), a.succeeded(SEND, -1).endpoint());
        Completion receive = b.succeeded(RECEIVE, Long.MIN_VALUE + 1);
        assertSame(b.endpoint(), receive.endpoint());
        assertSame(receive, receive.orThrow());
        assertEquals(0, receive.vendorCode());
        assertEquals(0, receive.immediate());
        assertEquals(0, receive.unlinkedKey());
        assertFalse(
                receive.hasImmediate() || receive.hasUnlinkedKey() || receive.isSolicited() || receive.isDatagram(),
                "A flag is set");
        refused(Status.INVALID_STATE, receive::datagramEndpoint);
        refused(Status.INVALID_STATE, receive::source);
    }

    @Test
    @Rule(
            id = "COMPLETE-3",
            source = COMPLETION,
            text = "A successful unsignalled operation takes effect and gives no completion.")
    void unsignalledIsSilent() {
        connect();
        LocalMemoryRegion local = a.sink(64);
        LocalMemoryRegion remote = b.filled(64, 1, REMOTE_READ, REMOTE_WRITE);
        b.endpoint().postReceive(EMPTY, 1);
        a.endpoint().postRead(local.slice(0, 32), remote.remoteBuffer(), 2, PostFlags.UNSIGNALLED);
        a.endpoint().postSend(EMPTY, 3, PostFlags.UNSIGNALLED);
        a.endpoint().postWrite(local.slice(32, 32), remote.remoteBuffer().slice(32, 32), 4);
        a.succeeded(WRITE, 4);
        Bytes.assertSame(remote.segment().asSlice(0, 32), local.segment().asSlice(0, 32), "The unsignalled Read");
        b.succeeded(RECEIVE, 1);
        a.staysQuiet();
    }

    @Test
    @Rule(
            id = "COMPLETE-4",
            source = COMPLETION,
            text = "A run of unsignalled posts, far longer than the queue and the dispatcher, wedges neither.")
    void unsignalledRunNeverWedges() {
        open();
        a.use(a.adapter().createCompletionDispatcher(8), DEFAULTS.withSendDepth(8));
        pair.connect();
        LocalMemoryRegion source = a.filled(200, 1);
        LocalMemoryRegion target = b.memory(200, REMOTE_WRITE);
        for (int i = 0; i < 200; i++) {
            int at = i;
            eventually(
                    () -> a.endpoint()
                            .tryPostWrite(source, at, 1, target.remoteBuffer(), at, at, PostFlags.UNSIGNALLED),
                    "there is room for Write " + i);
        }
        b.endpoint().postReceive(EMPTY, 1);
        eventually(() -> a.endpoint().tryPostSend(source, 0, 0, 2, NONE), "there is room for the Send");
        a.succeeded(SEND, 2);
        b.succeeded(RECEIVE, 1);
        Bytes.assertSame(source.segment(), target.segment(), "The target");
    }

    @Test
    @Rule(
            id = "COMPLETE-5",
            source = COMPLETION,
            text = "An unsignalled operation that fails completes, and those behind it are flushed in order.")
    void failedUnsignalledCompletes() {
        connect();
        LocalMemoryRegion sink = a.sink(8);
        RemoteBuffer unreadable = b.memory(8, REMOTE_WRITE).remoteBuffer();
        a.endpoint().postRead(sink.buffer(), unreadable, 1, PostFlags.UNSIGNALLED);
        a.endpoint().postRead(sink.buffer(), b.memory(8, REMOTE_READ).remoteBuffer(), 2, PostFlags.UNSIGNALLED);
        Completion read = failed(a, READ, 1);
        assertSame(a.endpoint(), read.endpoint());
        refused(read.status(), read::orThrow);
        a.completed(READ, 2, Status.FLUSHED);
    }

    @Test
    @Rule(
            id = "COMPLETE-13",
            source = "CompletionFields.cause",
            text = "A failed or flushed completion has its connection's cause, also after a reset. A success has none.")
    void causeOfFailedCompletions() {
        connect();
        LocalMemoryRegion sink = a.sink(8);
        a.endpoint().postRead(sink.buffer(), b.memory(8, REMOTE_READ).remoteBuffer(), 1);
        assertEquals(Optional.empty(), a.completed(READ, 1, Status.SUCCESS).cause());
        a.endpoint().postReceive(EMPTY, 3);
        a.endpoint().postRead(sink.buffer(), b.memory(8, REMOTE_WRITE).remoteBuffer(), 2);
        // An adapter that cannot tell a break from a disconnect has no cause in either place.
        Optional<Failure> cause = a.terminal().failure();
        a.endpoint().reset();

        List<Completion> both = List.of(failed(a, READ, 2), a.completed(RECEIVE, 3, Status.FLUSHED));
        for (Completion completion : both) {
            assertEquals(cause.map(Failure::toString), completion.cause().map(Failure::toString));
            String text = assertThrows(ItException.class, completion::orThrow).toString();
            cause.ifPresent(failure -> assertTrue(text.contains(failure.message()), text));
            assertEquals(text.indexOf("(Terminate"), text.lastIndexOf("(Terminate"), text);
        }
    }

    @Test
    @Rule(
            id = "COMPLETE-6",
            source = COMPLETION,
            text =
                    "A full receive queue refuses a post, which changes nothing, and takes one again after a completion.")
    void fullReceiveQueue() {
        connect(DEFAULTS, DEFAULTS.withReceiveDepth(2));
        LocalMemoryRegion sink = b.memory(8);
        b.endpoint().postReceive(EMPTY, 1);
        assertTrue(b.endpoint().tryPostReceive(sink, 0, 8, 2, NONE));
        refused(Status.QUEUE_FULL, () -> b.endpoint().postReceive(EMPTY, 3), 2);
        assertFalse(b.endpoint().tryPostReceive(sink, 0, 8, 4, NONE), "tryPostReceive on a full queue");
        a.endpoint().postSend(EMPTY, 0);
        b.succeeded(RECEIVE, 1);
        b.endpoint().postReceive(EMPTY, 5);
        b.endpoint().close();
        b.completed(RECEIVE, 2, Status.FLUSHED);
        b.completed(RECEIVE, 5, Status.FLUSHED);
        assertEquals(0, b.completions().pending());
    }

    @Test
    @Rule(
            id = "COMPLETE-7",
            source = COMPLETION,
            text = "A full send queue refuses a post, which changes nothing.",
            needs = Capability.RECEIVER_WAIT)
    void fullSendQueue() {
        connectPatiently(DEFAULTS.withSendDepth(4));
        LocalMemoryRegion sink = a.sink(8);
        LocalMemoryRegion remote = b.memory(8, REMOTE_READ, REMOTE_WRITE);
        a.endpoint().postSend(EMPTY, 0);
        // A Send that waits at the peer may or may not count as finished.
        int reads = a.completions().await(fixture().quiet()) ? 4 : 3;
        for (int i = 1; i <= reads; i++) {
            a.endpoint().postRead(sink.buffer(), remote.remoteBuffer(), i);
        }
        refused(Status.QUEUE_FULL, () -> a.endpoint().postWrite(a.filled(8, 1).buffer(), remote.remoteBuffer(), 5), 4);
        assertFalse(a.endpoint().tryPostSend(sink, 0, 8, 6, NONE), "tryPostSend on a full queue");
        assertEquals(4, a.endpoint().statistics().outstandingSends());
        b.endpoint().postReceive(EMPTY, 7);
        b.succeeded(RECEIVE, 7);
        a.succeeded(SEND, 0);
        for (int i = 1; i <= reads; i++) {
            a.succeeded(READ, i);
        }
        pair.sync();
        Bytes.assertZero(remote.segment(), "The target of the refused Write");
    }

    @Test
    @Rule(
            id = "COMPLETE-8",
            source = COMPLETION,
            text = "Closing an endpoint, connected or not, leaves one flushed completion for each receive, in order.")
    void closeFlushes() {
        open();
        EndpointOptions deep = DEFAULTS.withReceiveDepth(256);
        LocalBuffer sink = b.memory(8).buffer();
        for (int round = 0; round < 4; round++) {
            Endpoint endpoint = b.use(deep);
            if (round > 0) {
                new Pair(a.sibling(), b).connect();
            }
            for (int i = 0; i < 256; i++) {
                endpoint.postReceive(sink, i);
            }
            endpoint.close();
            assertEquals(256, b.completions().pending(), "Completions when close() returns");
            for (int i = 0; i < 256; i++) {
                assertSame(endpoint, b.completed(RECEIVE, i, Status.FLUSHED).endpoint());
            }
            b.connections().drain(event -> {}, 8);
        }
        b.staysQuiet(b.completions());
    }

    @Test
    @Rule(
            id = "COMPLETE-9",
            source = COMPLETION,
            text = "Closing an endpoint with transfers in flight completes each once: successes first, then failures.")
    void closeInFlight() {
        connect();
        LocalMemoryRegion local = a.sink(LARGE);
        RemoteBuffer remote = b.memory(LARGE, REMOTE_READ, REMOTE_WRITE).remoteBuffer();
        for (int i = 0; i < 32; i += 2) {
            a.endpoint().postWrite(local.buffer(), remote, i);
            a.endpoint().postRead(local.buffer(), remote, i + 1);
        }
        a.endpoint().close();
        boolean flushing = false;
        for (int i = 0; i < 32; i++) {
            Completion completion = a.next();
            assertEquals(i, completion.cookie());
            flushing |= !completion.isSuccess();
            assertEquals(flushing ? Status.FLUSHED : Status.SUCCESS, completion.status());
        }
        a.staysQuiet(a.completions());
    }

    @Test
    @Rule(
            id = "COMPLETE-10",
            source = "EndpointState.NON_OPERATIONAL",
            text = "Whatever is posted to an ended endpoint is accepted and flushed.")
    void postAfterTheEnd() {
        connect();
        a.endpoint().disconnect();
        a.terminal();
        b.terminal();
        for (Side side : List.of(a, b)) {
            side.endpoint().postReceive(EMPTY, 1);
            side.completed(RECEIVE, 1, Status.FLUSHED);
            side.endpoint().postSend(EMPTY, 2, PostFlags.UNSIGNALLED);
            side.completed(SEND, 2, Status.FLUSHED);
        }
    }

    @Test
    @Rule(
            id = "COMPLETE-11",
            source = COMPLETION,
            text = "Posts from several threads each complete once, in each thread's order.")
    void concurrentPosts() {
        connect();
        LocalMemoryRegion source = a.memory(8);
        RemoteBuffer target = b.memory(8, REMOTE_WRITE).remoteBuffer();
        Endpoint endpoint = a.endpoint();
        int each = fixture().rounds(500);
        var room = new Semaphore(100);
        List<Future<Integer>> posters = IntStream.range(0, 3)
                .mapToObj(thread -> background(() -> {
                    for (long i = 0; i < each && room.tryAcquire(arrival().toMillis(), TimeUnit.MILLISECONDS); i++) {
                        endpoint.postWrite(source.buffer(), target, 3 * i + thread);
                    }
                    return thread;
                }))
                .toList();
        long[] next = new long[3];
        for (int i = 0; i < 3 * each; i++, room.release()) {
            long cookie = a.next().orThrow().cookie();
            assertEquals(next[(int) (cookie % 3)]++, cookie / 3, "The place in its thread's order");
        }
        posters.forEach(this::join);
    }

    @Test
    @Rule(
            id = "COMPLETE-12",
            source = COMPLETION,
            text = "A sender that spends credits loses nothing, and completions that are kept never change.")
    void keptCompletionsStayUnchanged() {
        connect();
        int count = 64 * fixture().rounds(60);
        LocalMemoryRegion source = a.memory(8L * count);
        LocalMemoryRegion sink = b.memory(8L * count);
        var credits = new Semaphore(0);
        Future<Integer> sender = background(() -> {
            for (int i = 0; i < count && credits.tryAcquire(arrival().toMillis(), TimeUnit.MILLISECONDS); i++) {
                source.segment().setAtIndex(JAVA_LONG, i, ~i);
                a.endpoint().postSend(source.slice(8L * i, 8), i, i % 32 == 31 ? NONE : PostFlags.UNSIGNALLED);
                if (i % 32 == 31) {
                    a.succeeded(SEND, i);
                }
            }
            return count;
        });
        var kept = new ArrayList<Completion>();
        for (int posted = 0; kept.size() < count; ) {
            for (; posted < Math.min(count, kept.size() + 64); posted++, credits.release()) {
                b.endpoint().postReceive(sink.slice(8L * posted, 8), posted);
            }
            kept.add(b.next());
            b.completions().poll(view -> kept.add(view.copy()), 5);
        }
        join(sender);
        for (int i = 0; i < count; i++) {
            assertEquals("RECEIVE " + i + " SUCCESS", Side.describe(kept.get(i)));
            assertEquals(~i, sink.segment().getAtIndex(JAVA_LONG, i), "The message's number");
        }
    }

    @Test
    @Rule(
            id = "ROOM-1",
            source = NO_LOST_EVENTS,
            text = "Dispatcher room is reserved at the post, and freed only when the completion is consumed.")
    void roomIsReservedAtThePost() {
        open();
        a.use(a.adapter().createCompletionDispatcher(3), DEFAULTS);
        pair.connect();
        LocalMemoryRegion source = a.memory(8);
        RemoteBuffer target = b.memory(8, REMOTE_WRITE).remoteBuffer();
        assertEquals(3, a.completions().size());
        a.endpoint().postReceive(EMPTY, 1);
        a.endpoint().postWrite(source.buffer(), target, 2);
        a.endpoint().postWrite(source.buffer(), target, 3);
        eventually(() -> a.completions().pending() == 2, "both Writes are complete");
        refused(Status.QUEUE_FULL, () -> a.endpoint().postWrite(source.buffer(), target, 4), 3);
        assertFalse(a.endpoint().tryPostReceive(source, 0, 8, 5, NONE), "tryPostReceive with no room");
        a.succeeded(WRITE, 2);
        a.endpoint().postWrite(source.buffer(), target, 6);
        a.succeeded(WRITE, 3);
        a.succeeded(WRITE, 6);
    }

    @Test
    @Rule(
            id = "ROOM-2",
            source = NO_LOST_EVENTS,
            text =
                    "Many endpoints on small dispatchers that nobody polls lose no accepted operation and no connection event.")
    void manyEndpointsOnSmallDispatchers() {
        open();
        int count = Math.max(12, fixture().rounds(64));
        CompletionDispatcher completions = a.adapter().createCompletionDispatcher(8);
        EventDispatcher<ConnectionEvent> connections = a.adapter().createConnectionDispatcher(1);
        LocalMemoryRegion sink = a.memory(8);
        var seen = new HashMap<Endpoint, List<Kind>>();
        var accepted = new ArrayList<Endpoint>();
        int posts = 0;
        for (int i = 0; i < count; i++) {
            Endpoint endpoint = a.zone().createEndpoint(completions, connections);
            seen.put(endpoint, new ArrayList<>());
            posts += endpoint.tryPostReceive(sink, 0, 8, i, NONE) ? 1 : 0;
            endpoint.connect(b.address(), ConnectOptions.defaults().withTimeout(arrival()));
            accepted.add(b.use(DEFAULTS));
            b.take(b.requests(), "a request").accept(b.endpoint());
            b.event(Kind.ESTABLISHED);
        }
        assertEquals(8, posts, "Posts that were accepted");
        accepted.forEach(Endpoint::disconnect);
        eventually(() -> connections.pending() == 2 * count, "each endpoint has two events queued");
        connections.drain(
                event -> Objects.requireNonNull(seen.get(event.endpoint())).add(event.kind()), Integer.MAX_VALUE);
        seen.values().forEach(kinds -> assertEquals(List.of(Kind.ESTABLISHED, Kind.DISCONNECTED), kinds));
        assertEquals(8, completions.drain(flushed -> assertEquals(Status.FLUSHED, flushed.status()), 100));
    }

    @Test
    @Rule(
            id = "ROOM-3",
            source = NO_LOST_EVENTS,
            text =
                    "A request beyond its dispatcher's size is rejected and counted, and the one that waits can still be accepted.")
    void requestsBeyondTheSize() {
        open();
        EventDispatcher<ConnectionRequest> requests = b.adapter().createRequestDispatcher(1);
        InetSocketAddress address =
                b.adapter().listen(fixture().anyPort(), requests).address();
        a.endpoint()
                .connect(
                        address, ConnectOptions.defaults().withTimeout(arrival().multipliedBy(2)));
        ConnectionRequest waiting = b.take(requests, "a request");
        Side late = a.sibling();
        late.endpoint().connect(address);
        assertEquals(Status.LISTENER_BUSY, late.terminal().status());
        assertEquals(1, b.adapter().statistics().count(Counter.REFUSED_REQUESTS));
        waiting.accept(b.endpoint());
        pair.established().sync();
    }

    @Test
    @Rule(
            id = "ROOM-4",
            source = "EndpointOptions.withReceiveDispatcher",
            text = "Receives complete on their own dispatcher, and other work on the endpoint's.")
    void separateDispatchers() {
        open();
        CompletionDispatcher receives = b.adapter().createCompletionDispatcher(4);
        b.use(DEFAULTS.withReceiveDispatcher(receives));
        pair.connect();
        assertEquals(Optional.of(receives), b.endpoint().options().receiveDispatcher());
        b.endpoint().postReceive(EMPTY, 1);
        a.endpoint().postSend(EMPTY, 2);
        a.succeeded(SEND, 2);
        pair.reversed().sync();
        assertEquals("RECEIVE 1 SUCCESS", Side.describe(b.take(receives, "the receive")));
        b.staysQuiet();
    }

    @Test
    @Rule(
            id = "ROOM-5",
            source = NO_LOST_EVENTS,
            text = "Every accepted unsignalled operation that fails has a completion, however small the dispatcher.",
            needs = Capability.RECEIVER_WAIT)
    void unsignalledFailuresAreKept() {
        open();
        a.use(a.adapter().createCompletionDispatcher(2), DEFAULTS);
        b.use(DEFAULTS.withReceiverTimeout(arrival().multipliedBy(3)));
        pair.connect();
        LocalMemoryRegion sink = a.sink(8);
        RemoteBuffer source = b.memory(8, REMOTE_READ).remoteBuffer();
        // The Reads cannot finish while the Send before them waits for its receive.
        a.endpoint().postSend(EMPTY, -1);
        int accepted = 0;
        while (accepted < 20 && a.endpoint().tryPostRead(sink, 0, 8, source, 0, accepted, UNSIGNALLED)) {
            accepted++;
        }
        assertTrue(accepted > 0, "No Read was accepted");
        a.endpoint().close();
        assertEquals(-1, a.next().cookie());
        for (int i = 0; i < accepted; i++) {
            a.completed(READ, i, Status.FLUSHED);
        }
        Endpoint next = a.use(DEFAULTS);
        assertTrue(next.tryPostReceives(sink, 0, 8, 0, 2, 0), "Two receives, with two places");
        assertFalse(next.tryPostReceive(EMPTY, 2, NONE), "A receive, with no place");
    }
}
