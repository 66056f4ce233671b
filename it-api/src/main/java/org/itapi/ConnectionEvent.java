package org.itapi;

import java.util.Optional;

/**
 * A change in an endpoint's connection. Immutable.
 *
 * <p>Manual: {@code it_ep_connect(3)}.
 */
public interface ConnectionEvent extends Event {
    /** What happened. Open to new constants. */
    enum Kind {
        /** The peer accepted a three-way connect or a socket conversion, which this side must now finish. */
        ACCEPT_ARRIVED,
        /** The connection is up. Queued before any successful completion. */
        ESTABLISHED,
        /** The peer sends no more, and this side may go on; see {@link EndpointOptions#withHalfClose}. */
        HALF_CLOSED,
        /** Terminal: the peer turned the request away. */
        REJECTED,
        /** Terminal: no connection came about, for another reason. */
        FAILED,
        /** Terminal: either side ended the connection in order. */
        DISCONNECTED,
        /** Terminal: the connection failed. */
        BROKEN
    }

    /** Returns the endpoint. */
    Endpoint endpoint();

    /** Returns what happened. */
    Kind kind();

    /** Returns a copy of the peer's private data from its accept or reject, which InfiniBand pads with zeros. */
    byte[] privateData();

    /** Returns the addresses and negotiated values, where the attempt got that far. */
    Optional<ConnectionInfo> info();

    /** Returns the first cause of a rejected, failed or broken connection. */
    Optional<Failure> failure();

    /** Returns the failure's status, or {@link Status#SUCCESS}. */
    default Status status() {
        return failure().map(Failure::status).orElse(Status.SUCCESS);
    }

    /** Tells whether this is the connection's last event. All of the endpoint's work has completed before it. */
    default boolean isTerminal() {
        return kind() == Kind.DISCONNECTED || failure().isPresent();
    }

    /** Returns this event, or throws its failure. */
    default ConnectionEvent orThrow() {
        if (failure().isPresent()) {
            throw new ItException(failure().get());
        }
        return this;
    }
}
