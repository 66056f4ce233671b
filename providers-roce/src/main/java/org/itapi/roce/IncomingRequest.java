package org.itapi.roce;

import java.util.Optional;
import java.util.function.Consumer;
import org.itapi.ItException;
import org.itapi.cm.InfinibandMachines;
import org.itapi.cm.InfinibandMachines.Action;
import org.itapi.cm.InfinibandMachines.Event;
import org.itapi.cm.InfinibandMachines.State;
import org.itapi.roce.mad.Guid;
import org.itapi.roce.mad.IpHeader;
import org.itapi.roce.mad.Mad;
import org.itapi.roce.mad.Message;
import org.itapi.roce.mad.Message.Rejection;
import org.itapi.roce.net.LocalId;
import org.itapi.roce.wire.Partition;
import org.itapi.spi.IncomingConnection;
import org.jspecify.annotations.Nullable;

/** A connection request. It runs the passive machine until it is rejected, or a queue pair takes that over. */
final class IncomingRequest implements IncomingConnection, Directory.Call {
    final Origin origin;
    final Message.Request request;
    final LocalId id;

    private State state = InfinibandMachines.PASSIVE.initial();
    private @Nullable Consumer<Rejection> acceptor;

    private IncomingRequest(Origin origin, Message.Request request, LocalId id) {
        this.origin = origin;
        this.request = request;
        this.id = id;
        fire(Event.REQ_IN);
    }

    /** Returns the request to show to the application, unless it turns out to be a repeat. */
    static Optional<IncomingRequest> open(Origin origin, Message.Request request) {
        IncomingRequest incoming;
        try {
            incoming = new IncomingRequest(origin, request, LocalId.reserve());
        } catch (ItException e) {
            origin.release();
            throw e;
        }
        if (!origin.enter(incoming)) {
            incoming.id.release();
            return Optional.empty();
        }
        return Optional.of(incoming);
    }

    private synchronized Action fire(Event event) {
        var row = InfinibandMachines.PASSIVE.step(state, event);
        state = row.to();
        return row.action();
    }

    /** Hands the request to a queue pair, which is told if the caller gives up. Returns false if it has already. */
    synchronized boolean claim(Consumer<Rejection> onWithdrawal) {
        acceptor = fire(Event.START) == Action.SEND_REP ? onWithdrawal : null;
        return acceptor != null;
    }

    @Override
    public RoceConnectionInfo info() {
        Message.PathRecord path = request.primary();
        return new RoceConnectionInfo(
                origin.localAddress,
                origin.remoteAddress,
                0,
                0,
                request.end(),
                new RocePath(
                        origin.localAddress.getAddress(),
                        origin.remoteAddress.getAddress(),
                        request.mtu(),
                        path.serviceLevel(),
                        path.trafficClass(),
                        Partition.asFullMember(request.partition())));
    }

    @Override
    public byte[] privateData() {
        return IpHeader.skip(request.privateData());
    }

    /** An adapter of ours puts the whole access key into the queue key's field, since a partition key has only 15 bits of it. */
    @Override
    public int accessKey() {
        boolean whole = Guid.isItapi(request.end().guid())
                && Partition.matches(request.partition(), Partition.of(request.queueKey()));
        return whole ? request.queueKey() : Partition.toAccessKey(request.partition());
    }

    @Override
    public void reject(byte[] privateData) {
        if (fire(Event.CLOSE) == Action.SEND_REJ_AND_END) {
            var rejection = new Rejection(id.value, request.sender(), false, Rejection.APPLICATION, 0, privateData);
            origin.send(rejection);
            end(rejection);
        }
    }

    @Override
    public long transaction() {
        return origin.transaction;
    }

    @Override
    public @Nullable Mad repeated() {
        return fire(Event.REQ_IN) == Action.SEND_MRA
                ? new Mad(origin.transaction, new Message.Receipt(id.value, request.sender(), false))
                : null;
    }

    @Override
    public void withdrawn(Rejection rejection) {
        Consumer<Rejection> pair;
        boolean ended;
        synchronized (this) {
            pair = acceptor;
            ended = pair == null && fire(Event.REJ_IN) == Action.END;
        }
        if (ended) {
            end(null);
        } else if (pair != null) {
            pair.accept(rejection);
        }
    }

    private void end(@Nullable Message answer) {
        id.release();
        origin.settle(this, answer);
    }
}
