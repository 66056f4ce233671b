package org.itapi.conformance.api;

import static org.itapi.Access.REMOTE_READ;
import static org.itapi.Access.REMOTE_WRITE;
import static org.itapi.LocalBuffer.EMPTY;
import static org.itapi.Operation.READ;
import static org.itapi.Operation.RECEIVE;
import static org.itapi.Operation.SEND;
import static org.itapi.Operation.WRITE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import java.util.List;
import java.util.Optional;
import org.itapi.Capability;
import org.itapi.ConnectionEvent;
import org.itapi.ConnectionEvent.Kind;
import org.itapi.ConnectionRequest;
import org.itapi.Counter;
import org.itapi.EndpointOptions;
import org.itapi.EndpointState;
import org.itapi.ItException;
import org.itapi.LocalMemoryRegion;
import org.itapi.PostFlags;
import org.itapi.RemoteBuffer;
import org.itapi.Status;
import org.itapi.conformance.Rule;
import org.itapi.conformance.harness.Bytes;
import org.itapi.conformance.harness.Side;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** An endpoint's states, and the end of a connection. */
final class EndpointRules extends ApiRules {
    @ParameterizedTest(name = "{0}")
    @ValueSource(strings = {"active", "passive", "both"})
    @Rule(
            id = "DISCONNECT-1",
            source = CONNECTIONS,
            text = "A disconnect by either side gives both one DISCONNECTED event, after their receives are flushed.")
    void orderlyDisconnect(String who) {
        connect();
        a.endpoint().postReceive(EMPTY, 1);
        b.endpoint().postReceive(EMPTY, 1);
        if (!who.equals("passive")) {
            a.endpoint().disconnect();
        }
        if (!who.equals("active")) {
            b.endpoint().disconnect();
        }
        for (Side side : List.of(a, b)) {
            ConnectionEvent event = side.event(Kind.DISCONNECTED);
            assertTrue(event.isTerminal() && event.failure().isEmpty(), "The event is terminal and has no failure");
            assertEquals(EndpointState.NON_OPERATIONAL, side.endpoint().state());
            assertEquals(1, side.completions().pending(), "Completions before the terminal event");
            side.completed(RECEIVE, 1, Status.FLUSHED);
            side.endpoint().disconnect();
        }
        a.staysQuiet();
        assertEquals(0, b.connections().pending(), "Further events");
    }

    @Test
    @Rule(
            id = "DISCONNECT-2",
            source = CONNECTIONS,
            text =
                    "A disconnect delivers the work posted before it, and what arrived completes before the terminal event.")
    void disconnectDelivers() {
        connect();
        LocalMemoryRegion source = a.filled(LARGE, 1);
        LocalMemoryRegion sink = a.sink(LARGE);
        LocalMemoryRegion target = b.memory(LARGE, REMOTE_WRITE, REMOTE_READ);
        LocalMemoryRegion inbox = b.memory(LARGE);
        b.endpoint().postReceive(inbox.buffer(), 1);
        a.endpoint().postWrite(source.buffer(), target.remoteBuffer(), 2);
        a.endpoint().postRead(sink.buffer(), target.remoteBuffer(), 3);
        a.endpoint().postSend(source.buffer(), 4, PostFlags.UNSIGNALLED.with(PostFlags.MORE));
        a.endpoint().disconnect();
        b.event(Kind.DISCONNECTED);
        assertEquals(Optional.of("RECEIVE 1 SUCCESS"), b.completions().tryTake().map(Side::describe));
        a.event(Kind.DISCONNECTED);
        assertEquals(2, a.completions().pending(), "Completions before the terminal event");
        a.succeeded(WRITE, 2);
        a.succeeded(READ, 3);
        Bytes.assertSame(source.segment(), sink.segment(), "The Read");
        Bytes.assertSame(source.segment(), inbox.segment(), "The Send");
    }

    @Test
    @Rule(
            id = "DISCONNECT-3",
            source = CONNECTIONS,
            text = "A side that accepts, sends and disconnects at once still delivers its message.")
    void acceptSendDisconnect() {
        open();
        a.endpoint().postReceive(EMPTY, 1);
        ConnectionRequest request = pair.request();
        assumeFalse(request.info().peerSendsFirst(), "The start-up protocol in use makes the active side send first.");
        request.accept(b.endpoint());
        b.endpoint().postSend(EMPTY, 2);
        b.endpoint().disconnect();
        ConnectionEvent established = b.event(Kind.ESTABLISHED);
        assumeFalse(
                established.info().orElseThrow().peerSendsFirst(),
                "The start-up protocol in use makes the active side send first.");
        a.event(Kind.ESTABLISHED);
        a.event(Kind.DISCONNECTED);
        a.succeeded(RECEIVE, 1);
        b.event(Kind.DISCONNECTED);
    }

    @Test
    @Rule(
            id = "DISCONNECT-4",
            source = "EndpointState.DISCONNECTING",
            text = "While a disconnect delivers earlier work, new work is flushed behind it.",
            needs = Capability.RECEIVER_WAIT)
    void workAfterDisconnect() {
        connectPatiently(DEFAULTS);
        LocalMemoryRegion target = b.memory(8, REMOTE_READ, REMOTE_WRITE);
        a.endpoint().postSend(EMPTY, 1);
        a.endpoint().postRead(a.sink(8).buffer(), target.remoteBuffer(), 2);
        a.endpoint().disconnect();
        assertEquals(EndpointState.DISCONNECTING, a.endpoint().state());
        a.endpoint().postWrite(a.filled(8, 1).buffer(), target.remoteBuffer(), 3);
        b.endpoint().postReceive(EMPTY, 4);
        a.succeeded(SEND, 1);
        a.succeeded(READ, 2);
        a.completed(WRITE, 3, Status.FLUSHED);
        a.event(Kind.DISCONNECTED);
        b.event(Kind.DISCONNECTED);
        Bytes.assertZero(target.segment(), "The target of the late Write");
    }

    @Test
    @Rule(
            id = "DISCONNECT-5",
            source = "EndpointOptions.withDisconnectTimeout",
            text = "A disconnect that cannot deliver breaks the connection at its deadline.",
            needs = Capability.RECEIVER_WAIT)
    void disconnectDeadline() {
        connectPatiently(DEFAULTS.withDisconnectTimeout(SHORT));
        a.endpoint().postSend(EMPTY, 1, PostFlags.UNSIGNALLED);
        a.endpoint().postRead(a.sink(8).buffer(), b.memory(8, REMOTE_READ).remoteBuffer(), 2);
        a.endpoint().disconnect();
        assertEquals(Status.TIMED_OUT, a.event(Kind.BROKEN).status());
        assertEquals(0, a.endpoint().statistics().outstandingSends());
        assertEquals(0, a.endpoint().statistics().operations(READ), "Reads that succeeded");
    }

    @Test
    @Rule(
            id = "DISCONNECT-6",
            source = "EndpointOptions.withHalfClose",
            text = "An endpoint that asked for half-close goes on sending after its peer disconnects.",
            needs = Capability.HALF_CLOSE)
    void halfClose() {
        connect(DEFAULTS, DEFAULTS.withHalfClose(true));
        LocalMemoryRegion source = b.filled(64, 1);
        LocalMemoryRegion sink = a.memory(64);
        a.endpoint().postReceive(sink.buffer(), 1);
        a.endpoint().disconnect();
        assertFalse(b.event(Kind.HALF_CLOSED).isTerminal());
        assertEquals(EndpointState.CONNECTED, b.endpoint().state());
        b.endpoint().postSend(source.buffer(), 2);
        a.succeeded(RECEIVE, 1);
        Bytes.assertSame(source.segment(), sink.segment(), "The message");
        b.endpoint().disconnect();
        a.event(Kind.DISCONNECTED);
        b.event(Kind.DISCONNECTED);
    }

    @ParameterizedTest(name = "{0}")
    @EnumSource(names = {"DISCONNECTED", "BROKEN", "REJECTED"})
    @Rule(
            id = "STATE-1",
            source = "Endpoint.reset",
            text = "After a disconnect, a break or a rejection, a reset endpoint connects again, in either role.")
    void resetAndReuse(Kind end) {
        open();
        if (end == Kind.REJECTED) {
            pair.request().reject();
        } else {
            pair.connect().sync();
            if (end == Kind.BROKEN) {
                a.endpoint()
                        .postRead(a.sink(8).buffer(), b.memory(8, REMOTE_WRITE).remoteBuffer(), 1);
                failed(a, READ, 1);
            } else {
                a.endpoint().disconnect();
            }
            b.terminal();
        }
        a.terminal();
        for (Side side : List.of(a, b)) {
            side.endpoint().reset();
            assertEquals(EndpointState.UNCONNECTED, side.endpoint().state());
            assertEquals(Optional.empty(), side.endpoint().connection());
        }
        pair.reversed().connect().sync();
        pair.sync();
    }

    @Test
    @Rule(
            id = "STATE-2",
            source = "EndpointState",
            text = "Before a connection, posts other than receives are refused; a reset and a disconnect do nothing.")
    void unconnected() {
        open();
        refused(Status.INVALID_STATE, () -> a.endpoint().postSend(EMPTY, 1), EndpointState.UNCONNECTED);
        assertThrows(ItException.class, a.endpoint()::confirm);
        a.endpoint().reset();
        a.endpoint().disconnect();
        assertEquals(EndpointState.UNCONNECTED, a.endpoint().state());
        ConnectionRequest request = pair.request();
        refused(
                Status.INVALID_STATE,
                () -> a.endpoint().postWrite(EMPTY, RemoteBuffer.EMPTY, 1),
                EndpointState.ACTIVE_PENDING1);
        request.accept(b.endpoint());
        pair.established().sync();
    }

    @Test
    @Rule(
            id = "STATE-3",
            source = "EndpointState",
            text =
                    "Connect, reset, confirm and modify are refused in each state that they do not fit, and leave it unchanged.")
    void callsOutOfTurn() {
        open();
        ConnectionRequest request = pair.request();
        assertBusy(EndpointState.ACTIVE_PENDING1);
        request.accept(b.endpoint());
        pair.established();
        assertBusy(EndpointState.CONNECTED);
        pair.sync();
        a.endpoint().disconnect();
        a.terminal();
        refused(Status.INVALID_STATE, () -> a.endpoint().connect(b.address()), EndpointState.NON_OPERATIONAL);
        refused(Status.INVALID_STATE, () -> a.endpoint().modify(DEFAULTS));
    }

    @Test
    @Rule(
            id = "STATE-4",
            source = "Endpoint.modify",
            text = "An unconnected endpoint takes new options while nothing is posted, and they then apply.")
    void modify() {
        open();
        assertSame(a.zone(), a.endpoint().zone());
        a.endpoint().modify(DEFAULTS.withReceiveDepth(1).withSendDepth(7));
        assertEquals(7, a.endpoint().options().sendDepth());
        a.endpoint().postReceive(EMPTY, 1);
        refused(Status.QUEUE_FULL, () -> a.endpoint().postReceive(EMPTY, 2));
        refused(Status.INVALID_STATE, () -> a.endpoint().modify(DEFAULTS));
        assertEquals(1, a.endpoint().options().receiveDepth());
        pair.connect();
        b.endpoint().postSend(EMPTY, 3);
        a.succeeded(RECEIVE, 1);
    }

    @Test
    @Rule(
            id = "RNR-1",
            source = NO_RECEIVE,
            text = "A Send that finds no receive waits for one, holds the traffic behind it, and is counted.",
            needs = Capability.RECEIVER_WAIT)
    void sendWaits() {
        connectPatiently(DEFAULTS);
        LocalMemoryRegion source = a.filled(64, 1);
        LocalMemoryRegion sink = b.memory(64);
        LocalMemoryRegion target = b.memory(64, REMOTE_WRITE);
        a.endpoint().postSend(source.buffer(), 1, PostFlags.UNSIGNALLED);
        a.endpoint().postWrite(source.buffer(), target.remoteBuffer(), 2, PostFlags.UNSIGNALLED);
        eventually(() -> b.endpoint().statistics().count(Counter.RECEIVER_WAITS) > 0, "the wait is counted");
        b.staysQuiet();
        Bytes.assertZero(target.segment(), "The target of the Write behind the Send");
        b.endpoint().postReceive(sink.buffer(), 3);
        b.succeeded(RECEIVE, 3);
        assertEquals(1, b.endpoint().statistics().count(Counter.RECEIVER_WAITS));
        pair.sync();
        Bytes.assertSame(source.segment(), sink.segment(), "The message");
        Bytes.assertSame(source.segment(), target.segment(), "The Write");
    }

    @Test
    @Rule(
            id = "RNR-2",
            source = NO_RECEIVE,
            text =
                    "With no receive by the timeout the connection ends, and the cause goes to the sides that the capabilities name.")
    void sendTimesOut() {
        EndpointOptions brief = DEFAULTS.withReceiverTimeout(SHORT);
        connect(brief, brief);
        long start = System.nanoTime();
        a.endpoint().postSend(a.memory(8).buffer(), 1);
        ConnectionEvent sender = a.terminal();
        long waited = System.nanoTime() - start;
        ConnectionEvent receiver = b.terminal();
        if (has(Capability.RECEIVER_WAIT) || has(Capability.RECEIVER_RETRY)) {
            assertEquals(Status.RECEIVER_NOT_READY, sender.status(), "The sender's cause");
        }
        if (has(Capability.RECEIVER_WAIT)) {
            assertEquals(Status.RECEIVER_NOT_READY, receiver.status(), "The receiver's cause");
            assertTrue(waited >= SHORT.toNanos(), "The Send waited only %d ms".formatted(waited / 1_000_000));
        }
        assertEquals(1, a.next().cookie());
    }

    @Test
    @Rule(
            id = "RNR-3",
            source = NO_RECEIVE,
            text = "A Send is retried until a late receive is posted.",
            needs = Capability.RECEIVER_RETRY)
    void sendIsRetried() {
        EndpointOptions patient = DEFAULTS.withReceiverTimeout(arrival());
        connect(patient, patient);
        a.endpoint().postSend(EMPTY, 1);
        b.staysQuiet();
        b.endpoint().postReceive(EMPTY, 2);
        b.succeeded(RECEIVE, 2);
        a.succeeded(SEND, 1);
    }

    @Test
    @Rule(
            id = "RNR-4",
            source = NO_RECEIVE,
            text = "A Send that waits holds up no other endpoint, and is still delivered after its sender disconnects.",
            needs = Capability.RECEIVER_WAIT)
    void waitingSendIsAlone() {
        connectPatiently(DEFAULTS);
        a.endpoint().postSend(EMPTY, 1);
        a.endpoint().disconnect();
        eventually(() -> b.endpoint().statistics().count(Counter.RECEIVER_WAITS) > 0, "the wait is counted");
        pair.sibling().connect().sync();
        b.endpoint().postReceive(EMPTY, 2);
        b.succeeded(RECEIVE, 2);
        b.event(Kind.DISCONNECTED);
    }

    private void assertBusy(EndpointState state) {
        refused(Status.INVALID_STATE, () -> a.endpoint().connect(b.address()), state);
        refused(Status.INVALID_STATE, a.endpoint()::reset, state);
        refused(Status.INVALID_STATE, () -> a.endpoint().modify(DEFAULTS));
        assertThrows(ItException.class, a.endpoint()::confirm);
        assertEquals(state, a.endpoint().state());
    }
}
