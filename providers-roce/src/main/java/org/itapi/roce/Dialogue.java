package org.itapi.roce;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.function.Supplier;
import org.itapi.Failure;
import org.itapi.Status;
import org.itapi.cm.InfinibandMachines;
import org.itapi.cm.InfinibandMachines.Action;
import org.itapi.cm.InfinibandMachines.Event;
import org.itapi.cm.InfinibandMachines.State;
import org.itapi.cm.StateTable;
import org.itapi.kit.Fault;
import org.itapi.roce.mad.Mad;
import org.itapi.roce.mad.Message;
import org.itapi.roce.mad.Message.Rejection;
import org.itapi.roce.net.LocalId;
import org.itapi.roce.net.Remote;
import org.itapi.roce.net.Route;
import org.itapi.roce.net.Station;
import org.itapi.roce.rc.ReliableConnection;
import org.itapi.roce.wire.Packet;
import org.itapi.runtime.jvm.RunClock;
import org.itapi.runtime.jvm.SocketErrors;
import org.jspecify.annotations.Nullable;

/**
 * One connection's side of the connection manager. It turns messages and timeouts into the events of its machine, and
 * performs the actions. The endpoint's lock guards it.
 */
final class Dialogue {
    private static final long NEVER = ReliableConnection.NEVER;
    private static final byte[] NOTHING = {};
    /** Of a disconnect request, over about 5 s. A request and a reply are repeated until the runtime's deadline. */
    private static final int DISCONNECT_REPEATS = 8;

    /** The queue pair, as its dialogue sees it. */
    interface Outcomes {
        /** Hears the peer's reply, and then confirms or has the application do so. */
        void replied(Message.Reply reply);

        void established();

        /** Sends what the transport owes, and returns the private data of this side's disconnect request. */
        byte[] farewell(@Nullable Fault fault);

        /** Takes the peer's disconnect request, and returns the fault that it names. */
        @Nullable
        Fault peerLeft(Message.Disconnect disconnect);

        void rejected(byte[] privateData);

        void ended(@Nullable Fault fault);

        /** Hears that nothing more will be sent. */
        void closed();
    }

    private final StateTable<State, Event, Action> machine;
    private final Outcomes pair;
    private final Paths paths;
    private final Proposal proposal;
    private final int id;
    private final InetSocketAddress peerAddress;
    private final @Nullable IncomingRequest incoming;
    /** Makes the request for the paths as they are now, or the reply. */
    private final Supplier<Message> opening;

    private State state;
    private long transaction;
    private int peerId;
    private boolean knowsPeer;
    private @Nullable Mad disconnect;
    private long repeatAtNs = NEVER;
    private int repeats;

    /** An end that ran out of heap after the state had changed. The close that follows once there is heap repeats it. */
    private @Nullable Action unfinishedEnd;

    /** @param incoming the request that is being accepted, or null on the active side */
    Dialogue(
            Outcomes pair,
            Paths paths,
            Proposal proposal,
            InetSocketAddress peerAddress,
            @Nullable IncomingRequest incoming,
            Supplier<Message> opening) {
        this.pair = pair;
        this.paths = paths;
        this.proposal = proposal;
        this.peerAddress = peerAddress;
        this.incoming = incoming;
        this.opening = opening;
        id = proposal.id.value;
        machine = incoming == null ? InfinibandMachines.ACTIVE : InfinibandMachines.PASSIVE;
        state = incoming == null ? State.IDLE : State.REQ_RECEIVED;
        transaction = incoming == null ? newTransaction(proposal.id) : incoming.transaction();
        knowsPeer = incoming != null;
        peerId = incoming == null ? 0 : incoming.request.sender();
    }

    static long newTransaction(LocalId id) {
        return (long) LocalId.random() << 32 | Integer.toUnsignedLong(id.value);
    }

    /** Returns how long to wait for an answer: 50 ms at first, doubling up to a second. */
    static long repeatAfterNs(int repeats) {
        return Math.min(50_000_000L << Math.min(repeats, 5), 1_000_000_000);
    }

    static Failure unreachable(Remote remote, IOException cause) {
        return Failure.of(
                SocketErrors.statusOf(cause, Status.UNREACHABLE),
                "Cannot send to %s (%s). Check the address, the routes and the firewall."
                        .formatted(remote, cause.getMessage()));
    }

    State state() {
        return state;
    }

    long deadlineNs() {
        return repeatAtNs;
    }

    /** Repeats the message whose answer is overdue. */
    void tick(long nowNs) {
        if (nowNs < repeatAtNs) {
            return;
        }
        if (++repeats > DISCONNECT_REPEATS && disconnect != null) {
            fire(Event.PEER_GONE, null);
        } else {
            fire(Event.RESEND, null);
            paths.route().knockSoon();
        }
    }

    /** Takes a message, and tells whether it belongs to this connection. */
    boolean take(Mad mad, Route way) {
        if (!(mad.message() instanceof Message.Addressed message)
                || (knowsPeer ? message.sender() != peerId : mad.transaction() != transaction)) {
            return false;
        }
        switch (message) {
            case Message.Reply reply -> takeReply(reply);
            case Message.Ready _ -> fire(Event.RTU_IN, null);
            case Rejection rejection -> takeRejection(rejection);
            case Message.Disconnect request -> {
                return takeDisconnect(mad.transaction(), request, way);
            }
            case Message.Disconnected _ -> fire(Event.DREP_IN, null);
            case Message.LoadPath _ -> send(new Mad(mad.transaction(), new Message.PathRefused(id, peerId)));
            // A receipt changes nothing: only a repeat gets a rejection that was lost sent again.
            case Message.Receipt _, Message.PathRefused _ -> {}
        }
        return true;
    }

    private void takeReply(Message.Reply reply) {
        Action action = step(Event.REP_IN);
        if (action == Action.REPORT_ACCEPT) {
            peerId = reply.sender();
            knowsPeer = true;
            pair.replied(reply);
        } else {
            perform(action, null);
        }
    }

    void takeRejection(Rejection rejection) {
        if (state == State.REQ_SENT && rejection.reason() == Rejection.MTU && paths.mtu > Packet.SMALLEST_MTU) {
            paths.mtu /= 2;
            transaction = newTransaction(proposal.id);
            fire(Event.RESEND, null);
            return;
        }
        if (state == State.REQ_SENT && rejection.reason() == Rejection.APPLICATION) {
            pair.rejected(rejection.privateData());
        }
        // All work was acknowledged before a disconnect began, so the peer's having forgotten the connection is no
        // fault.
        fire(Event.REJ_IN, state == State.DREQ_SENT ? null : new Fault(failureOf(rejection)));
    }

    private Failure failureOf(Rejection rejection) {
        int reason = rejection.reason();
        Failure failure;
        if (state != State.REQ_SENT) {
            failure = Failure.of(
                    Status.PEER_LOST,
                    "The peer gave the connection up before it was established there. Check its log, and allow more time.");
        } else if (reason == Rejection.NO_LISTENER) {
            failure = noListener();
        } else if (reason == Rejection.NO_RESOURCES) {
            failure = Failure.of(
                    Status.LISTENER_BUSY,
                    "The listener on %s has too many unfinished requests. Try again later.".formatted(peerAddress));
        } else if (reason == Rejection.TIMEOUT) {
            failure = Failure.of(
                    Status.PEER_LOST, "The listener on %s gave the request up. Check its log.".formatted(peerAddress));
        } else {
            failure = Failure.of(
                    Status.PROTOCOL_ERROR,
                    "The connection manager at %s rejected the request with InfiniBand's reason %d. Check the partition key, the MTU and that no NAT lies between."
                            .formatted(peerAddress, reason));
        }
        return failure.withVendorCode(reason);
    }

    private Failure noListener() {
        return Failure.of(
                Status.NO_LISTENER,
                "Nothing listens for RoCE on %s. Start a listener there, or check the port.".formatted(peerAddress));
    }

    private boolean takeDisconnect(long itsTransaction, Message.Disconnect request, Route way) {
        if (!knowsPeer || request.queuePair() != proposal.id.queuePair()) {
            return false;
        }
        Action action = step(Event.DREQ_IN);
        if (action == Action.NONE) {
            return true;
        }
        if (action == Action.ESTABLISH_AND_END) {
            pair.established();
        }
        Fault fault = action.ends() ? pair.peerLeft(request) : null;
        send(new Mad(itsTransaction, new Message.Disconnected(id, peerId)), way);
        conclude(action, fault, null);
        return true;
    }

    /** Hears that nothing has the peer's port. */
    void peerIsGone() {
        Failure failure = state == State.REQ_SENT
                ? noListener()
                : Failure.of(
                        Status.PEER_LOST,
                        "The peer at %s has ended: its host says that UDP port 4791 is closed. Check its log."
                                .formatted(peerAddress));
        fire(Event.PEER_GONE, state == State.DREQ_SENT ? null : new Fault(failure));
    }

    /** @param fault what to end with, if the event ends the connection */
    void fire(Event event, @Nullable Fault fault) {
        State before = state;
        Action action = step(event);
        if (event == Event.CLOSE && unfinishedEnd != null) {
            action = unfinishedEnd;
            unfinishedEnd = null;
        }
        if (action != Action.NONE || state != before) {
            try {
                perform(action, fault);
            } catch (OutOfMemoryError e) {
                if (action.ends()) {
                    unfinishedEnd = action;
                }
                throw e;
            }
        }
    }

    private Action step(Event event) {
        var row = machine.step(state, event);
        if (row.to() != state) {
            state = row.to();
            repeatAtNs = NEVER;
            repeats = 0;
            unfinishedEnd = null;
        }
        return row.action();
    }

    private void perform(Action action, @Nullable Fault fault) {
        Rejection rejection = null;
        switch (action) {
            case SEND_REQ, SEND_REP -> sendUntilAnswered(new Mad(transaction, opening.get()));
            case SEND_MRA -> send(new Mad(transaction, new Message.Receipt(id, peerId, true)));
            case SEND_RTU, SEND_RTU_AND_ESTABLISH -> send(new Mad(transaction, new Message.Ready(id, peerId)));
            case SEND_DREQ -> sendDisconnect(null, false);
            case SEND_DREQ_AND_END -> sendDisconnect(fault, true);
            case SEND_REJ, SEND_REJ_AND_END -> {
                boolean ofReply = incoming == null && knowsPeer;
                rejection = new Rejection(
                        id,
                        peerId,
                        ofReply,
                        ofReply ? Rejection.APPLICATION : Rejection.TIMEOUT,
                        proposal.guid(),
                        NOTHING);
                send(new Mad(transaction, rejection));
            }
            default -> {}
        }
        conclude(action, fault, rejection);
    }

    /** Reports come last, because the runtime may call back from inside one. */
    private void conclude(Action action, @Nullable Fault fault, @Nullable Rejection rejection) {
        boolean establishes = action == Action.ESTABLISH || action == Action.SEND_RTU_AND_ESTABLISH;
        if (incoming != null && (establishes || action.ends())) {
            incoming.origin.settle(incoming, rejection);
        }
        if (establishes) {
            pair.established();
        } else if (action.ends()) {
            pair.ended(fault);
        }
        if (state == State.CLOSED) {
            pair.closed();
        }
    }

    private void sendDisconnect(@Nullable Fault fault, boolean anew) {
        if (disconnect == null || anew) {
            disconnect = new Mad(
                    newTransaction(proposal.id),
                    new Message.Disconnect(id, peerId, paths.remoteQueuePair, pair.farewell(fault)));
        }
        sendUntilAnswered(disconnect);
        // The first path may have failed while the connection was idle, and so had no reason to move.
        Route alternate = paths.alternate();
        if (alternate != null && repeats > 0) {
            send(disconnect, alternate);
        }
    }

    private void sendUntilAnswered(Mad mad) {
        repeatAtNs = state == State.CLOSED ? NEVER : RunClock.nanos() + repeatAfterNs(repeats);
        send(mad);
    }

    private void send(Mad mad) {
        send(mad, paths.route());
    }

    private void send(Mad mad, Route route) {
        try {
            route.send(mad, paths.trafficClass);
        } catch (IOException e) {
            if (state == State.REQ_SENT) {
                throw new Fault(unreachable(route.remote, e));
            }
            Station.LOG.log(System.Logger.Level.DEBUG, "A message to " + route.remote + " was not sent", e);
        }
    }
}
