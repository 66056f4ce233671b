package org.itapi.conformance.api;

import static org.itapi.Operation.LINK;
import static org.itapi.Operation.WRITE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;
import org.itapi.Access;
import org.itapi.Capability;
import org.itapi.Completion;
import org.itapi.ConnectionEvent;
import org.itapi.ConnectionEvent.Kind;
import org.itapi.EndpointOptions;
import org.itapi.EndpointState;
import org.itapi.ItException;
import org.itapi.LocalBuffer;
import org.itapi.Operation;
import org.itapi.RemoteBuffer;
import org.itapi.RemoteMemoryRegion;
import org.itapi.RemoteMemoryRegion.Scope;
import org.itapi.Status;
import org.itapi.conformance.harness.Bytes;
import org.itapi.conformance.harness.Pair;
import org.itapi.conformance.harness.RuleSet;
import org.itapi.conformance.harness.Side;
import org.junit.jupiter.api.function.Executable;
import org.opentest4j.AssertionFailedError;

/** What the API rules share: two sides, {@code a} active and {@code b} passive, and checks on them. */
@SuppressWarnings("NullAway.Init") // Each rule starts with open() or connect().
abstract class ApiRules extends RuleSet {
    static final String COMPLETION = "Promise 1, completion";
    static final String NO_LOST_EVENTS = "Promise 2, no lost events";
    static final String ORDER = "Promise 3, order";
    static final String FENCES = "Promise 4, fences";
    static final String PROTECTION = "Promise 5, protection";
    static final String CLOSE = "Promise 6, close";
    static final String CONNECTIONS = "Promise 7, connections";
    static final String NO_RECEIVE = "Promise 8, no receive posted";
    static final String PROGRESS = "Promise 9, progress";
    static final String CAPABILITIES = "Promise 10, capabilities are true";

    static final EndpointOptions DEFAULTS = EndpointOptions.defaults();
    /** Larger than a frame, a ring or a socket's first window. */
    static final int LARGE = 1 << 20;
    /** For a deadline that a rule wants to see pass. */
    static final Duration SHORT = Duration.ofMillis(200);

    Pair pair;
    Side a;
    Side b;

    /** Opens the two sides. */
    final void open() {
        pair = fixture().pair();
        a = pair.active();
        b = pair.passive();
    }

    /** Opens and connects the two sides. */
    final void connect() {
        connect(DEFAULTS, DEFAULTS);
    }

    final void connect(EndpointOptions active, EndpointOptions passive) {
        open();
        a.use(active);
        b.use(passive);
        pair.connect();
    }

    /** Connects so that a Send from {@code a} waits for its receive for as long as the rule may take. */
    final void connectPatiently(EndpointOptions active) {
        fixture().require(Capability.RECEIVER_WAIT);
        connect(active, DEFAULTS.withReceiverTimeout(arrival().multipliedBy(3)));
    }

    final boolean has(Capability capability) {
        return fixture().has(capability);
    }

    final Duration arrival() {
        return fixture().arrival();
    }

    /** Makes a window of whichever scope the adapter has, or skips the rule. */
    final RemoteMemoryRegion window(Side side) {
        assumeTrue(
                has(Capability.NARROW_WINDOWS) || has(Capability.WIDE_WINDOWS),
                "The adapter lacks NARROW_WINDOWS and WIDE_WINDOWS.");
        return side.zone().createRemoteRegion();
    }

    /** Makes a window of one scope, or skips the rule. */
    final RemoteMemoryRegion window(Side side, Scope scope) {
        fixture().require(scope == Scope.NARROW ? Capability.NARROW_WINDOWS : Capability.WIDE_WINDOWS);
        return side.zone().createRemoteRegion(scope);
    }

    /** Links a window, and waits until that is complete. */
    static RemoteBuffer link(Side side, RemoteMemoryRegion window, LocalBuffer memory, Access... access) {
        RemoteBuffer key = side.endpoint().postLink(window, memory, -4, access);
        side.succeeded(LINK, -4);
        return key;
    }

    /** Writes from the active side, and waits until the data is in place. */
    static void write(Pair pair, LocalBuffer source, RemoteBuffer target) {
        pair.active().endpoint().postWrite(source, target, -5);
        pair.active().succeeded(WRITE, -5);
        pair.sync();
    }

    /** Checks that a call throws a status, with a message that has each of the given numbers or words. */
    static ItException refused(Status status, Executable call, Object... mentions) {
        ItException refusal = assertThrows(ItException.class, call, "The call must be refused with " + status);
        assertEquals(status, refusal.status(), refusal::getMessage);
        String message = refusal.failure().message();
        assertFalse(message.isBlank(), "The refusal gives no reason");
        for (Object mention : mentions) {
            assertTrue(
                    message.contains(mention.toString()),
                    () -> "The message must name %s: %s".formatted(mention, message));
        }
        return refusal;
    }

    final void bothBreak(Status cause) {
        bothBreak(pair, cause);
    }

    /** Checks that the connection ends on both sides, and with this cause where the adapter reports causes. */
    final void bothBreak(Pair ends, Status cause) {
        breaks(ends.passive(), "passive", cause);
        breaks(ends.active(), "active", cause);
    }

    /** Checks that one side's connection ends, and with one of these causes where the adapter reports causes. */
    final ConnectionEvent breaks(Side side, String role, Status... causes) {
        ConnectionEvent event = side.terminal();
        if (has(Capability.BREAK_CAUSES)) {
            String what = "The %s side's terminal event, %s".formatted(role, Side.describe(event));
            assertEquals(Kind.BROKEN, event.kind(), what);
            assertOneOf(event.status(), what, causes);
        }
        assertEquals(EndpointState.NON_OPERATIONAL, event.endpoint().state());
        return event;
    }

    /** Checks that the next completion is that of an operation which failed. */
    static Completion failed(Side side, Operation operation, long cookie) {
        Completion completion = side.next();
        assertEquals(
                operation + " " + cookie, completion.operation() + " " + completion.cookie(), "The next completion");
        assertFalse(completion.isSuccess(), () -> "The operation must fail: " + Side.describe(completion));
        assertEquals(0, completion.length(), "The length of a failed operation");
        return completion;
    }

    static void assertOneOf(Status actual, String what, Status... allowed) {
        if (!List.of(allowed).contains(actual)) {
            String expected = Arrays.stream(allowed).map(Status::name).collect(Collectors.joining(" or "));
            throw new AssertionFailedError(
                    "%s: expected %s, but was %s".formatted(what, expected, actual), expected, actual);
        }
    }

    /** Checks private data, which an adapter without exact lengths pads with zeros. */
    final void assertPrivateData(byte[] sent, byte[] arrived) {
        int length = has(Capability.EXACT_PRIVATE_DATA) ? sent.length : Math.max(sent.length, arrived.length);
        Bytes.assertSame(Arrays.copyOf(sent, length), arrived, "The private data");
    }

    /** Waits for something that raises no event. */
    final void eventually(BooleanSupplier condition, String what) {
        long deadline = System.nanoTime() + arrival().toNanos();
        while (!condition.getAsBoolean()) {
            assertTrue(System.nanoTime() - deadline < 0, "Timed out waiting until " + what);
            LockSupport.parkNanos(1_000_000);
        }
    }

    /** Starts work on another thread. */
    static <T> Future<T> background(Callable<T> work) {
        var task = new FutureTask<>(work);
        Thread.ofPlatform().daemon().start(task);
        return task;
    }

    /** Starts a call on another thread, and returns once it is blocked. */
    final <T> Future<T> blocked(Callable<T> call) {
        var task = new FutureTask<>(call);
        awaitParked(Thread.ofPlatform().daemon().start(task));
        return task;
    }

    final void awaitParked(Thread thread) {
        eventually(
                () -> thread.getState() != Thread.State.RUNNABLE && thread.getState() != Thread.State.BLOCKED,
                "the waiting thread parks");
    }

    /** Waits for work on another thread, and throws what it threw. */
    final <T> T join(Future<T> work) {
        try {
            return work.get(arrival().multipliedBy(2).toNanos(), TimeUnit.NANOSECONDS);
        } catch (ExecutionException e) {
            throw new AssertionFailedError("Another thread failed: " + e.getCause(), e);
        } catch (InterruptedException | TimeoutException e) {
            throw new AssertionFailedError("Another thread did not finish in time.", e);
        }
    }
}
