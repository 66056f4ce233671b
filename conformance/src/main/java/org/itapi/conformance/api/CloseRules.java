package org.itapi.conformance.api;

import static org.itapi.LocalBuffer.EMPTY;
import static org.itapi.Operation.RECEIVE;
import static org.itapi.Operation.SEND;
import static org.itapi.PostFlags.NONE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import org.itapi.Capability;
import org.itapi.ConnectionEvent.Kind;
import org.itapi.ConnectionRequest;
import org.itapi.Counter;
import org.itapi.Handle;
import org.itapi.LocalBuffer;
import org.itapi.LocalMemoryRegion;
import org.itapi.Status;
import org.itapi.conformance.Rule;
import org.itapi.conformance.harness.Bytes;
import org.itapi.conformance.harness.Pair;
import org.itapi.conformance.harness.Side;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Closing handles. */
final class CloseRules extends ApiRules {
    @Test
    @Rule(
            id = "CLOSE-1",
            source = CLOSE,
            text = "Closing an adapter closes everything made from it, and each close may be repeated.")
    void adapterClosesAll() {
        connect();
        var handles = new ArrayList<Handle>(List.of(
                b.zone(),
                b.memory(8),
                b.endpoint(),
                b.listener(),
                b.completions(),
                b.connections(),
                b.requests(),
                b.adapter().createSoftwareDispatcher(1)));
        if (has(Capability.NARROW_WINDOWS) || has(Capability.WIDE_WINDOWS)) {
            handles.add(window(b));
        }
        if (has(Capability.SHARED_RECEIVE_QUEUES)) {
            handles.add(b.zone().createSharedReceiveQueue(1));
        }
        assertEquals(Set.copyOf(handles), Set.copyOf(b.adapter().handles()), "The adapter's handles");
        handles.add(b.adapter());
        handles.forEach(handle -> assertTrue(handle.isOpen(), handle + " is open"));
        b.adapter().close();
        for (Handle handle : handles) {
            assertFalse(handle.isOpen(), handle + " is open");
            handle.close();
        }
        a.terminal();
    }

    @Test
    @Rule(
            id = "CLOSE-2",
            source = CLOSE,
            text = "Closing a zone closes its regions and endpoints, flushes their work, and spares other zones.")
    void zoneClosesItsOwn() {
        connect();
        Pair other = new Pair(a.sibling(), b.otherZone()).connect();
        LocalMemoryRegion region = b.memory(8);
        b.endpoint().postReceive(region.buffer(), 1);
        b.zone().close();
        assertFalse(region.isOpen() || b.endpoint().isOpen(), "The region or the endpoint is open");
        assertFalse(b.adapter().handles().contains(region), "The region is still listed");
        b.completed(RECEIVE, 1, Status.FLUSHED);
        other.sync();
    }

    @Test
    @Rule(
            id = "CLOSE-3",
            source = "EventDispatcher",
            text = "Closing a dispatcher closes the endpoints and listeners that use it.")
    void dispatcherClosesItsUsers() {
        connect();
        Pair other = pair.sibling().connect();
        b.completions().close();
        other.passive().connections().close();
        b.requests().close();
        assertFalse(b.endpoint().isOpen(), "The endpoint outlived its completion dispatcher");
        assertFalse(other.passive().endpoint().isOpen(), "The endpoint outlived its connection dispatcher");
        assertFalse(b.listener().isOpen(), "The listener outlived its dispatcher");
        a.terminal();
        other.active().terminal();
    }

    @ParameterizedTest(name = "{0}")
    @ValueSource(strings = {"endpoint", "adapter"})
    @Rule(
            id = "CLOSE-4",
            source = CLOSE,
            text = "A Send that has completed still arrives when its endpoint or adapter is closed at once.")
    void closeDeliversWhatCompleted(String which) {
        connect();
        LocalMemoryRegion sink = b.memory(200_000);
        b.endpoint().postReceive(sink.buffer(), 1);
        a.endpoint().postSend(a.filled(200_000, 1).buffer(), 2);
        a.succeeded(SEND, 2);
        (which.equals("endpoint") ? a.endpoint() : a.adapter()).close();
        b.succeeded(RECEIVE, 1);
        Bytes.assertSame(Bytes.pattern(200_000, 1), Bytes.of(sink.segment()), "The message");
        b.event(Kind.DISCONNECTED);
    }

    @Test
    @Rule(id = "CLOSE-5", source = CLOSE, text = "Calls on a closed handle, or with one as an argument, throw CLOSED.")
    void closedHandles() {
        connect();
        LocalMemoryRegion region = a.memory(8);
        LocalBuffer buffer = region.buffer();
        region.close();
        refused(Status.CLOSED, () -> a.endpoint().postSend(buffer, 1));
        refused(Status.CLOSED, () -> a.endpoint().tryPostReceive(region, 0, 8, 1, NONE));
        refused(Status.CLOSED, region::remoteBuffer);
        pair.sync();
        a.endpoint().close();
        refused(Status.CLOSED, () -> a.endpoint().postSend(EMPTY, 1));
        refused(Status.CLOSED, () -> a.endpoint().postReceive(EMPTY, 1));
        refused(Status.CLOSED, () -> a.endpoint().connect(b.address()));
        a.completions().close();
        refused(Status.CLOSED, () -> a.use(DEFAULTS));
        refused(Status.CLOSED, () -> a.completions().take(arrival()));
        a.zone().close();
        refused(Status.CLOSED, () -> a.zone().allocate(8));
        a.adapter().close();
        refused(Status.CLOSED, a.adapter()::createProtectionZone);
        refused(Status.CLOSED, () -> a.adapter().createCompletionDispatcher(1));
    }

    @ParameterizedTest(name = "{0}")
    @ValueSource(strings = {"active", "passive"})
    @Rule(
            id = "CLOSE-6",
            source = CLOSE,
            text = "An endpoint closes cleanly half way through connecting, and its peer is not left waiting.")
    void closeHalfBuilt(String which) {
        open();
        Side closing = which.equals("active") ? a : b;
        Side other = closing == a ? b : a;
        closing.endpoint().postReceive(EMPTY, 1);
        pair.request().accept(b.endpoint());
        closing.endpoint().close();
        closing.completed(RECEIVE, 1, Status.FLUSHED);
        if (!other.take(other.connections(), "an outcome").isTerminal()) {
            other.terminal();
        }
        other.staysQuiet();
    }

    @Test
    @Rule(
            id = "CLOSE-7",
            source = CLOSE,
            text = "Close returns while the peer takes nothing and work is stalled.",
            needs = Capability.RECEIVER_WAIT)
    void closeIsBounded() {
        connectPatiently(DEFAULTS);
        LocalBuffer source = a.memory(4 * LARGE).buffer();
        for (int i = 0; i < 16; i++) {
            a.endpoint().postSend(source, i);
        }
        eventually(() -> b.endpoint().statistics().count(Counter.RECEIVER_WAITS) > 0, "the first Send waits");
        join(background(() -> {
            a.adapter().close();
            return true;
        }));
        assertFalse(a.endpoint().isOpen());
    }

    @Test
    @Rule(id = "CLOSE-8", source = CLOSE, text = "Threads may close a handle and its parents at the same time.")
    void concurrentCloses() {
        connect();
        List<Handle> handles = List.of(
                b.endpoint(),
                b.endpoint(),
                b.memory(8),
                b.zone(),
                b.completions(),
                b.listener(),
                b.adapter(),
                b.adapter());
        var go = new CountDownLatch(1);
        List<Future<Boolean>> closers = handles.stream()
                .map(handle -> blocked(() -> {
                    go.await();
                    handle.close();
                    return handle.isOpen();
                }))
                .toList();
        go.countDown();
        closers.forEach(closer -> assertFalse(join(closer), "A handle is open after its close"));
        a.terminal();
    }

    @Test
    @Rule(
            id = "CLOSE-9",
            source = "Handle.attachment",
            text = "An attachment is reachable from its handle's events, also after the close.")
    void attachments() {
        open();
        assertNull(b.endpoint().attachment());
        b.listener().attach("listener");
        b.endpoint().attach("endpoint");
        b.endpoint().postReceive(EMPTY, 1);
        ConnectionRequest request = pair.request();
        assertEquals("listener", request.listener().attachment());
        request.accept(b.endpoint());
        assertEquals("endpoint", b.event(Kind.ESTABLISHED).endpoint().attachment());
        b.endpoint().close();
        assertEquals("endpoint", b.next().endpoint().attachment());
    }
}
