package org.itapi.conformance.api;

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
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.itapi.AggregateDispatcher;
import org.itapi.Completion;
import org.itapi.CompletionDispatcher;
import org.itapi.CompletionView;
import org.itapi.Endpoint;
import org.itapi.ItException;
import org.itapi.LocalMemoryRegion;
import org.itapi.RemoteBuffer;
import org.itapi.SendList;
import org.itapi.Status;
import org.itapi.conformance.Rule;
import org.itapi.conformance.harness.Bytes;
import org.itapi.conformance.harness.Side;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Dispatchers that one thread owns. */
final class ExclusiveRules extends ApiRules {
    private static final String SOURCE = "CompletionDispatcher.setExclusive";
    private static final String REMEDY = "setExclusive(false)";

    @Test
    @Rule(
            id = "EXCLUSIVE-1",
            source = SOURCE,
            text = "The owner posts, polls and waits as usual, and the dispatcher's room is kept exactly.")
    void ownerWorks() {
        open();
        a.use(a.adapter().createCompletionDispatcher(4), DEFAULTS);
        pair.connect();
        CompletionDispatcher completions = a.completions();
        LocalMemoryRegion source = a.filled(8, 1);
        LocalMemoryRegion target = b.memory(8, REMOTE_WRITE);
        RemoteBuffer remote = target.remoteBuffer();
        assertFalse(completions.isExclusive(), "isExclusive() at first");
        for (boolean exclusive : new boolean[] {true, true, false, false, true}) {
            completions.setExclusive(exclusive);
            assertEquals(exclusive, join(background(completions::isExclusive)), "isExclusive()");
            for (int i = 0; i < 4; i++) {
                a.endpoint().postWrite(source.buffer(), remote, i);
            }
            refused(Status.QUEUE_FULL, () -> a.endpoint().postWrite(source.buffer(), remote, 4));
            a.succeeded(WRITE, 0);
            var cookies = new ArrayList<Long>();
            eventually(
                    () -> {
                        completions.poll(view -> cookies.add(view.cookie()), 2);
                        return cookies.size() >= 3;
                    },
                    "the polls have brought three completions");
            assertEquals(List.of(1L, 2L, 3L), cookies);
        }
        pair.sync();
        Bytes.assertSame(source.segment(), target.segment(), "The target");
    }

    @Test
    @Rule(
            id = "EXCLUSIVE-2",
            source = SOURCE,
            text = "Another thread's post, poll or wait is refused with the remedy, and changes nothing.")
    void othersAreRefused() {
        connect();
        CompletionDispatcher completions = a.completions();
        Endpoint endpoint = a.endpoint();
        LocalMemoryRegion memory = a.sink(8);
        RemoteBuffer remote = b.memory(8, REMOTE_READ, REMOTE_WRITE).remoteBuffer();
        SendList list = endpoint.createSendList().send(memory, 0, 8, 9, NONE).send(memory, 0, 8, 9, NONE);
        AggregateDispatcher all = a.adapter().createAggregateDispatcher(completions);
        completions.setExclusive(true);
        endpoint.postWrite(memory.buffer(), remote, 1);
        assertTrue(completions.await(arrival()), "The Write completes");
        List<Executable> calls = List.of(
                () -> endpoint.postSend(EMPTY, 9),
                () -> endpoint.postSend(memory.buffer(), 9, UNSIGNALLED),
                () -> endpoint.postReceive(EMPTY, 9),
                () -> endpoint.postWrite(memory.buffer(), remote, 9),
                () -> endpoint.postRead(memory.buffer(), remote, 9),
                () -> endpoint.tryPostReceives(memory, 0, 8, 0, 2, 9),
                list::tryPost,
                () -> completions.poll(view -> {}, 1),
                () -> completions.drain(event -> {}, 1),
                completions::tryTake,
                () -> completions.take(arrival()),
                () -> completions.await(arrival()),
                completions::channel,
                () -> completions.notifyWhenReady(() -> {}),
                () -> all.take(arrival()),
                () -> completions.setExclusive(true),
                () -> completions.setExclusive(false));
        for (Executable call : calls) {
            join(background(() -> refused(Status.INVALID_STATE, call, REMEDY)));
        }
        a.succeeded(WRITE, 1);
        pair.sync();
        pair.reversed().sync();
    }

    @Test
    @Rule(
            id = "EXCLUSIVE-3",
            source = SOURCE,
            text = "Ownership passes from thread to thread, with the completions that are queued or still to come.")
    void handOver() {
        connect();
        CompletionDispatcher completions = a.completions();
        LocalMemoryRegion sink = a.sink(8);
        RemoteBuffer remote = b.memory(8, REMOTE_READ).remoteBuffer();
        a.endpoint().postRead(sink.buffer(), remote, 0);
        for (int turn = 0; turn < 10; turn++) {
            long left = 2L * turn;
            var owner = new FutureTask<>(() -> {
                completions.setExclusive(true);
                a.endpoint().postRead(sink.buffer(), remote, left + 1);
                a.endpoint().postRead(sink.buffer(), remote, left + 2);
                a.succeeded(READ, left);
                a.succeeded(READ, left + 1);
                completions.setExclusive(false);
                return left;
            });
            Thread.Builder kind = turn % 2 == 0 ? Thread.ofPlatform().daemon() : Thread.ofVirtual();
            kind.start(owner);
            join(owner);
        }
        a.succeeded(READ, 20);
    }

    @Test
    @Rule(
            id = "EXCLUSIVE-4",
            source = SOURCE,
            text = "A thread that is waiting when another becomes the owner is woken and refused.")
    void earlierWaiter() {
        connect();
        Future<ItException> waiter = blocked(
                () -> refused(Status.INVALID_STATE, () -> b.completions().take(Duration.ofDays(1)), REMEDY));
        b.completions().setExclusive(true);
        join(waiter);
        pair.sync();
    }

    @ParameterizedTest(name = "{0} while the owner {1}")
    @CsvSource({"disconnect, sleeps", "disconnect, polls", "close, sleeps", "close, polls"})
    @Rule(
            id = "EXCLUSIVE-5",
            source = CLOSE,
            text = "Another thread may disconnect or close an endpoint, and the owner gets its flushed completions.")
    void endFromOutside(String how, String owner) {
        connect();
        Future<List<String>> flushed = own(() -> {
            var seen = new ArrayList<String>();
            while (seen.size() < 3) {
                consume(owner, seen);
            }
            return seen;
        });
        if (how.equals("close")) {
            b.endpoint().close();
        } else {
            b.endpoint().disconnect();
        }
        assertEquals(List.of("RECEIVE 0 FLUSHED", "RECEIVE 1 FLUSHED", "RECEIVE 2 FLUSHED"), join(flushed));
        a.terminal();
    }

    @ParameterizedTest(name = "{0} while the owner {1}")
    @CsvSource({"dispatcher, sleeps", "dispatcher, polls", "adapter, sleeps", "adapter, polls"})
    @Rule(
            id = "EXCLUSIVE-6",
            source = CLOSE,
            text = "Another thread may close the dispatcher or its adapter, and the owner's call ends with CLOSED.")
    void closeFromOutside(String what, String owner) {
        connect();
        Future<ItException> ended = own(() -> refused(Status.CLOSED, () -> {
            // At most the three receives are flushed first.
            for (var seen = new ArrayList<String>(); seen.size() <= 3; ) {
                consume(owner, seen);
            }
        }));
        (what.equals("adapter") ? b.adapter() : b.completions()).close();
        join(ended);
        assertFalse(b.endpoint().isOpen(), "The endpoint is open");
        a.terminal();
    }

    @ParameterizedTest(name = "the owner waits for {0}")
    @ValueSource(strings = {"its dispatcher", "something else"})
    @Rule(id = "EXCLUSIVE-7", source = PROGRESS, text = "A peer's Writes and Reads finish while the owner sleeps.")
    void progress(String awaited) {
        connect();
        LocalMemoryRegion source = a.filled(LARGE, 1);
        LocalMemoryRegion sink = a.sink(LARGE);
        RemoteBuffer remote = b.memory(LARGE, REMOTE_READ, REMOTE_WRITE).remoteBuffer();
        var finished = new FutureTask<>(() -> true);
        Future<Completion> owner = own(() -> {
            if (awaited.equals("something else")) {
                join(finished);
            }
            return b.succeeded(RECEIVE, 0);
        });
        a.endpoint().postWrite(source.buffer(), remote, 1, UNSIGNALLED);
        a.endpoint().postRead(sink.buffer(), remote, 2);
        a.succeeded(READ, 2);
        Bytes.assertSame(source.segment(), sink.segment(), "What was read back");
        finished.run();
        a.endpoint().postSend(EMPTY, 3);
        join(owner);
    }

    @Test
    @Rule(
            id = "EXCLUSIVE-8",
            source = SOURCE,
            text = "A dispatcher cannot have both an owner and a callback, its own or an aggregate's.")
    void callbacks() {
        open();
        CompletionDispatcher completions = a.completions();
        AggregateDispatcher all = a.adapter().createAggregateDispatcher(completions);
        completions.setExclusive(true);
        refused(Status.INVALID_STATE, () -> completions.attachCallback(event -> {}), REMEDY);
        refused(Status.INVALID_STATE, () -> all.attachCallback(event -> {}), REMEDY);
        all.remove(completions);
        all.attachCallback(event -> {});
        refused(Status.INVALID_STATE, () -> all.add(completions), REMEDY);
        completions.setExclusive(false);
        all.add(completions);
        refused(Status.INVALID_STATE, () -> completions.setExclusive(true), "callback");
        all.remove(completions);
        completions.attachCallback(event -> {});
        refused(Status.INVALID_STATE, () -> completions.setExclusive(true), "callback");
        completions.detachCallback();
        completions.setExclusive(true);
        assertTrue(completions.isExclusive(), "isExclusive()");
    }

    @Test
    @Rule(
            id = "EXCLUSIVE-9",
            source = SOURCE,
            text = "Ownership cannot begin or end inside a poll, nor begin after the close.")
    void wrongMoments() {
        connect();
        CompletionDispatcher completions = a.completions();
        for (boolean exclusive : new boolean[] {false, true}) {
            completions.setExclusive(exclusive);
            a.endpoint().postWrite(EMPTY, RemoteBuffer.EMPTY, 1);
            assertTrue(completions.await(arrival()), "The Write completes");
            Executable change = () -> completions.setExclusive(!exclusive);
            assertEquals(1, completions.poll(view -> refused(Status.INVALID_STATE, change, "poll"), 1));
            assertEquals(exclusive, completions.isExclusive(), "isExclusive()");
        }
        completions.close();
        completions.setExclusive(false);
        refused(Status.CLOSED, () -> completions.setExclusive(true));
    }

    @Test
    @Rule(
            id = "EXCLUSIVE-10",
            source = SOURCE,
            text = "Another thread may connect an endpoint, and post work that completes on another dispatcher.")
    void whatOthersMayDo() {
        open();
        CompletionDispatcher receives = b.adapter().createCompletionDispatcher(4);
        b.use(DEFAULTS.withReceiveDispatcher(receives));
        receives.setExclusive(true);
        b.endpoint().postReceive(EMPTY, 1);
        join(background(() -> {
            pair.connect().reversed().sync();
            return refused(Status.INVALID_STATE, () -> b.endpoint().postReceive(EMPTY, 9), REMEDY);
        }));
        a.endpoint().postSend(EMPTY, 2);
        assertEquals("RECEIVE 1 SUCCESS", Side.describe(b.take(receives, "the receive")));
    }

    /** Has a new thread own {@code b}'s dispatcher, take one message, post three receives, and then do some work. */
    private <T> Future<T> own(Callable<T> work) {
        var ready = new FutureTask<>(() -> true);
        b.endpoint().postReceive(EMPTY, -2);
        Future<T> owner = background(() -> {
            try {
                b.completions().setExclusive(true);
                b.succeeded(RECEIVE, -2);
                for (int i = 0; i < 3; i++) {
                    b.endpoint().postReceive(EMPTY, i);
                }
            } finally {
                ready.run();
            }
            return work.call();
        });
        a.endpoint().postSend(EMPTY, -3);
        a.succeeded(SEND, -3);
        join(ready);
        // Time to fall asleep, but not for the connection to count as idle: a provider may treat that differently.
        LockSupport.parkNanos(5_000_000);
        return owner;
    }

    /** Consumes one completion of {@code b}'s. A sleep has no deadline, so that a lost wake-up shows. */
    private void consume(String how, List<String> seen) {
        if (how.equals("sleeps")) {
            seen.add(Side.describe(b.completions().take(Duration.ofDays(1))));
            return;
        }
        Consumer<CompletionView> note = view -> seen.add(view.operation() + " " + view.cookie() + " " + view.status());
        for (long start = System.nanoTime(); b.completions().poll(note, 1) == 0; ) {
            assertTrue(System.nanoTime() - start < arrival().toNanos(), "The polls brought nothing");
        }
    }
}
