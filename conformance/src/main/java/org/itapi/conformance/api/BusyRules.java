package org.itapi.conformance.api;

import static org.itapi.LocalBuffer.EMPTY;
import static org.itapi.Operation.SEND;
import static org.itapi.PostFlags.MORE;
import static org.itapi.PostFlags.NONE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.stream.LongStream;
import org.itapi.CompletionDispatcher;
import org.itapi.CompletionFields;
import org.itapi.Endpoint;
import org.itapi.Operation;
import org.itapi.Status;
import org.itapi.conformance.Rule;
import org.itapi.conformance.harness.Pair;
import org.itapi.conformance.harness.Side;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Many connections, or many threads, on one dispatcher. */
final class BusyRules extends ApiRules {
    @ParameterizedTest(name = "{0}")
    @ValueSource(strings = {"poll", "take"})
    @Rule(
            id = "BUSY-1",
            source = "CompletionDispatcher.poll",
            text = "Each of 40 connections on one dispatcher is served while all the others stay busy.")
    void noneIsStarved(String how) {
        a = fixture().side();
        b = a.sibling();
        CompletionDispatcher completions = a.completions();
        var ends = new ArrayList<Endpoint>();
        for (int i = 0; i < 40; i++) {
            ends.add(a.use(DEFAULTS));
            ends.add(b.use(completions, DEFAULTS));
            new Pair(a, b).connect();
        }
        for (int i = 0; i < ends.size(); i++) {
            ends.get(i).postReceive(EMPTY, i);
        }
        for (int i = 0; i < ends.size(); i += 2) {
            ends.get(i).postSend(EMPTY, i);
        }
        int[] received = new int[ends.size()];
        Consumer<CompletionFields> echo = done -> {
            assertEquals(Status.SUCCESS, done.status());
            if (done.operation() == Operation.RECEIVE) {
                received[(int) done.cookie()]++;
                done.endpoint().postReceive(EMPTY, done.cookie());
                done.endpoint().postSend(EMPTY, done.cookie());
            }
        };
        // Those that have had their share go on, so that they could crowd out the rest.
        int share = fixture().rounds(20);
        for (long start = System.nanoTime(); Arrays.stream(received).anyMatch(count -> count < share); ) {
            assertTrue(
                    System.nanoTime() - start < arrival().multipliedBy(2).toNanos(),
                    () -> "Some endpoints are not served. Their messages: " + Arrays.toString(received));
            if (how.equals("poll")) {
                completions.poll(echo, 1);
            } else {
                echo.accept(a.next());
            }
        }
    }

    @ParameterizedTest(name = "{0} at a time")
    @ValueSource(ints = {1, 12})
    @Rule(
            id = "BUSY-2",
            source = NO_LOST_EVENTS,
            text = "As many events as there are sleeping takers, platform or virtual, give each of them exactly one.")
    void oneEventEach(int burst) throws InterruptedException {
        connect();
        int count = 12;
        var cookies = new LinkedBlockingQueue<Long>();
        var takers = new ArrayList<Future<Boolean>>();
        for (int i = 0; i < count; i++) {
            b.endpoint().postReceive(EMPTY, i);
            var taker = new FutureTask<>(
                    () -> cookies.add(b.completions().take(Duration.ofDays(1)).cookie()));
            Thread.Builder kind = i % 2 == 0 ? Thread.ofPlatform().daemon() : Thread.ofVirtual();
            awaitParked(kind.start(taker));
            takers.add(taker);
        }
        var taken = new ArrayList<Long>();
        for (int sent = 0; sent < count; sent += burst) {
            for (int i = 0; i < burst; i++) {
                a.endpoint().postSend(EMPTY, sent + i, i < burst - 1 ? MORE : NONE);
            }
            for (int i = 0; i < burst; i++) {
                Long cookie = cookies.poll(arrival().toNanos(), TimeUnit.NANOSECONDS);
                assertTrue(cookie != null, () -> "A taker sleeps on. The others got " + taken);
                taken.add(cookie);
            }
        }
        takers.forEach(this::join);
        assertEquals(
                LongStream.range(0, count).boxed().toList(),
                taken.stream().sorted().toList());
    }

    @ParameterizedTest(name = "{0}")
    @ValueSource(strings = {"platform", "virtual"})
    @Rule(
            id = "BUSY-3",
            source = NO_LOST_EVENTS,
            text = "A waiter is woken although another thread has polled its dispatcher meanwhile.")
    void pollDisarmsNoWaiter(String thread) {
        connect();
        Thread.Builder kind = thread.equals("platform") ? Thread.ofPlatform().daemon() : Thread.ofVirtual();
        for (int round = 0; round < 20; round++) {
            b.endpoint().postReceive(EMPTY, round);
            var waiter = new FutureTask<>(() -> b.completions().take(Duration.ofDays(1)));
            kind.start(waiter);
            // The polls come before, while and after the waiter falls asleep.
            for (int polls = 0; polls <= round % 5; polls++) {
                LockSupport.parkNanos(100_000L * round);
                assertEquals(0, b.completions().poll(view -> {}, 8), "Completions before the Send");
            }
            a.endpoint().postSend(EMPTY, round);
            assertEquals("RECEIVE " + round + " SUCCESS", Side.describe(join(waiter)));
            a.succeeded(SEND, round);
        }
    }

    @ParameterizedTest(name = "{0}")
    @ValueSource(strings = {"PT0S", "PT0.001S", "P1D"})
    @Rule(
            id = "BUSY-4",
            source = "CompletionDispatcher.setSpinLimit",
            text = "Whatever the spin limit, a wait ends with its event, its timeout, an interrupt or the close.")
    void spinLimit(Duration limit) {
        connect();
        CompletionDispatcher completions = b.completions();
        refused(Status.INVALID_ARGUMENT, () -> completions.setSpinLimit(Duration.ofNanos(-1)), -1);
        completions.setSpinLimit(limit);
        for (int i = 0; i < 10; i++) {
            pair.sync();
        }
        refused(Status.TIMED_OUT, () -> completions.take(Duration.ofMillis(5)));
        // Fresh dispatchers, because one whose spinning has not paid may skip it.
        for (Status status : List.of(Status.INTERRUPTED, Status.CLOSED)) {
            CompletionDispatcher fresh = b.adapter().createCompletionDispatcher(1);
            fresh.setSpinLimit(limit);
            var waiter = new FutureTask<>(() -> refused(status, () -> fresh.take(Duration.ofMinutes(1))));
            Thread thread = Thread.ofVirtual().start(waiter);
            LockSupport.parkNanos(5_000_000);
            if (status == Status.CLOSED) {
                fresh.close();
            } else {
                thread.interrupt();
            }
            join(waiter);
        }
    }

    @ParameterizedTest(name = "{0}")
    @ValueSource(strings = {"PT0S", "PT0.00005S", "P1D"})
    @Rule(
            id = "BUSY-5",
            source = "EventDispatcher.wakeUp",
            text =
                    "A wake-up ends one await, whether that spins, sleeps or is yet to come. It ends no take, and loses no event.")
    void wakeUp(Duration spinLimit) {
        connect();
        CompletionDispatcher completions = b.completions();
        completions.setSpinLimit(spinLimit);
        for (int round = 0; round < 8; round++) {
            // After traffic, a waiter may sleep on the provider itself.
            pair.sync();
            var waiter = new FutureTask<>(() -> completions.await(Duration.ofDays(1)));
            (round % 4 == 3 ? Thread.ofVirtual() : Thread.ofPlatform().daemon()).start(waiter);
            LockSupport.parkNanos(round * 500_000L);
            completions.wakeUp();
            assertFalse(join(waiter), "Ready after a wake-up");
        }
        completions.wakeUp();
        completions.wakeUp();
        refused(Status.TIMED_OUT, () -> completions.take(Duration.ofMillis(5)));
        pair.sync();
        assertFalse(join(background(() -> completions.await(Duration.ofDays(1)))), "Ready after an early wake-up");
        long start = System.nanoTime();
        assertFalse(completions.await(Duration.ofMillis(10)), "Ready with no event");
        assertTrue(System.nanoTime() - start >= 5_000_000, "A wake-up ended a second await");
        completions.close();
        completions.wakeUp();
    }
}
