package org.itapi.verbs;

import java.lang.foreign.Arena;
import java.net.InetSocketAddress;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import org.itapi.ConnectOptions;
import org.itapi.ConnectionInfo;
import org.itapi.Failure;
import org.itapi.ItException;
import org.itapi.Status;
import org.itapi.spi.QueuePairOwner;
import org.jspecify.annotations.Nullable;

/**
 * Brings one connection up and down through librdmacm. Its state is guarded by the endpoint's lock.
 *
 * <p>Every event has a meaning in every state: it moves the connection on, ends it, or is passed on as a notice. The
 * runtime holds the deadlines, so a state that no event leaves is not a hang.
 */
final class Handshake implements CmEvent.Handler {
    // The reasons in an InfiniBand REJ message, which the installed headers do not name.
    private static final int REJECT_INVALID_SERVICE = 8;
    private static final int REJECT_BY_CONSUMER = 28;

    private static final long CLOSE_EVENT_WAIT_MILLIS = 1000;

    private enum State {
        NEW,
        RESOLVING,
        CONNECTING,
        CONFIRMING,
        ACCEPTING,
        ESTABLISHED
    }

    private final ConnectedQueues pair;
    private final QueuePairOwner owner;
    private final VerbsDevice device;
    private final boolean iwarp;
    private final Tuning tuning;

    // These two are read on the way down, without the lock.
    private volatile State state = State.NEW;
    private volatile @Nullable CmId id;
    /** Whether the kernel would make a destroy wait for an iWARP peer's answer. */
    private volatile boolean awaitsIwarpPeer;

    private @Nullable Resolver resolver;
    private ConnectOptions options = ConnectOptions.defaults();
    private @Nullable Route route;
    private OptionalInt peerInbound = OptionalInt.empty();
    private OptionalInt peerOutbound = OptionalInt.empty();
    private byte[] peerData = {};
    private int tries;
    private boolean rejected;
    private boolean sawFlush;

    Handshake(ConnectedQueues pair, QueuePairOwner owner) {
        this.pair = pair;
        this.owner = owner;
        device = pair.device;
        iwarp = device.card.isIwarp();
        tuning = new Tuning(owner, device.card);
    }

    int outboundReadDepth() {
        return tuning.outbound;
    }

    void connect(InetSocketAddress address, ConnectOptions connectOptions) {
        options = connectOptions;
        resolve(address);
    }

    private void resolve(InetSocketAddress address) {
        tries++;
        var started =
                new Resolver(device, C.RDMA_PS_TCP, address, options.timeout().orElseThrow());
        started.open(options.localAddress(), made -> {
            owner.options().trafficClass().ifPresent(made::setTrafficClass);
            adopt(made, State.RESOLVING);
        });
        resolver = started;
        orEnd(started::start);
    }

    void accept(VerbsAcceptor.Request request, byte[] privateData) {
        CmId taken = request.id();
        adopt(taken, State.ACCEPTING);
        orEnd(() -> {
            route = request.route();
            peerNamed(request.peerInboundReadDepth(), request.peerOutboundReadDepth());
            try {
                tuning.initialize(taken, pair.qp);
                pair.takeReceives();
                route = tuning.makeReady(taken, pair.qp, request.route());
                try (Arena arena = Arena.ofConfined()) {
                    taken.call("accept", Call.RDMA_ACCEPT, tuning.parameters(arena, privateData, pair));
                }
                awaitsIwarpPeer = iwarp;
            } catch (ItException e) {
                // All that the kernel says of a request that the peer has withdrawn.
                boolean withdrawn = e.failure().vendorCode().equals(OptionalLong.of(C.EINVAL));
                throw withdrawn
                        ? new ItException(
                                Status.PEER_LOST,
                                "The peer seems to have given up before the accept. "
                                        + e.failure().message())
                        : e;
            }
        });
    }

    private void adopt(CmId made, State next) {
        id = made;
        state = next;
        device.events.route(made, this);
    }

    private CmId id() {
        return Objects.requireNonNull(id);
    }

    private void orEnd(Runnable step) {
        try {
            step.run();
        } catch (ItException e) {
            pair.end(e.failure());
        } catch (RuntimeException | Error e) {
            pair.crashed(e);
        }
    }

    /** Leaves the event thread free for wake-ups: on a card, each move of a queue pair waits for the firmware. */
    @Override
    public void handle(CmEvent event) {
        device.schedule(
                () -> pair.locked(() -> {
                    if (!pair.isEnding()) {
                        orEnd(() -> step(event));
                    }
                }),
                0);
    }

    private void step(CmEvent event) {
        int type = event.type();
        if (state == State.RESOLVING && Resolver.handles(type)) {
            if (Objects.requireNonNull(resolver).advance(event)) {
                sendRequest();
            }
        } else if (type == C.RDMA_CM_EVENT_CONNECT_RESPONSE && state == State.CONNECTING) {
            answered(event);
        } else if (type == C.RDMA_CM_EVENT_ESTABLISHED
                && (state == State.ACCEPTING || (state == State.CONNECTING && iwarp))) {
            established(event);
        } else if (type == C.RDMA_CM_EVENT_DISCONNECTED) {
            disconnected(event);
        } else if (type == C.RDMA_CM_EVENT_REJECTED) {
            refused(event);
        } else if (type == C.RDMA_CM_EVENT_UNREACHABLE) {
            end(
                    state == State.CONNECTING ? Status.UNREACHABLE : Status.PEER_LOST,
                    event,
                    "The peer did not answer. Check that it is up, and the link.");
        } else if (type == C.RDMA_CM_EVENT_CONNECT_ERROR) {
            end(Status.PROTOCOL_ERROR, event, "Check that the peer speaks the same transport, and see 'dmesg'.");
        } else if (type != C.RDMA_CM_EVENT_TIMEWAIT_EXIT) {
            device.notice(event);
        }
    }

    private void sendRequest() {
        CmId own = id();
        route = Route.of(own, device.card);
        tuning.initialize(own, pair.qp);
        pair.takeReceives();
        state = State.CONNECTING;
        if (!iwarp) {
            callConnect();
            return;
        }
        // siw makes its TCP connection inside the call.
        awaitsIwarpPeer = true;
        pair.qp.owned.hold();
        device.runBlocking(() -> {
            try {
                callConnect();
            } catch (ItException e) {
                awaitsIwarpPeer = false;
                connectFailed(e.failure());
            } finally {
                pair.qp.owned.release();
            }
        });
    }

    /** librdmacm picks the local port from a space of its own, so a TCP socket may have it: then we start again. */
    private void connectFailed(Failure failure) {
        boolean portIsTaken =
                failure.status() == Status.ADDRESS_IN_USE || failure.status() == Status.ADDRESS_UNAVAILABLE;
        pair.lock.lock();
        try {
            if (portIsTaken && tries < CmId.PORT_TRIES && !pair.isEnding()) {
                try (CmId old = id()) {
                    orEnd(() -> resolve(old.remote()));
                }
            } else {
                pair.end(failure);
            }
        } finally {
            pair.lock.unlock();
        }
    }

    private void callConnect() {
        try (Arena arena = Arena.ofConfined()) {
            id().call(
                            "connect to " + Sockets.text(id().remote()),
                            Call.RDMA_CONNECT,
                            tuning.parameters(arena, options.privateData(), pair));
        }
    }

    /** InfiniBand's reply has come. The peer is connected once we answer it. */
    private void answered(CmEvent event) {
        peerData = event.privateData();
        peerNamed(OptionalInt.of(event.initiatorDepth()), OptionalInt.of(event.responderResources()));
        state = State.CONFIRMING;
        if (options.threeWay()) {
            owner.acceptArrived(info(), peerData);
        } else {
            confirm();
        }
    }

    void confirm() {
        if (state == State.CONFIRMING && !pair.isEnding()) {
            orEnd(() -> {
                route = tuning.makeReady(id(), pair.qp, Objects.requireNonNull(route));
                id().call("confirm the connection", Call.RDMA_ESTABLISH);
                reportEstablished();
            });
        }
    }

    private void established(CmEvent event) {
        awaitsIwarpPeer = false;
        if (state == State.CONNECTING) {
            peerData = event.privateData();
            boolean swapped = device.card.has(Quirk.SWAPS_REPLY_DEPTHS);
            int inbound = swapped ? event.responderResources() : event.initiatorDepth();
            int outbound = swapped ? event.initiatorDepth() : event.responderResources();
            if (device.card.has(Quirk.HIDES_PEER_DEPTHS)) {
                // That is our own outbound depth, which the driver has lowered to the peer's inbound one.
                tuning.outbound = Math.min(tuning.outbound, outbound);
            } else if (inbound != 0 || outbound != 0) { // Two zeros are MPA revision 1, which names no depths.
                peerNamed(OptionalInt.of(inbound), OptionalInt.of(outbound));
            }
        }
        reportEstablished();
    }

    private void peerNamed(OptionalInt inbound, OptionalInt outbound) {
        peerInbound = inbound;
        peerOutbound = outbound;
        if (options.readDepthNegotiation()) {
            tuning.outbound = Math.min(tuning.outbound, inbound.orElse(tuning.outbound));
        }
    }

    private void reportEstablished() {
        state = State.ESTABLISHED;
        pair.established();
        owner.established(info(), peerData);
    }

    private ConnectionInfo info() {
        int inbound = device.card.has(Quirk.RAISES_INBOUND_DEPTH)
                ? Math.max(tuning.inbound, peerOutbound.orElse(0))
                : tuning.inbound;
        return new Link(
                id().local(),
                id().remote(),
                inbound,
                tuning.outbound,
                peerInbound,
                peerOutbound,
                Optional.ofNullable(route));
    }

    private void disconnected(CmEvent event) {
        awaitsIwarpPeer = false;
        if (state == State.ACCEPTING && !iwarp) {
            reportEstablished(); // Only a connected peer disconnects, so its confirmation was lost.
        }
        if (state == State.ESTABLISHED && event.status() == 0) {
            pair.end(null);
        } else {
            end(Status.PEER_LOST, event, "The peer has gone. See its log.");
        }
    }

    private void refused(CmEvent event) {
        int status = event.status();
        boolean rejectsWithReset = device.card.has(Quirk.REJECTS_WITH_RESET);
        // A card reports an MPA reject as ECONNREFUSED, and the TCP reset from a closed port as ECONNRESET.
        boolean noListener = iwarp ? status == -C.ECONNRESET && !rejectsWithReset : status == REJECT_INVALID_SERVICE;
        if (state != State.CONNECTING) {
            end(Status.PEER_LOST, event, "The peer gave up the connection. See its log.");
        } else if (rejectsWithReset && status == -C.ECONNREFUSED) {
            end(
                    Status.PROTOCOL_ERROR,
                    event,
                    "The peer's MPA Reply asks for markers, or for a CRC setting that this device does not allow.");
        } else if (noListener) {
            end(
                    Status.NO_LISTENER,
                    event,
                    "Nothing listens there. Start the listener first, and check its address and port.");
        } else if (iwarp || status == REJECT_BY_CONSUMER) {
            rejected = true;
            peerData = event.privateData();
            end(Status.REJECTED, event, "The peer turned it away.");
        } else {
            end(
                    Status.REMOTE_ERROR,
                    event,
                    "The peer's connection manager refused it; the status is InfiniBand's reject reason.");
        }
    }

    private void end(Status status, CmEvent event, String remedy) {
        awaitsIwarpPeer = false;
        String message = "The connection to %s ended with %s. %s"
                .formatted(Sockets.text(id().remote()), event.describe(device.c), remedy);
        pair.end(Failure.of(status, message).withVendorCode(event.status()));
    }

    /** Data has overtaken the peer's confirmation, which may be lost. Called without the lock. */
    void trafficArrived() {
        CmId own = id;
        if (own != null && state == State.ACCEPTING) {
            var _ = own.errno(Call.RDMA_NOTIFY, C.IBV_EVENT_COMM_EST); // EISCONN if it has come meanwhile.
        }
    }

    /** Acts on a sign that the device has stopped the pair, with a guess at the cause if there is one. */
    void stoppedByDevice(@Nullable Failure sign) {
        if (sawFlush) {
            return;
        }
        sawFlush = true;
        Failure guess = sign != null
                ? sign
                : Failure.of(
                        Status.PROTOCOL_ERROR,
                        device.card.name
                                + " stopped the connection without saying why, as it does when the peer uses a bad key,"
                                + " range or right. The peer's completion has the cause.");
        if (!iwarp) {
            pair.endOnGuess(guess);
        } else if (!pair.isEnding()) {
            // An iWARP device flushes when the peer closes in order too, and the event that says so follows.
            device.schedule(
                    () -> pair.locked(() -> {
                        if (!pair.isEnding()) {
                            pair.endOnGuess(guess);
                        }
                    }),
                    CLOSE_EVENT_WAIT_MILLIS);
        }
    }

    /** Asks the peer to disconnect. What it has in flight still arrives until it answers. */
    void disconnect() {
        pair.ring();
        if (!pair.isEnding() && id().errno(Call.RDMA_DISCONNECT) != 0) {
            pair.end(null); // The connection is over already.
        }
    }

    /** Tells the peer, or answers it: on InfiniBand it gets no event until we do. On iWARP the error state is an abort. */
    void hangUp(boolean orderly) {
        CmId own = id;
        boolean connected = state == State.ESTABLISHED || (state == State.ACCEPTING && !iwarp);
        if (own != null && connected && (orderly || !iwarp)) {
            var _ = own.errno(Call.RDMA_DISCONNECT);
        }
    }

    void destroy() {
        Runnable free = () -> {
            CmId own = id;
            if (own != null) {
                own.close();
            }
            pair.qp.close();
        };
        // The pair is in the error state and touches no memory, so nobody need wait with the kernel.
        if (awaitsIwarpPeer) {
            device.runBlocking(free);
        } else {
            free.run();
        }
    }

    void reportEnd(@Nullable Failure failure) {
        if (rejected) {
            owner.rejected(null, peerData);
        } else if (state != State.NEW) {
            owner.ended(failure);
        }
    }
}
