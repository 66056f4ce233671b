package org.itapi.runtime.connection;

import java.time.Duration;
import java.util.Optional;
import org.itapi.ConnectionInfo;
import org.itapi.Failure;
import org.itapi.PeerAttributes;
import org.itapi.PeerIdentity;
import org.itapi.runtime.ring.RingOwner;
import org.itapi.runtime.ring.RingWorker;
import org.itapi.runtime.work.EndpointQueues;
import org.itapi.runtime.work.SharedIntake;
import org.itapi.runtime.work.WorkReports;
import org.itapi.spi.QueuePair;
import org.itapi.spi.QueuePairOwner;
import org.itapi.spi.SharedQueue;
import org.jspecify.annotations.Nullable;

/** What a connection's provider calls: its completions go to the endpoint's queues, and the rest to the connection. */
final class PairOwner extends WorkReports implements QueuePairOwner, RingOwner {
    private final Connection connection;
    private final @Nullable SharedIntake shared;
    private @Nullable QueuePair proposer;
    private @Nullable RingWorker proposed;

    PairOwner(Connection connection, EndpointQueues queues) {
        super(queues);
        this.connection = connection;
        shared = queues.shared;
    }

    @Override
    public void propose(QueuePair pair, RingWorker worker) {
        proposer = pair;
        proposed = worker;
    }

    /** Shares the rings with the pair that the provider has made, and returns its worker; or null if it has none. */
    @SuppressWarnings("ReferenceEquality") // A wrapper may call itself equal.
    @Nullable
    RingWorker agree(QueuePair made) {
        RingWorker worker = made == proposer ? proposed : null;
        if (worker != null) {
            shareRings(worker);
        }
        return worker;
    }

    @Override
    public Optional<SharedQueue> sharedQueue() {
        return Optional.ofNullable(shared).map(intake -> intake.pool.provider);
    }

    @Override
    public PeerAttributes peer() {
        return connection.peer();
    }

    @Override
    public Optional<Failure> identify(int user, boolean sameUser) {
        return connection.identify(user, sameUser);
    }

    @Override
    public Optional<Failure> authenticate(PeerIdentity identity, boolean isServer) {
        return connection.authenticate(identity, isServer);
    }

    @Override
    public Duration receiverTimeout() {
        Optional<Duration> own = options().receiverTimeout();
        return own.isPresent() ? own.get() : peer().latencyDomain().receiverTimeout();
    }

    @Override
    public Duration peerTimeout() {
        return options().peerTimeout().orElse(peer().latencyDomain().peerTimeout());
    }

    @Override
    public void acceptArrived(ConnectionInfo info, byte[] privateData) {
        connection.acceptArrived(info, privateData);
    }

    @Override
    public void established(ConnectionInfo info, byte[] privateData) {
        connection.established(info, privateData);
    }

    @Override
    public void pathMigrated(ConnectionInfo info) {
        connection.pathMigrated(info);
    }

    @Override
    public void halfClosed() {
        // What has arrived completes before the event.
        collect();
        connection.halfClosed();
    }

    @Override
    public void rejected(@Nullable ConnectionInfo info, byte[] privateData) {
        connection.rejected(info, privateData);
    }

    @Override
    public void ended(@Nullable Failure cause) {
        connection.ended(cause);
    }

    @Override
    public void receiverWaited(long sinceNs) {
        connection.receiverWaited(sinceNs);
    }
}
