package org.itapi.runtime.connection;

import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import org.itapi.AsyncEvent;
import org.itapi.Capability;
import org.itapi.ConnectOptions;
import org.itapi.ConnectionEvent.Kind;
import org.itapi.ConnectionInfo;
import org.itapi.Counter;
import org.itapi.Failure;
import org.itapi.LatencyDomain;
import org.itapi.PeerAttributes;
import org.itapi.PeerIdentity;
import org.itapi.Status;
import org.itapi.cm.EndpointMachine.Action;
import org.itapi.cm.EndpointMachine.Event;
import org.itapi.runtime.flight.Flight;
import org.itapi.runtime.handle.Deadlines;
import org.itapi.runtime.handle.Errors;
import org.itapi.runtime.jvm.RunClock;
import org.itapi.runtime.ring.RingWorker;
import org.itapi.runtime.ring.WaitReason;
import org.itapi.runtime.ring.WaitSource;
import org.itapi.runtime.settings.Settings;
import org.itapi.runtime.work.EndpointQueues;
import org.itapi.spi.QueuePair;
import org.jspecify.annotations.Nullable;

/** One connection of an endpoint, from its start to its terminal event: it performs the endpoint machine's actions. */
final class Connection {
    private static final byte[] NO_DATA = {};

    volatile @Nullable ConnectionInfo info;
    /** Where the peer is, for reports, before there is any info. */
    volatile @Nullable InetSocketAddress target;

    boolean converting;

    private final EndpointLifecycle endpoint;
    private final AdapterParts adapter;
    private final EndpointQueues queues;
    private final PairOwner owner;

    private Peer identity;
    private volatile PeerAttributes peer;
    private @Nullable QueuePair pair;
    private @Nullable RingWorker worker;
    private Deadlines.@Nullable Timer deadline;
    /** When it started, and later when it was established. */
    private long sinceNs = System.nanoTime();

    private int deadlines;
    private boolean starting;
    private boolean wasUp;
    private volatile boolean announced;
    private boolean confirmed;
    private boolean leaving;
    private boolean disconnected;

    Connection(EndpointLifecycle endpoint, Peer identity) {

        this.endpoint = endpoint;
        this.identity = identity;
        adapter = endpoint.adapter;
        queues = endpoint.queues;
        owner = new PairOwner(this, queues);
        peer = PeerAttributes.defaults();
    }

    void start(@Nullable Duration timeout, BiConsumer<Connection, QueuePair> start) {
        Peers.Verdict verdict = adapter.peers().judge(identity);
        peer = verdict.attributes();
        // Where users count, the verdict waits until the provider has identified the peer.
        boolean provisional = identity.user().isEmpty() && adapter.features().has(Capability.PEER_USERS);
        if (verdict.denial().isPresent() && !provisional && identity.isOutgoing()) {
            adapter.totals().count(Counter.DENIED_PEERS);
            ended(verdict.denial().get());
            return;
        }
        QueuePair made = queues.memory.provider.createQueuePair(owner);
        pair = made;
        worker = owner.agree(made);
        setDeadline(
                timeout != null ? timeout : peer.latencyDomain().connectTimeout(),
                "The connection was not established");
        start.accept(this, offerReceives(made));
    }

    private QueuePair offerReceives(QueuePair made) {
        starting = true;
        queues.receives.attach(made, worker);
        starting = false;
        return made;
    }

    ConnectOptions withDeadline(ConnectOptions options) {
        return options.timeout().isPresent()
                ? options
                : options.withTimeout(peer.latencyDomain().connectTimeout());
    }

    /** Forgets a start that threw. */
    void giveUp() {
        owner.giveUp();
        announced = true;
        cancelDeadline();
        queues.receives.detach();
    }

    void confirm() {
        if (converting || confirmed) {
            throw Errors.of(
                    Status.INVALID_STATE,
                    "There is nothing to confirm: that is done, or this is a conversion, which the first post finishes.");
        }
        confirmed = true;
        Objects.requireNonNull(pair).confirm();
    }

    void disconnect() {
        switch (endpoint.fire(Event.DISCONNECT)) {
            case ABORT ->
                abort(Failure.of(
                        Status.ABORTED, "The application disconnected before the connection was established."));
            case DRAIN -> {
                leaving = true;
                queues.sends.seal();
                if (queues.mayComplete) {
                    setDeadline(
                            queues.options().disconnectTimeout().orElseGet(this::defaultDisconnectTimeout),
                            "The disconnect did not finish");
                    disconnectIfDrained();
                }
            }
            default -> {}
        }
    }

    private Duration defaultDisconnectTimeout() {
        LatencyDomain domain = peer.latencyDomain();
        return Settings.DISCONNECT_TIMEOUT
                .given()
                .filter(_ -> domain == LatencyDomain.LOCAL)
                .orElse(domain.connectTimeout());
    }

    void disconnectIfDrained() {
        if (owner.isLive()
                && pair != null
                && !disconnected
                && queues.mayComplete
                && queues.sends.isDrained()
                && queues.cause == null) {
            disconnected = true;
            pair.disconnect();
        }
    }

    void abort(Failure failure) {
        if (owner.isLive() && queues.cause == null) {
            queues.cause = failure;
            queues.sends.detach();
            if (starting) {
                // The provider cannot be told before it has started.
                adapter.deadlines().schedule(Duration.ZERO, () -> queues.locked(() -> tellProvider(failure)));
            } else {
                tellProvider(failure);
            }
        }
    }

    private void tellProvider(Failure failure) {
        if (owner.isLive() && pair != null) {
            pair.abort(failure);
        }
    }

    /** Breaks the connection if the peer table now gives its peer less. */
    void review() {
        if (owner.isLive()
                && (identity.user().isPresent() || !adapter.features().has(Capability.PEER_USERS))) {
            Peers.Verdict verdict = adapter.peers().judge(identity);
            // Until TLS has named the peer, nothing has been granted.
            boolean pending = identity.tls() != null && identity.tls().identity() == null;
            (pending ? verdict.denial() : verdict.lossFrom(peer)).ifPresent(this::abort);
        }
    }

    /** Closes the provider's pair. Called without the lock; a second caller waits for the first. */
    synchronized void closePair() {
        QueuePair old;
        queues.lock.lock();
        try {
            old = pair;
            pair = null;
            if (owner.isLive() && old != null) {
                queues.sends.detach();
                queues.receives.detach();
            }
        } finally {
            queues.lock.unlock();
        }
        if (old != null) {
            old.close();
        }
    }

    /** Ends a connection whose pair has been closed, or finishes an end that ran out of heap. */
    void closed(@Nullable Failure cause) {
        if (!announced) {
            finish(
                    cause != null || queues.mayComplete
                            ? cause
                            : Failure.of(
                                    Status.ABORTED, "The endpoint was closed before the connection was established."),
                    false,
                    NO_DATA);
        }
    }

    @Nullable
    InetSocketAddress localAddress() {
        ConnectionInfo known = info;
        return known == null ? null : known.localAddress();
    }

    InetSocketAddress remoteAddress() {
        ConnectionInfo known = info;
        InetSocketAddress address = known == null ? target : known.remoteAddress();
        return address != null ? address : new InetSocketAddress(identity.address(), 0);
    }

    void explainWaits(Set<WaitReason> reasons) {
        if (!queues.mayComplete) {
            reasons.add(WaitReason.CONNECTING);
            return;
        }
        if (worker != null) {
            worker.explainWaits(reasons);
        } else if (pair instanceof WaitSource source) {
            source.explainWaits(reasons);
        } else if (queues.sends.outstanding() > 0) {
            reasons.add(WaitReason.DEVICE);
        }
        if (queues.sends.isFenced()) {
            reasons.add(WaitReason.FENCE);
        }
        if (queues.sends.isDispatcherFull()) {
            reasons.add(WaitReason.DISPATCHER_FULL);
        }
    }

    void receiverWaited(long waitingSinceNs) {
        if (Flight.isOn()) {
            adapter.log().receiverWaited(this, RunClock.since(waitingSinceNs));
        }
    }

    boolean isAnnounced() {
        return announced;
    }

    PeerAttributes peer() {
        return peer;
    }

    Optional<Failure> identify(int user, boolean sameUser) {
        return revise(identity.withUser(user, sameUser));
    }

    Optional<Failure> authenticate(PeerIdentity proved, boolean isServer) {
        return revise(identity.withTls(Objects.requireNonNull(identity.tls()).proved(proved, isServer)));
    }

    private Optional<Failure> revise(Peer known) {
        identity = known;
        Peers.Verdict verdict = adapter.peers().judge(identity);
        peer = verdict.attributes();
        verdict.denial().ifPresent(_ -> adapter.totals().count(Counter.DENIED_PEERS));
        return verdict.denial();
    }

    void acceptArrived(ConnectionInfo details, byte[] privateData) {
        if (owner.isLive() && queues.cause == null && endpoint.fire(Event.ACCEPT_ARRIVED) == Action.REPORT_ACCEPT) {
            info = details;
            announce(Kind.ACCEPT_ARRIVED, privateData, null);
            if (converting && pair != null) {
                queues.sends.attach(pair, worker);
            }
        }
    }

    void established(ConnectionInfo details, byte[] privateData) {
        if (!owner.isLive() || (queues.cause != null && !queues.mayComplete)) {
            return;
        }
        boolean sending = converting && info != null;
        info = details;
        if (endpoint.fire(Event.ESTABLISHED) != Action.REPORT_ESTABLISHED) {
            return;
        }
        cancelDeadline();
        announce(Kind.ESTABLISHED, privateData, null);
        adapter.log().established(details, System.nanoTime() - sinceNs);
        sinceNs = System.nanoTime();
        queues.mayComplete = true;
        queues.collect();
        if (owner.isLive() && pair != null && !sending && queues.cause == null) {
            queues.sends.attach(pair, worker);
        }
        owner.resume();
        if (leaving && owner.isLive()) {
            disconnect();
        }
    }

    void pathMigrated(ConnectionInfo details) {
        if (owner.isLive()) {
            info = details;
            adapter.broadcasts().raise(AsyncEvent.Kind.PATH_MIGRATED, endpoint.handle, null);
        }
    }

    void halfClosed() {
        if (owner.isLive() && endpoint.fire(Event.HALF_CLOSED) == Action.REPORT_HALF_CLOSED) {
            announce(Kind.HALF_CLOSED, NO_DATA, null);
        }
    }

    void rejected(@Nullable ConnectionInfo details, byte[] privateData) {
        if (owner.isLive()) {
            info = details;
            Optional<Failure> refusal = Refusals.decode(privateData);
            finish(
                    refusal.orElse(Failure.of(
                            Status.REJECTED,
                            "The peer's application rejected the connection. Its private data may say why.")),
                    queues.cause == null,
                    refusal.isPresent() ? NO_DATA : privateData);
        }
    }

    void ended(@Nullable Failure cause) {
        if (owner.isLive()) {
            finish(cause, false, NO_DATA);
        }
    }

    private void finish(@Nullable Failure reported, boolean rejected, byte[] privateData) {
        owner.giveUp();
        cancelDeadline();
        Failure cause = queues.cause != null ? queues.cause : reported;
        // The state changes first, so that whoever takes a flushed completion sees it.
        wasUp |= endpoint.fire(Event.ENDED) == Action.REPORT_ENDED;
        if (!wasUp && cause == null) {
            cause = Failure.of(
                    Status.PEER_LOST, "The peer hung up before the connection was established. Check its log.");
        }
        queues.cause = cause;

        queues.flush();
        if (cause != null) {
            queues.counters.connectionFailed(cause.status());
        }
        adapter.log().ended(this, wasUp, System.nanoTime() - sinceNs, cause);
        if (wasUp && cause != null) {
            adapter.broadcasts().raise(AsyncEvent.Kind.ENDPOINT_ERROR, endpoint.handle, cause);
        }
        announce(
                wasUp ? cause == null ? Kind.DISCONNECTED : Kind.BROKEN : rejected ? Kind.REJECTED : Kind.FAILED,
                privateData,
                cause);
        announced = true;
    }

    private void announce(Kind kind, byte[] privateData, @Nullable Failure failure) {
        endpoint.events.add(new ConnectionChange(endpoint.handle, kind, privateData, info, failure));
    }

    private void setDeadline(Duration timeout, String what) {
        cancelDeadline();
        int mine = deadlines;
        deadline = adapter.deadlines()
                .schedule(
                        timeout,
                        () -> queues.locked(() -> {
                            if (owner.isLive() && mine == deadlines && endpoint.fire(Event.DEADLINE) == Action.ABORT) {
                                abort(Failure.of(
                                        Status.TIMED_OUT,
                                        "%s within %s. Check that the peer runs and answers, or allow more time."
                                                .formatted(what, timeout)));
                            }
                        }));
    }

    private void cancelDeadline() {
        deadlines++;
        if (deadline != null) {
            deadline.cancel();
            deadline = null;
        }
    }
}
