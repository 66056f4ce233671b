package org.itapi.runtime;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Future;
import java.util.function.BiConsumer;
import org.itapi.AsyncEvent;
import org.itapi.Capability;
import org.itapi.ConnectOptions;
import org.itapi.ConnectionEvent.Kind;
import org.itapi.ConnectionInfo;
import org.itapi.Counter;
import org.itapi.Failure;
import org.itapi.PeerAttributes;
import org.itapi.Status;
import org.itapi.cm.EndpointMachine.Action;
import org.itapi.cm.EndpointMachine.Event;
import org.itapi.spi.QueuePair;
import org.itapi.spi.QueuePairOwner;
import org.itapi.spi.SharedQueue;
import org.jspecify.annotations.Nullable;

/** One connection of an endpoint, from its start to its terminal event: it performs the endpoint machine's actions. */
final class Connection extends Reports implements QueuePairOwner {
    private static final byte[] NO_DATA = {};

    volatile @Nullable ConnectionInfo info;
    boolean converting;

    private final RcEndpoint endpoint;
    private final Adapter adapter;
    private final @Nullable Srq shared;
    /** Shared receives that finished before the established event, or failed before the end. */
    private final List<Request> held = new ArrayList<>(0);

    private Peer identity;
    private volatile PeerAttributes peer;
    private @Nullable QueuePair pair;
    private @Nullable Future<?> deadline;
    private int deadlines;
    private boolean starting;
    private boolean wasUp;
    private volatile boolean announced;
    private boolean confirmed;
    private boolean leaving;
    private boolean disconnected;

    Connection(RcEndpoint endpoint, Peer identity) {
        super(endpoint);
        this.endpoint = endpoint;
        this.identity = identity;
        adapter = endpoint.zone.adapter;
        shared = endpoint.shared;
        peer = PeerAttributes.defaults();
    }

    void start(@Nullable Duration timeout, BiConsumer<Connection, QueuePair> start) {
        Peers.Verdict verdict = adapter.peers.judge(identity);
        peer = verdict.attributes();
        // Where users count, the verdict waits until the provider has identified the peer.
        boolean provisional = identity.user().isEmpty() && adapter.features.has(Capability.PEER_USERS);
        if (verdict.denial().isPresent() && !provisional && identity.isOutgoing()) {
            adapter.totals.count(Counter.DENIED_PEERS);
            ended(verdict.denial().get());
            return;
        }
        QueuePair made = endpoint.zone.provider.createQueuePair(this);
        pair = made;
        setDeadline(
                timeout != null ? timeout : peer.latencyDomain().connectTimeout(),
                "The connection was not established");
        start.accept(this, offerReceives(made));
    }

    private QueuePair offerReceives(QueuePair made) {
        starting = true;
        endpoint.receives.attach(made);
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
        live = false;
        announced = true;
        cancelDeadline();
        endpoint.receives.detach();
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
                endpoint.sends.seal();
                if (endpoint.mayComplete) {
                    setDeadline(
                            options()
                                    .disconnectTimeout()
                                    .orElse(peer.latencyDomain().connectTimeout()),
                            "The disconnect did not finish");
                    disconnectIfDrained();
                }
            }
            default -> {}
        }
    }

    void disconnectIfDrained() {
        if (live
                && pair != null
                && !disconnected
                && endpoint.mayComplete
                && endpoint.sends.isDrained()
                && endpoint.cause == null) {
            disconnected = true;
            pair.disconnect();
        }
    }

    void abort(Failure failure) {
        if (live && endpoint.cause == null) {
            endpoint.cause = failure;
            endpoint.sends.detach();
            if (starting) {
                // The provider cannot be told before it has started.
                var _ = adapter.schedule(Duration.ZERO, () -> endpoint.locked(() -> tellProvider(failure)));
            } else {
                tellProvider(failure);
            }
        }
    }

    private void tellProvider(Failure failure) {
        if (live && pair != null) {
            pair.abort(failure);
        }
    }

    /** Breaks the connection if the peer table now gives its peer less. */
    void review() {
        if (live && (identity.user().isPresent() || !adapter.features.has(Capability.PEER_USERS))) {
            adapter.peers.judge(identity).lossFrom(peer).ifPresent(this::abort);
        }
    }

    /** Closes the provider's pair. Called without the lock; a second caller waits for the first. */
    synchronized void closePair() {
        QueuePair old;
        endpoint.lock.lock();
        try {
            old = pair;
            pair = null;
            if (live && old != null) {
                endpoint.sends.detach();
                endpoint.receives.detach();
            }
        } finally {
            endpoint.lock.unlock();
        }
        if (old != null) {
            old.close();
        }
    }

    /** Ends a connection whose pair has been closed, or finishes an end that ran out of heap. */
    void closed(@Nullable Failure cause) {
        if (!announced) {
            finish(
                    cause != null || endpoint.mayComplete
                            ? cause
                            : Failure.of(
                                    Status.ABORTED, "The endpoint was closed before the connection was established."),
                    false,
                    NO_DATA);
        }
    }

    boolean isAnnounced() {
        return announced;
    }

    @Override
    public Optional<SharedQueue> sharedQueue() {
        return Optional.ofNullable(shared).map(queue -> queue.provider);
    }

    @Override
    public PeerAttributes peer() {
        return peer;
    }

    @Override
    public Optional<Failure> identify(int user, boolean sameUser) {
        identity = identity.withUser(user, sameUser);
        Peers.Verdict verdict = adapter.peers.judge(identity);
        peer = verdict.attributes();
        verdict.denial().ifPresent(_ -> adapter.totals.count(Counter.DENIED_PEERS));
        return verdict.denial();
    }

    @Override
    public Duration receiverTimeout() {
        Optional<Duration> own = options().receiverTimeout();
        return own.isPresent() ? own.get() : peer.latencyDomain().receiverTimeout();
    }

    @Override
    public Duration peerTimeout() {
        return options().peerTimeout().orElse(peer.latencyDomain().peerTimeout());
    }

    @Override
    public void acceptArrived(ConnectionInfo details, byte[] privateData) {
        if (live && endpoint.cause == null && endpoint.fire(Event.ACCEPT_ARRIVED) == Action.REPORT_ACCEPT) {
            info = details;
            announce(Kind.ACCEPT_ARRIVED, privateData, null);
            if (converting && pair != null) {
                endpoint.sends.attach(pair);
            }
        }
    }

    @Override
    public void established(ConnectionInfo details, byte[] privateData) {
        if (!live || (endpoint.cause != null && !endpoint.mayComplete)) {
            return;
        }
        boolean sending = converting && info != null;
        info = details;
        if (endpoint.fire(Event.ESTABLISHED) != Action.REPORT_ESTABLISHED) {
            return;
        }
        cancelDeadline();
        announce(Kind.ESTABLISHED, privateData, null);
        endpoint.mayComplete = true;
        endpoint.receives.retire();
        endpoint.sends.retire();
        completeHeld(false);
        if (live && pair != null && !sending && endpoint.cause == null) {
            endpoint.sends.attach(pair);
        }
        resume();
        if (leaving && live) {
            disconnect();
        }
    }

    @Override
    public void halfClosed() {
        if (live && endpoint.fire(Event.HALF_CLOSED) == Action.REPORT_HALF_CLOSED) {
            announce(Kind.HALF_CLOSED, NO_DATA, null);
        }
    }

    @Override
    public void rejected(@Nullable ConnectionInfo details, byte[] privateData) {
        if (live) {
            info = details;
            Optional<Failure> refusal = Refusals.decode(privateData);
            finish(
                    refusal.orElse(Failure.of(
                            Status.REJECTED,
                            "The peer's application rejected the connection. Its private data may say why.")),
                    endpoint.cause == null,
                    refusal.isPresent() ? NO_DATA : privateData);
        }
    }

    @Override
    public void ended(@Nullable Failure cause) {
        if (live) {
            finish(cause, false, NO_DATA);
        }
    }

    private void finish(@Nullable Failure reported, boolean rejected, byte[] privateData) {
        live = false;
        cancelDeadline();
        Failure cause = endpoint.cause != null ? endpoint.cause : reported;
        // The state changes first, so that whoever takes a flushed completion sees it.
        wasUp |= endpoint.fire(Event.ENDED) == Action.REPORT_ENDED;
        if (!wasUp && cause == null) {
            cause = Failure.of(
                    Status.PEER_LOST, "The peer hung up before the connection was established. Check its log.");
        }
        endpoint.cause = cause;
        completeHeld(!wasUp);
        endpoint.flush();
        if (cause != null) {
            endpoint.counters.connectionFailed(cause.status());
            Providers.LOG.log(
                    System.Logger.Level.DEBUG, "A connection with {0} failed: {1}", identity.address(), cause);
        }
        if (wasUp && cause != null) {
            adapter.raise(AsyncEvent.Kind.ENDPOINT_ERROR, endpoint, cause);
        }
        announce(
                wasUp ? cause == null ? Kind.DISCONNECTED : Kind.BROKEN : rejected ? Kind.REJECTED : Kind.FAILED,
                privateData,
                cause);
        announced = true;
    }

    @Override
    public void received(long id, long length, int flags, int data) {
        if ((flags & UNLINKED) != 0) {
            Binding binding = endpoint.zone.bindings.get(data);
            if (binding != null) {
                binding.links.unlinkedByPeer(binding);
            }
        }
        if (shared == null) {
            super.received(id, length, flags, data);
            return;
        }
        Request request = shared.take(id);
        if (request != null) {
            request.received(length, flags, data);
            completeShared(shared, request);
        }
    }

    @Override
    public void receiveFailed(long id, Status status, long vendorCode) {
        if (shared == null) {
            super.receiveFailed(id, status, vendorCode);
            return;
        }
        Request request = shared.take(id);
        if (request != null) {
            request.fail(status, vendorCode);
            completeShared(shared, request);
        }
    }

    private void completeShared(Srq queue, Request request) {
        if (!live) {
            // Late, but the buffer must not be lost.
            request.fail(Status.FLUSHED, 0);
        } else if (!endpoint.mayComplete || request.status != Request.SUCCESS || !held.isEmpty()) {
            held.add(request);
            return;
        }
        endpoint.completeShared(queue, request, this);
    }

    private void completeHeld(boolean asFlushed) {
        while (shared != null && !held.isEmpty()) {
            Request request = held.removeFirst();
            if (asFlushed) {
                request.fail(Status.FLUSHED, 0);
            }
            endpoint.completeShared(shared, request, this);
        }
    }

    private void announce(Kind kind, byte[] privateData, @Nullable Failure failure) {
        endpoint.events.add(new ConnectionNews(endpoint, kind, privateData, info, failure));
    }

    private void setDeadline(Duration timeout, String what) {
        cancelDeadline();
        int mine = deadlines;
        deadline = adapter.schedule(
                timeout,
                () -> endpoint.locked(() -> {
                    if (live && mine == deadlines && endpoint.fire(Event.DEADLINE) == Action.ABORT) {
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
            deadline.cancel(false);
            deadline = null;
        }
    }
}
