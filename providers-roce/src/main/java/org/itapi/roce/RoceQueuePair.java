package org.itapi.roce;

import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Objects;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.itapi.ConnectOptions;
import org.itapi.Counter;
import org.itapi.Failure;
import org.itapi.ItException;
import org.itapi.PathInfo;
import org.itapi.Status;
import org.itapi.cm.InfinibandMachines.Event;
import org.itapi.cm.InfinibandMachines.State;
import org.itapi.kit.Fault;
import org.itapi.kit.ProgressThread;
import org.itapi.kit.SendQueue;
import org.itapi.kit.SoftQueuePair;
import org.itapi.kit.SoftZone;
import org.itapi.roce.mad.Farewell;
import org.itapi.roce.mad.IpHeader;
import org.itapi.roce.mad.Mad;
import org.itapi.roce.mad.Message;
import org.itapi.roce.net.Attachment;
import org.itapi.roce.net.Frame;
import org.itapi.roce.net.Inbox;
import org.itapi.roce.net.LocalId;
import org.itapi.roce.net.Loopback;
import org.itapi.roce.net.Remote;
import org.itapi.roce.net.Route;
import org.itapi.roce.net.Station;
import org.itapi.roce.rc.ReliableConnection;
import org.itapi.roce.rc.Terms;
import org.itapi.roce.rc.Verdict;
import org.itapi.roce.wire.Packet;
import org.itapi.roce.wire.Partition;
import org.itapi.runtime.jvm.RunClock;
import org.itapi.runtime.ring.WaitReason;
import org.itapi.runtime.ring.WaitSource;
import org.itapi.spi.IncomingConnection;
import org.itapi.spi.QueuePairOwner;
import org.itapi.spi.WorkRequest;
import org.jspecify.annotations.Nullable;

/** A reliable connection: it joins its {@link Dialogue}, its transport and its {@link Paths} to the kit's steps and the clock. */
@SuppressWarnings("NullAway.Init") // The start makes the parts, and nothing uses them unless it has.
final class RoceQueuePair extends SoftQueuePair implements Dialogue.Outcomes, Route.Watcher, WaitSource {
    private static final long NEVER = ReliableConnection.NEVER;
    private static final byte[] NOTHING = {};

    private final RoceDevice device;
    private final Inbox inbox;

    private boolean started;
    private boolean closing;
    private boolean closed;
    private Proposal proposal;
    private Paths paths;
    private Dialogue dialogue;
    private ConnectOptions connectOptions = ConnectOptions.defaults();
    private InetSocketAddress localAddress;
    private InetSocketAddress remoteAddress;

    // Known once the peer's offer is.
    private @Nullable ReliableConnection transport;
    private RoceConnectionInfo info;
    private boolean itapiPeer;
    private byte[] peerData = NOTHING;

    /** Whether a poll must take a step even with no packet, for a timeout or an ACK. Polls read it without the lock. */
    private boolean timed;

    private boolean lastLookWasEmpty;
    private ProgressThread.@Nullable Timer timer;
    private long timerAtNs = NEVER;

    RoceQueuePair(RoceDevice device, SoftZone zone, QueuePairOwner owner) {
        super(zone, owner);
        this.device = device;
        inbox = new Inbox(device.station, this::drive, this::driveSoon);
    }

    @Override
    public void connect(InetSocketAddress address, ConnectOptions options) {
        InetAddress host = RoceDevice.hostOf(address);
        InetAddress local = options.localAddress()
                .filter(named -> !named.isAnyLocalAddress())
                .orElse(null);
        if (local != null && local instanceof Inet6Address != host instanceof Inet6Address) {
            throw new ItException(
                    Status.INVALID_ARGUMENT,
                    "%s cannot be reached from %s. Use addresses of one family."
                            .formatted(host.getHostAddress(), local.getHostAddress()));
        }
        connectOptions = options;
        remoteAddress = new InetSocketAddress(host, address.getPort());
        try {
            openPaths(local == null ? device.station.attachFor(host) : device.station.attach(local));
            proposal = new Proposal(device.guid, LocalId.reserve(), owner);
        } catch (ItException e) {
            if (paths != null) {
                paths.close();
            }
            fail(new Fault(e.failure()));
            return;
        }
        start(null, () -> proposal.request(paths, localAddress.getPort(), address.getPort(), options.privateData()));
    }

    private void openPaths(Attachment from) {
        try {
            Remote remote = device.station.locate(
                    from, remoteAddress.getAddress(), IpHeader.CONNECTIONS, remoteAddress.getPort());
            localAddress = new InetSocketAddress(Loopback.shown(from.socket.local.address()), RoceDevice.anyPort());
            paths = new Paths(
                    owner,
                    this,
                    from.route(remote, this),
                    Partition.of(owner.peer().accessKey()),
                    owner.options().serviceLevel().orElse(0),
                    owner.options().trafficClass().orElse(0));
        } finally {
            from.release();
        }
        paths.mtu = Math.min(paths.mtu, device.mostMtu);
        PathInfo second = connectOptions.alternatePath().orElse(null);
        if (second != null) {
            Attachment other = device.station.attach(second.source());
            paths.arm(
                    other,
                    device.station.locate(other, second.destination(), IpHeader.CONNECTIONS, remoteAddress.getPort()));
        }
    }

    @Override
    public void accept(IncomingConnection connection, byte[] privateData) {
        var incoming = (IncomingRequest) connection;
        if (!incoming.claim(rejection -> locked(() -> dialogue.takeRejection(rejection)))) {
            fail(new Fault(
                    Status.PEER_LOST,
                    "The peer gave its request up before the accept. Answer sooner, or have it wait longer."));
            return;
        }
        Message.Request request = incoming.request;
        Origin origin = incoming.origin;
        localAddress = origin.localAddress;
        remoteAddress = origin.remoteAddress;
        proposal = new Proposal(device.guid, incoming.id, owner);
        paths = new Paths(
                owner,
                this,
                origin.attachment.route(origin.remote, this),
                Partition.asFullMember(request.partition()),
                owner.options().serviceLevel().orElse(request.primary().serviceLevel()),
                owner.options().trafficClass().orElse(request.primary().trafficClass()));
        if (request.alternate() != null) {
            takeAlternate(request.alternate(), request.mtu());
        }
        paths.mtu = request.mtu();
        settle(request.end());
        start(incoming, () -> proposal.reply(paths, request, privateData));
    }

    /** A path that this side cannot serve is refused in the reply, and the connection is made without it. */
    private void takeAlternate(Message.PathRecord path, int mtu) {
        InetAddress local = path.passive().toAddress();
        InetAddress remote = path.active().toAddress();
        boolean sound = path.passive().isIpv4() == path.active().isIpv4()
                && Stream.of(local, remote).noneMatch(each -> each.isMulticastAddress() || each.isAnyLocalAddress())
                // A peer on another host may not have this one talk to its own loopback.
                && (paths.route().remote.address().isLoopbackAddress()
                        || !(local.isLoopbackAddress() || remote.isLoopbackAddress()));
        try {
            Attachment from = sound ? device.station.tryAttach(local) : null;
            if (from != null) {
                paths.arm(from, Remote.of(remote));
            }
        } catch (ItException e) {
            Station.LOG.log(System.Logger.Level.DEBUG, "Refusing an alternate path: {0}", e.failure());
        }
        if (paths.mtu < mtu) {
            paths.disarm();
        }
    }

    private void start(@Nullable IncomingRequest incoming, Supplier<Message> opening) {
        dialogue = new Dialogue(this, paths, proposal, remoteAddress, incoming, opening);
        started = true;
        inbox.readFrom(paths.route().attachment);
        proposal.id.deliverTo(inbox);
        try {
            dialogue.fire(Event.START, null);
        } catch (Fault fault) {
            fail(fault);
        }
        step(false);
    }

    private void settle(Message.End peer) {
        Terms terms = proposal.terms(paths, peer, connectOptions.readDepthNegotiation());
        paths.remoteQueuePair = peer.queuePair();
        itapiPeer = terms.itapiPeer();
        info = new RoceConnectionInfo(
                localAddress, remoteAddress, terms.inboundDepth(), terms.outboundDepth(), peer, paths.describe());
        transport = new ReliableConnection(sends, receives, responder, paths, terms, RunClock.nanos());
    }

    @Override
    public void replied(Message.Reply reply) {
        peerData = reply.privateData();
        settle(reply.end());
        // Linux says that it takes an alternate path, and then ignores it.
        if (paths.alternate() != null && !(itapiPeer && reply.takesAlternate())) {
            paths.disarm();
            device.owner.notice(Failure.of(
                    Status.UNSUPPORTED,
                    "The connection to %s has no alternate path: the peer is another RoCE stack, or cannot use that address at the MTU %d."
                            .formatted(remoteAddress, paths.mtu)));
        }
        if (connectOptions.threeWay()) {
            owner.acceptArrived(info, peerData);
        } else {
            dialogue.fire(Event.CONFIRM, null);
        }
    }

    @Override
    public void established() {
        Objects.requireNonNull(transport).begin(RunClock.nanos());
        owner.established(info, peerData);
    }

    @Override
    public void confirm() {
        dialogue.fire(Event.CONFIRM, null);
        step(false);
    }

    @Override
    public void disconnect() {
        dialogue.fire(Event.DRAINED, null);
        step(false);
    }

    @Override
    public void abort(Failure cause) {
        fail(new Fault(cause));
        step(false);
    }

    @Override
    protected void closeTransport() {
        closing = true;
        fail(null);
        step(false);
    }

    @Override
    protected void fail(@Nullable Fault fault) {
        if (started) {
            dialogue.fire(Event.CLOSE, fault);
        } else {
            retire();
            ended(fault);
        }
    }

    @Override
    public byte[] farewell(@Nullable Fault fault) {
        ReliableConnection rc = Objects.requireNonNull(transport);
        if (!itapiPeer) {
            rc.lastWord();
            return NOTHING;
        }
        return rc.farewell(fault == null ? Status.SUCCESS : fault.failure().status())
                .toBytes();
    }

    @Override
    public @Nullable Fault peerLeft(Message.Disconnect disconnect) {
        ReliableConnection rc = Objects.requireNonNull(transport);
        rc.lastWord();
        Farewell farewell = itapiPeer && !isEnded() ? Farewell.parse(disconnect.privateData()) : null;
        return farewell == null ? null : rc.take(farewell, RunClock.nanos());
    }

    @Override
    public void rejected(byte[] privateData) {
        endRejected(null, privateData);
    }

    @Override
    public void ended(@Nullable Fault fault) {
        if (started && dialogue.state() == State.LINGERING) {
            // A peer of ours gets its NAK only now, after the disconnect request that has the exact cause.
            Objects.requireNonNull(transport).lastWord();
            device.lingering.add(this);
        }
        // The runtime reports a close itself.
        if (!closing) {
            end(fault);
        }
    }

    @Override
    public void closed() {
        if (!closed) {
            closed = true;
            retire();
            if (timer != null) {
                timer.cancel();
            }
            proposal.id.release();
            inbox.close();
            paths.close();
            device.lingering.remove(this);
        }
    }

    void stopLingering() {
        locked(() -> dialogue.fire(Event.PEER_GONE, null));
    }

    @Override
    public void refused(Route route) {
        locked(() -> {
            // The peer's last words may be waiting.
            step(true);
            if (started && !closed && paths.endWith(route, isFlowing())) {
                dialogue.peerIsGone();
            }
        });
    }

    private void locked(Runnable task) {
        lock.lock();
        try {
            task.run();
            step(false);
        } finally {
            lock.unlock();
        }
    }

    /** Tells whether the transport runs. */
    private boolean isFlowing() {
        return !isEnded() && (dialogue.state() == State.ESTABLISHED || dialogue.state() == State.DREQ_SENT);
    }

    @Override
    protected boolean mayHaveWork() {
        return timed || inbox.hasPackets() || inbox.hasTurn();
    }

    @Override
    protected void receive() {
        if (!started) {
            return;
        }
        boolean reads = inbox.takeTurn();
        Frame frame = inbox.next(reads);
        long nowNs = RunClock.nanos();
        // A packet after a pause is most likely alone, and looking for a second would delay its completion.
        int most = lastLookWasEmpty && !isWatched() ? 1 : Attachment.BATCH;
        lastLookWasEmpty = frame == null;
        for (int count = 1; frame != null; count++) {
            boolean goesOn;
            try {
                goesOn = take(frame, nowNs);
            } finally {
                frame.release();
            }
            frame = goesOn && count < most && !closed ? inbox.next(reads) : null;
        }
        if (!closed) {
            dialogue.tick(nowNs);
            checkTimeouts(nowNs);
        }
    }

    /** Takes a packet, and tells whether to go on to the next. */
    private boolean take(Frame frame, long nowNs) {
        Packet packet = frame.packet;
        if (packet.queuePair() == Packet.MANAGEMENT_QP) {
            takeManagement(frame);
            return true;
        }
        ReliableConnection rc = transport;
        boolean sound = rc != null && Partition.matches(packet.partition(), paths.partition);
        if (rc != null && sound && !paths.route().carried(frame)) {
            sound = isFlowing() && paths.callsForMove(frame);
            if (sound) {
                migrate(rc, nowNs);
            }
        }
        if (sound && dialogue.state() == State.REP_SENT) {
            dialogue.fire(Event.PACKET_IN, null);
        }
        Verdict verdict = rc != null && sound && isFlowing() ? rc.take(packet, nowNs) : Verdict.DROPPED;
        if (verdict == Verdict.DROPPED) {
            owner.count(Counter.DROPPED_PACKETS);
        } else if (verdict == Verdict.TAKEN) {
            noteBusy();
            // With the last receive filled, leave the rest to the next step: the poller may post more first.
            return !ReliableConnection.takesReceive(packet.opcode()) || receives.available() > 0;
        }
        return true;
    }

    private void takeManagement(Frame frame) {
        Route way = paths.of(frame);
        Mad mad = Mad.parse(frame.packet);
        if (way == null || mad == null || !dialogue.take(mad, way)) {
            owner.count(Counter.DROPPED_PACKETS);
        }
    }

    private void migrate(ReliableConnection rc, long nowNs) {
        // First, since the move may free the old socket.
        inbox.readFrom(Objects.requireNonNull(paths.alternate()).attachment);
        paths.migrate();
        rc.pathChanged(nowNs);
        info = info.on(paths.describe());
        owner.pathMigrated(info);
    }

    private void checkTimeouts(long nowNs) {
        ReliableConnection rc = transport;
        if (rc == null || !isFlowing()) {
            return;
        }
        paths.knockIfOverdue(rc.awaitedSinceNs(), nowNs);
        if (nowNs >= paths.probeAtNs(rc.awaitedSinceNs())) {
            paths.probe(rc, nowNs);
        }
        if (!rc.keepsTrying(nowNs)) {
            dialogue.fire(Event.PEER_GONE, new Fault(paths.silence(rc.silenceNs(nowNs))));
        }
    }

    @Override
    protected void transmit() {
        ReliableConnection rc = transport;
        if (rc != null && isFlowing()) {
            if (sends.hasUnsent()) {
                noteBusy();
            }
            rc.transmit(RunClock.nanos(), !isWatched());
            timed = !rc.isIdle() || dialogue.deadlineNs() != NEVER;
            sends.report();
        } else {
            timed = started;
        }
        if (started) {
            paths.rest();
        }
    }

    @Override
    public void explainWaits(Set<WaitReason> reasons) {
        WorkRequest refused = transport == null || !transport.peerIsNotReady() ? null : sends.awaited();
        if (refused != null) {
            reasons.remove(WaitReason.SILENT_PEER);
            reasons.add(
                    SendQueue.isAnswered(refused.operation()) ? WaitReason.BUSY_PEER : WaitReason.NO_RECEIVE_AT_PEER);
        }
    }

    private void noteBusy() {
        inbox.setBusy(true);
        noteTraffic();
    }

    @Override
    protected boolean watch() {
        if (!started) {
            return false;
        }
        ReliableConnection rc = transport;
        long dueNs = dialogue.deadlineNs();
        if (rc != null && isFlowing()) {
            dueNs = Math.min(dueNs, Math.min(rc.deadlineNs(), paths.probeAtNs(rc.awaitedSinceNs())));
        }
        // A timer that is too early is left to run, so that steady traffic sets one for each timeout and not for each
        // packet.
        if (dueNs < timerAtNs) {
            setTimer(dueNs);
        }
        return inbox.watch();
    }

    private void setTimer(long dueNs) {
        if (timer != null) {
            timer.cancel();
        }
        timer = after(Duration.ofNanos(Math.max(0, dueNs - RunClock.nanos())), () -> timerAtNs = NEVER);
        timerAtNs = dueNs;
    }

    @Override
    protected void unwatch() {
        inbox.unwatch();
    }

    @Override
    protected void idled() {
        inbox.setBusy(false);
    }
}
