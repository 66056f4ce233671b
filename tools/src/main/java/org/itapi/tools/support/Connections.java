package org.itapi.tools.support;

import java.time.Duration;
import org.itapi.ConnectionEvent;
import org.itapi.ConnectionRequest;
import org.itapi.EventDispatcher;
import org.itapi.ItException;
import org.itapi.Status;

/** The waits that every tool's connections have in common. */
public final class Connections {
    /** How long a tool waits for a peer that should answer at once. Generous, for loaded and emulated machines. */
    public static final Duration PATIENCE = Duration.ofSeconds(60);

    private Connections() {}

    /** Waits for a client, however long it takes. */
    public static ConnectionRequest awaitRequest(EventDispatcher<ConnectionRequest> requests) {
        while (!requests.await(Duration.ofDays(1))) {
            // A server has no deadline.
        }
        return requests.take(PATIENCE);
    }

    /** Waits for the connection's last event, and throws its cause unless it ended in order. */
    public static void awaitEnd(EventDispatcher<ConnectionEvent> connections) {
        while (!connections.take(PATIENCE).orThrow().isTerminal()) {
            // The established event may still be queued.
        }
    }

    /** Runs a conversation, and tells whether it finished before the peer disconnected. Any other end is thrown. */
    public static boolean converse(EventDispatcher<ConnectionEvent> connections, Runnable conversation) {
        try {
            conversation.run();
            return true;
        } catch (ItException e) {
            if (e.status() != Status.FLUSHED) {
                throw e;
            }
            awaitEnd(connections);
            return false;
        }
    }
}
