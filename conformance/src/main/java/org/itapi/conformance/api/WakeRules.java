package org.itapi.conformance.api;

import static org.itapi.LocalBuffer.EMPTY;
import static org.itapi.Operation.RECEIVE;
import static org.itapi.Operation.SEND;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.itapi.AggregateDispatcher;
import org.itapi.Completion;
import org.itapi.Event;
import org.itapi.EventDispatcher;
import org.itapi.Handle;
import org.itapi.InterfaceAdapter;
import org.itapi.ItException;
import org.itapi.LocalMemoryRegion;
import org.itapi.SoftwareDispatcher;
import org.itapi.Status;
import org.itapi.conformance.Rule;
import org.itapi.conformance.harness.Bytes;
import org.itapi.conformance.harness.Pair;
import org.itapi.conformance.harness.Side;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Whoever waits is woken: by an event, a close or an interrupt. */
final class WakeRules extends ApiRules {
    @Test
    @Rule(
            id = "WAKE-1",
            source = NO_LOST_EVENTS,
            text =
                    "A waiter on several queues always wakes, at whatever point of polling, arming or sleeping the completion comes.")
    void noLostWakeUp() {
        connect();
        Pair other = pair.sibling().connect();
        List<Pair> both = List.of(pair, other);
        AggregateDispatcher all = b.adapter()
                .createAggregateDispatcher(b.completions(), other.passive().completions());
        var turn = new Semaphore(0);
        int rounds = fixture().rounds(400);
        Future<Integer> sender = background(() -> {
            var random = new SplittableRandom(1);
            for (int i = 0; i < rounds && turn.tryAcquire(arrival().toMillis(), TimeUnit.MILLISECONDS); i++) {
                // Delays from nothing to 250 microseconds sweep across the waiter's steps.
                for (long until = System.nanoTime() + (1L << random.nextInt(19)); System.nanoTime() - until < 0; ) {
                    Thread.onSpinWait();
                }
                both.get(i % 2).active().endpoint().postSend(EMPTY, i);
                both.get(i % 2).active().succeeded(SEND, i);
            }
            return rounds;
        });
        for (int i = 0; i < rounds; i++) {
            Side side = both.get(i % 2).passive();
            side.endpoint().postReceive(EMPTY, i);
            turn.release();
            long start = System.nanoTime();
            Event event = i % 4 < 2 ? b.take(all, "message " + i) : side.next();
            assertTrue(System.nanoTime() - start < arrival().toNanos(), "The waiter slept until its deadline");
            assertEquals("RECEIVE " + i + " SUCCESS", Side.describe(event));
        }
        join(sender);
    }

    @ParameterizedTest(name = "{0}")
    @ValueSource(strings = {"dispatcher", "adapter", "interrupt"})
    @Rule(
            id = "WAKE-2",
            source = CLOSE,
            text =
                    "Platform and virtual threads in every blocking call return with a status when the dispatcher or adapter is closed, or on an interrupt.")
    void waitersAreReleased(String how) {
        connect();
        InterfaceAdapter adapter = b.adapter();
        List<EventDispatcher<?>> dispatchers = List.of(
                b.completions(),
                b.requests(),
                adapter.createConnectionDispatcher(1),
                adapter.createAsyncDispatcher(1),
                adapter.createPortDispatcher(1),
                adapter.createSoftwareDispatcher(1),
                adapter.createAggregateDispatcher(adapter.createCompletionDispatcher(1)));
        Duration forever = Duration.ofSeconds(Long.MAX_VALUE);
        var threads = new ArrayList<Thread>();
        var results = new ArrayList<Future<String>>();
        for (EventDispatcher<?> dispatcher : dispatchers) {
            for (Thread.Builder kind : List.of(Thread.ofPlatform().daemon(), Thread.ofVirtual())) {
                for (Executable call :
                        List.<Executable>of(() -> dispatcher.take(forever), () -> dispatcher.await(forever))) {
                    var task = new FutureTask<>(
                            () -> assertThrows(ItException.class, call).status() + " " + Thread.interrupted());
                    threads.add(kind.start(task));
                    results.add(task);
                }
            }
        }
        threads.forEach(this::awaitParked);
        switch (how) {
            case "dispatcher" -> dispatchers.forEach(Handle::close);
            case "adapter" -> adapter.close();
            default -> threads.forEach(Thread::interrupt);
        }
        String expected = how.equals("interrupt") ? Status.INTERRUPTED + " true" : Status.CLOSED + " false";
        results.forEach(result -> assertEquals(expected, join(result), "The status and the interrupt flag"));
    }

    @Test
    @Rule(
            id = "WAKE-3",
            source = "Status.INTERRUPTED",
            text = "A thread whose interrupt flag is set can post and poll without harm to the connection.")
    void interruptHarmsNoConnection() {
        connect();
        LocalMemoryRegion source = a.filled(100_000, 1);
        LocalMemoryRegion sink = b.memory(100_000);
        Thread.currentThread().interrupt();
        refused(Status.INTERRUPTED, () -> b.completions().take(arrival()));
        b.endpoint().postReceive(sink.buffer(), 1);
        a.endpoint().postSend(source.buffer(), 2);
        Optional<Completion> early = b.completions().tryTake();
        assertTrue(Thread.interrupted(), "The interrupt flag stays set");
        early.orElseGet(b::next).orThrow();
        a.succeeded(SEND, 2);
        Bytes.assertSame(source.segment(), sink.segment(), "The message");
        pair.sync();
    }

    @Test
    @Rule(
            id = "WAKE-4",
            source = "EventDispatcher.channel",
            text =
                    "The channel is readable from when the dispatcher is ready until a poll returns less than its limit.")
    void selectableChannel() throws IOException {
        connect();
        Selector selector = fixture().own(Selector.open());
        b.completions().channel().register(selector, SelectionKey.OP_READ);
        assertEquals(0, selector.select(fixture().quiet().toMillis()), "Readable with no event");
        for (int round = 0; round < 3; round++) {
            b.endpoint().postReceive(EMPTY, round);
            a.endpoint().postSend(EMPTY, round);
            assertEquals(1, selector.select(key -> {}, arrival().toMillis()), "Readable after a message");
            assertEquals(1, selector.selectNow(key -> {}), "Readable until it is polled");
            assertEquals(1, b.completions().poll(view -> {}, 8));
            assertEquals(0, selector.selectNow(key -> {}), "Readable after a short poll");
        }
    }

    @Test
    @Rule(
            id = "WAKE-5",
            source = "EventDispatcher.notifyWhenReady",
            text = "The newest task runs once when the dispatcher is ready, or already is, or is closed.")
    void notifyWhenReady() throws InterruptedException {
        connect();
        var runs = new LinkedBlockingQueue<String>();
        b.completions().notifyWhenReady(() -> runs.add("replaced"));
        b.completions().notifyWhenReady(() -> runs.add("message"));
        for (int i = 0; i < 2; i++) {
            b.endpoint().postReceive(EMPTY, i);
            a.endpoint().postSend(EMPTY, i);
        }
        assertEquals("message", within(runs, arrival()));
        assertEquals("nothing", within(runs, fixture().quiet()));
        b.completions().notifyWhenReady(() -> runs.add("already"));
        assertEquals("already", within(runs, arrival()));
        b.succeeded(RECEIVE, 0);
        b.succeeded(RECEIVE, 1);
        b.completions().notifyWhenReady(() -> runs.add("closed"));
        assertEquals("nothing", within(runs, fixture().quiet()));
        b.completions().close();
        assertEquals("closed", within(runs, arrival()));
    }

    @Test
    @Rule(
            id = "WAKE-6",
            source = "EventDispatcher.attachCallback",
            text = "A callback gets each event in order, and after it is detached events stay queued.")
    void callback() throws InterruptedException {
        connect();
        var seen = new LinkedBlockingQueue<String>();
        b.completions().attachCallback(receive -> seen.add(Side.describe(receive)));
        for (int i = 0; i < 20; i++) {
            b.endpoint().postReceive(EMPTY, i);
            a.endpoint().postSend(EMPTY, i);
        }
        for (int i = 0; i < 20; i++) {
            assertEquals("RECEIVE " + i + " SUCCESS", within(seen, arrival()));
        }
        b.completions().detachCallback();
        b.endpoint().postReceive(EMPTY, 20);
        a.endpoint().postSend(EMPTY, 20);
        assertEquals("nothing", within(seen, fixture().quiet()));
        b.succeeded(RECEIVE, 20);
    }

    @Test
    @Rule(
            id = "WAKE-7",
            source = "EventDispatcher.attachCallback",
            text = "A callback outlives what it throws, and may close its own adapter.")
    void callbackThrowsAndCloses() throws InterruptedException {
        open();
        var seen = new LinkedBlockingQueue<String>();
        SoftwareDispatcher events = a.adapter().createSoftwareDispatcher(2);
        events.post("throw");
        events.post("close");
        events.attachCallback(event -> {
            if (event.payload().equals("throw")) {
                var thrown = new IllegalStateException("The conformance kit throws this on purpose.");
                thrown.setStackTrace(new StackTraceElement[0]); // It is logged, in the middle of the kit's own output.
                throw thrown;
            }
            a.adapter().close();
            seen.add("closed");
        });
        assertEquals("closed", within(seen, arrival()));
    }

    private static String within(BlockingQueue<String> queue, Duration time) throws InterruptedException {
        return Objects.requireNonNullElse(queue.poll(time.toNanos(), TimeUnit.NANOSECONDS), "nothing");
    }
}
