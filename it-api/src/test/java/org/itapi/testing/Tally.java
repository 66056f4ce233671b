package org.itapi.testing;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import org.itapi.CompletionFields;
import org.itapi.ConnectionEvent;
import org.itapi.Operation;
import org.itapi.Status;

/** Checks one connection's promise: each accepted operation completes once and in order, and one event is the last. */
public final class Tally {
    private long sends;
    private long receives;
    private long sendsDone;
    private long receivesDone;
    private boolean failed;
    private ConnectionEvent terminal;

    /** Returns the cookie for the next post to the send queue. */
    public long send() {
        return sends++;
    }

    /** Returns the cookie for the next receive. */
    public long receive() {
        return receives++;
    }

    public void completed(CompletionFields completion) {
        long expected = completion.operation() == Operation.RECEIVE ? receivesDone++ : sendsDone++;
        assertEquals(expected, completion.cookie(), "a completion was lost, repeated or overtaken");
        assertNotEquals(Status.PROVIDER_ERROR, completion.status());
        failed |= !completion.isSuccess();
    }

    public void happened(ConnectionEvent event) {
        assertFalse(isEnded(), () -> event + " came after " + terminal);
        assertNotEquals(Status.PROVIDER_ERROR, event.status(), event::toString);
        terminal = event.isTerminal() ? event : null;
    }

    public boolean hasFailed() {
        return failed;
    }

    public boolean isEnded() {
        return terminal != null;
    }

    public ConnectionEvent terminal() {
        return terminal;
    }

    public long unfinishedSends() {
        return sends - sendsDone;
    }

    public long completions() {
        return sendsDone + receivesDone;
    }

    /** Call it after the terminal event, once the completion dispatcher has been drained. */
    public void assertSettled() {
        assertTrue(isEnded(), "no terminal event");
        assertEquals(sends + receives, completions(), () -> "operations were left unfinished by " + terminal);
    }
}
