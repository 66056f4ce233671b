package org.itapi.conformance.harness;

import java.time.Duration;
import org.itapi.ConnectOptions;
import org.itapi.ConnectionEvent.Kind;
import org.itapi.ConnectionRequest;
import org.itapi.LocalBuffer;
import org.itapi.Operation;
import org.itapi.RemoteBuffer;

/** The two ends of a connection. The active side makes the request. */
public record Pair(Side active, Side passive) {
    /** Connects the two sides' endpoints, and consumes the events. Either may then send first. */
    public Pair connect() {
        request().accept(passive.endpoint());
        return established();
    }

    /** Starts to connect, and returns the request as the passive side sees it. */
    public ConnectionRequest request() {
        return request(ConnectOptions.defaults());
    }

    public ConnectionRequest request(ConnectOptions options) {
        Duration timeout = options.timeout().orElse(active.fixture().arrival());
        active.endpoint().connect(passive.address(), options.withTimeout(timeout));
        return passive.take(passive.requests(), "a connection request");
    }

    /** Waits until both sides are established, and releases a passive side whose output is held. */
    public Pair established() {
        active.event(Kind.ESTABLISHED);
        passive.event(Kind.ESTABLISHED);
        if (passive.endpoint().connection().orElseThrow().peerSendsFirst()) {
            active.endpoint().postWrite(LocalBuffer.EMPTY, RemoteBuffer.EMPTY, -1);
            active.succeeded(Operation.WRITE, -1);
        }
        return this;
    }

    /** Returns the same connection with the roles swapped. */
    public Pair reversed() {
        return new Pair(passive, active);
    }

    /** Returns a second pair of endpoints in the same zones, with dispatchers of their own and not yet connected. */
    public Pair sibling() {
        return new Pair(active.sibling(), passive.sibling());
    }

    /** Passes an empty Send from active to passive. That shows a live connection, and puts earlier Writes in place. */
    public void sync() {
        passive.endpoint().postReceive(LocalBuffer.EMPTY, -2);
        active.endpoint().postSend(LocalBuffer.EMPTY, -3);
        active.succeeded(Operation.SEND, -3);
        passive.succeeded(Operation.RECEIVE, -2);
    }
}
