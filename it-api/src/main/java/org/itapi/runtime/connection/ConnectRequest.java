package org.itapi.runtime.connection;

import java.util.ArrayList;
import java.util.Optional;
import org.itapi.ConnectionInfo;
import org.itapi.ConnectionRequest;
import org.itapi.Counter;
import org.itapi.Endpoint;
import org.itapi.EventDispatcher;
import org.itapi.Failure;
import org.itapi.ItException;
import org.itapi.Limit;
import org.itapi.Status;
import org.itapi.runtime.events.QueueDispatcher;
import org.itapi.runtime.handle.Errors;
import org.itapi.runtime.handle.Shown;
import org.itapi.spi.IncomingConnection;

/** A connection request. */
final class ConnectRequest extends PendingRequest implements ConnectionRequest {
    private static final Failure UNANSWERED = Failure.of(
            Status.LISTENER_BUSY,
            "The request found its dispatcher full or closed, or got no answer in time. Have the application answer requests sooner.");

    private final IncomingConnection incoming;
    private final Peer peer;
    private final AdapterParts adapter;

    ConnectRequest(ListenPoint listener, IncomingConnection incoming, Peer peer) {
        super(listener);
        this.incoming = incoming;
        this.peer = peer;
        adapter = listener.adapter;
    }

    /** Rejects the peer if the table says so, and returns why. */
    Optional<Failure> screen() {
        Peers.Verdict verdict = adapter.peers().judge(peer);
        Optional<Failure> denial = verdict.denial()
                .or(() -> incoming.accessKey() == verdict.attributes().accessKey()
                        ? Optional.empty()
                        : Optional.of(Failure.of(
                                Status.ACCESS_KEY_MISMATCH,
                                "The peer presented another access key. Set the same one on both sides.")));
        denial.ifPresent(failure -> {
            adapter.totals().count(Counter.DENIED_PEERS);
            adapter.log().failed(info().localAddress(), info().remoteAddress(), failure);
            incoming.reject(Refusals.encode(failure.status()));
        });
        return denial;
    }

    @Override
    public ConnectionInfo info() {
        return incoming.info();
    }

    @Override
    public byte[] privateData() {
        return incoming.privateData().clone();
    }

    @Override
    public void accept(Endpoint argument, byte[] privateData) {
        byte[] data = adapter.features().privateData(Limit.ACCEPT_DATA, privateData);
        ConnectedEndpoint endpoint = Errors.own(ConnectedEndpoint.class, argument);
        if (!endpoint.lifecycle.adapter.equals(adapter)) {
            throw Errors.of(
                    Status.WRONG_ZONE,
                    "The endpoint belongs to another adapter than the listener. Make one on the listener's.");
        }
        // The table may have changed while the request waited.
        var denial = new ArrayList<Failure>(0);
        answer(() -> screen().ifPresentOrElse(denial::add, () -> endpoint.lifecycle.accept(incoming, peer, data)));
        if (!denial.isEmpty()) {
            throw new ItException(denial.getFirst());
        }
    }

    @Override
    public void reject(byte[] privateData) {
        byte[] data = adapter.features().privateData(Limit.REJECT_DATA, privateData);
        answer(() -> incoming.reject(data));
    }

    @Override
    public void handOff(EventDispatcher<ConnectionRequest> requests) {
        QueueDispatcher<ConnectionRequest> target =
                QueueDispatcher.of(adapter.handle(), requests, ConnectionRequest.class);
        answer(() -> {
            if (!new ConnectRequest(listener, incoming, peer).enter(target)) {
                listener.requireOpen();
                throw Errors.of(
                        Status.QUEUE_FULL,
                        "The other dispatcher holds its %d unanswered requests. Answer this one here, or try again.",
                        target.size);
            }
        });
    }

    @Override
    void turnAway() {
        adapter.log().failed(info().localAddress(), info().remoteAddress(), UNANSWERED);
        incoming.reject(Refusals.encode(Status.LISTENER_BUSY));
    }

    @Override
    public String toString() {
        return "ConnectionRequest[from " + Shown.address(info().remoteAddress()) + " to "
                + Shown.address(info().localAddress()) + "]";
    }
}
