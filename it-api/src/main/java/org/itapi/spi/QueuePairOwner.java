package org.itapi.spi;

import java.time.Duration;
import java.util.Optional;
import org.itapi.ConnectionInfo;
import org.itapi.EndpointOptions;
import org.itapi.Failure;
import org.itapi.PeerAttributes;
import org.itapi.PeerIdentity;
import org.itapi.Status;
import org.jspecify.annotations.Nullable;

/** The runtime's side of one connection. Report only while holding {@link #lock()}. */
public interface QueuePairOwner extends WorkOwner {
    /** Returns the shared queue that receives come from, if there is one. */
    Optional<SharedQueue> sharedQueue();

    /** Returns the peer's entry. It is settled before the start, unless {@link #identify} revises it. */
    PeerAttributes peer();

    /**
     * Tells the runtime which user a connect has reached, so that it revises {@link #peer()}. Returns the failure to
     * end with, if the table denies that user.
     */
    Optional<Failure> identify(int user, boolean sameUser);

    /**
     * Tells the runtime whom a connect or a conversion has reached over TLS, before any data passes, so that it checks
     * the names and revises {@link #peer()}. Returns the failure to end with, if that peer is not wanted.
     *
     * @param isServer whether the peer had TLS's server role, and so must prove the name of its host
     */
    default Optional<Failure> authenticate(PeerIdentity identity, boolean isServer) {
        return Optional.of(
                Failure.of(Status.UNSUPPORTED, "This owner checks no names. Pass the call on to the runtime's."));
    }

    /** Returns how long a message may wait for a receive. */
    Duration receiverTimeout();

    /** Returns the time within which a vanished host must be noticed. */
    Duration peerTimeout();

    /** Reports the peer's accept of a three-way connect or a conversion. */
    void acceptArrived(ConnectionInfo info, byte[] privateData);

    /**
     * Reports that the connection is up, with the private data of the peer's accept. Completions that were reported
     * earlier are held until now. A second report only replaces the info.
     */
    void established(ConnectionInfo info, byte[] privateData);

    /** Reports that the connection has moved to its alternate path, which the info names. */
    default void pathMigrated(ConnectionInfo info) {}

    /** Reports that the peer sends no more, on an endpoint with {@link EndpointOptions#halfClose()}. */
    void halfClosed();

    /** Reports that the peer turned the connect away, which ends it. */
    void rejected(@Nullable ConnectionInfo info, byte[] privateData);

    /**
     * Reports the end: orderly if there is no cause. Whatever completed has been reported, and the provider no longer
     * touches the memory of any request. The runtime flushes the rest.
     */
    void ended(@Nullable Failure cause);
}
