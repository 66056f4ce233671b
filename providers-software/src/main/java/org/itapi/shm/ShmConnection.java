package org.itapi.shm;

import java.time.Duration;
import java.util.Objects;
import java.util.OptionalInt;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.itapi.Access;
import org.itapi.Failure;
import org.itapi.Operation;
import org.itapi.PeerAttributes;
import org.itapi.Status;
import org.itapi.kit.Fault;
import org.itapi.kit.Slices;
import org.itapi.kit.SoftQueuePair;
import org.itapi.kit.poll.Movable;
import org.itapi.kit.poll.ReadySet;
import org.itapi.kit.poll.RingReader;
import org.itapi.runtime.jvm.RunClock;
import org.itapi.runtime.ring.Immediate;
import org.itapi.runtime.ring.WaitReason;
import org.itapi.runtime.ring.WaitSource;
import org.itapi.runtime.ring.WorkRing;
import org.itapi.runtime.settings.Settings;
import org.itapi.shm.SharedFile.Mapping;
import org.itapi.spi.QueuePairOwner;
import org.itapi.spi.WorkRequest;
import org.jspecify.annotations.Nullable;

/** One {@code shm} connection once it has its memory: its steps, the messages on its socket, and its end. */
abstract class ShmConnection extends SoftQueuePair implements PeerExports.Host, Movable, RingReader, WaitSource {
    static final Duration RETRY = Duration.ofMillis(2);

    enum Phase {
        DIALLING,
        AWAITING_ACCEPT,
        CONFIRMING,
        AWAITING_CONFIRM,
        OPEN,
        ENDED
    }

    /** What exists once the shared memory is mapped. */
    record Session(UnixSocket socket, Mapping mapping, Channel channel, Traffic traffic) {}

    final long id;
    final ShmDevice device;
    private final ShmZone zone;
    Phase phase = Phase.DIALLING;

    @Nullable
    Session session;
    /** Set while the connection is open; pollers read it without the lock. */
    private @Nullable Traffic traffic;

    @Nullable
    ShmInfo info;

    boolean sameUser;

    // Behind a wrapper these stay empty, and the kit's queues have all the work.
    private WorkRing sendRing = new WorkRing();
    private WorkRing receiveRing = sendRing;

    private @Nullable ShmImmediate immediate;
    /** Null unless the program chose a peer timeout. */
    private @Nullable Liveness liveness;

    private @Nullable PeerProbe probe;
    private boolean leaving;
    private boolean left;
    /** The peer's state as last seen. Its cells are all published before it changes. */
    private int peerState = Channel.OPEN;

    private boolean hungUp;
    private boolean unmapQueued;

    ShmConnection(ShmDevice device, ShmZone zone, QueuePairOwner owner) {
        super(zone, owner);
        this.device = device;
        this.zone = zone;
        id = device.newId();
    }

    /** Takes a message that comes before the connection is open. */
    abstract void setUp(ControlMessages.Message message);

    /** Says why the peer hung up before the connection was open. */
    abstract Failure gaveUp();

    final void attach(UnixSocket socket, int file, boolean connector) {
        var watched = SharedFile.Watched.of(file, Channel.SIZE);
        Mapping mapping = watched.mapping();
        var channel = new Channel(mapping.memory(), watched.view(), connector);
        PeerExports exported = new PeerExports(device.exports, this, channel, socket, isTrusted() ? terms() : null);
        session = new Session(
                socket,
                mapping,
                channel,
                new Traffic(
                        channel,
                        socket,
                        exported,
                        new Traffic.Queues(sends, receives, responder, owner, sendRing, receiveRing),
                        device.housekeeping));
        socket.watch(this::readSocket);
    }

    private boolean isTrusted() {
        return owner.peer().admission() == PeerAttributes.Admission.TRUST;
    }

    /** Returns what the peer may do directly: no more than this side would let through the ring. */
    private ControlMessages.Keys terms() {
        int operations = 0;
        for (Operation operation : owner.peer().operations()) {
            Access right = operation == Operation.WRITE
                    ? Access.REMOTE_WRITE
                    : operation == Operation.READ ? Access.REMOTE_READ : Access.REMOTE_ATOMIC;
            operations |= owner.options().remoteAccess().contains(right) ? DirectAccess.bit(operation) : 0;
        }
        return new ControlMessages.Keys(zone.id, id, operations);
    }

    final void open(byte[] acceptData) {
        ShmInfo settled = Objects.requireNonNull(info);
        phase = Phase.OPEN;
        traffic = session().traffic;
        // By default a stopped peer is waited for, as under a debugger: the kernel reports a dead one.
        if (owner.options().peerTimeout().isPresent()
                || Settings.PEER_TIMEOUT.given().isPresent()
                || owner.peer().latencyDomain() != PeerAttributes.defaults().latencyDomain()) {
            liveness = new Liveness(
                    session().socket, session().traffic, owner.peerTimeout(), progress, () -> locked(this::checkPeer));
        }
        sends.setReadDepth(settled.outboundReadDepth());
        owner.established(settled, acceptData);
        step(true);
    }

    /** Runs on the thread that is watching when the socket has something. */
    private void readSocket() {
        lock.lock();
        try {
            for (int i = 0; i < 16 && phase != Phase.ENDED && !hungUp && readMessage(session()); i++) {}
            if (phase == Phase.OPEN) {
                peerState = session().channel.peerState();
                step(true);
            } else if (hungUp && phase != Phase.ENDED) {
                fail(new Fault(gaveUp()));
            }
        } catch (Fault fault) {
            fail(fault);
        } finally {
            lock.unlock();
        }
    }

    private boolean readMessage(Session live) {
        UnixSocket.Envelope envelope = UnixSocket.Envelope.ofThisThread();
        UnixSocket.Arrival arrival = live.socket.receive(envelope);
        if (arrival == UnixSocket.Arrival.END) {
            hungUp = true;
            live.socket.unwatch();
        } else if (arrival == UnixSocket.Arrival.MESSAGE) {
            try {
                if (!envelope.isBell()) {
                    handle(live, ControlMessages.decode(envelope.bytes()), envelope.descriptor());
                }
            } finally {
                Libc.close(envelope.descriptor());
            }
        }
        // A bell mostly comes alone. If more is there, the set reports the socket again.
        return arrival == UnixSocket.Arrival.MESSAGE && !envelope.isBell();
    }

    private void handle(Session live, ControlMessages.Message message, int file) {
        if (phase != Phase.OPEN) {
            setUp(message);
            return;
        }
        switch (message) {
            case ControlMessages.Keys keys -> {
                // Mapping costs this process address space, which a stranger must not be able to use up.
                if (isTrusted() || sameUser) {
                    live.traffic.direct.adopt(keys, file);
                }
            }
            case ControlMessages.Offer offer -> {
                if (live.traffic.direct.imports.adopt(offer.allocation(), file)) {
                    live.socket.send(ControlMessages.encode(new ControlMessages.Mapped(offer.allocation())), -1);
                }
            }
            case ControlMessages.Mapped mapped -> live.traffic.exported.mapped(mapped.allocation());
            case ControlMessages.Drop drop -> live.traffic.direct.imports.drop(drop.allocation());
            default -> throw unexpected(message);
        }
    }

    final Fault unexpected(ControlMessages.Message message) {
        return ControlMessages.violation(
                "a " + message.getClass().getSimpleName() + " message while this side was " + phase);
    }

    @Override
    public void ringsShared(WorkRing sharedSends, WorkRing sharedReceives) {
        sendRing = sharedSends;
        receiveRing = sharedReceives;
    }

    @Override
    public @Nullable Immediate immediate() {
        immediate = traffic == null ? null : traffic.immediate(owner, this::noteSent);
        return immediate;
    }

    private void noteSent() {
        noteTraffic();
        try {
            if (liveness != null) {
                liveness.noteTraffic();
            }
        } catch (OutOfMemoryError _) {
            // The Send has left, so its post must not throw. The next step starts the checks.
        }
    }

    private void checkPeer() {
        if (traffic != null && !hungUp && liveness != null && liveness.check()) {
            fail(new Fault(
                    Status.PEER_LOST,
                    "The peer's process has not run for most of the peer timeout of %d ms: it is stopped, frozen or starved. Resume it and connect again, or raise the peer timeout."
                            .formatted(TimeUnit.MILLISECONDS.convert(owner.peerTimeout()))));
        }
    }

    @Override
    public void explainWaits(Set<WaitReason> reasons) {
        if (traffic != null && !hungUp) {
            if (probe == null) {
                probe = new PeerProbe(session().channel, session().socket);
            }
            reasons.remove(WaitReason.SILENT_PEER);
            probe.look(traffic.hasUnexecuted(), sends.awaited() != null && !receives.isWaiting())
                    .ifPresent(reasons::add);
        }
    }

    private void stopImmediate() {
        if (immediate != null) {
            immediate.stop();
        }
    }

    @Override
    public int mostVisited() {
        // Looking at a ring costs a few nanoseconds, and its socket would tell nothing without a doorbell.
        return Integer.MAX_VALUE;
    }

    @Override
    public void watchThrough(@Nullable ReadySet set) {
        if (session != null) {
            session.socket.moveTo(set instanceof Epoll own ? own : device.epoll);
        }
    }

    @Override
    protected boolean mayHaveWork() {
        Traffic open = traffic;
        return open != null && open.mayHaveWork();
    }

    @Override
    protected void receive() {
        if (traffic != null) {
            traffic.receiver.run();
        }
    }

    @Override
    protected void transmit() {
        Traffic open = traffic;
        if (open == null) {
            return;
        }
        boolean peerEnded = hungUp || peerState != Channel.OPEN;
        if (open.transmit(!peerEnded) || open.isUnfinished()) {
            noteTraffic();
        }
        if (open.isUnfinished()) {
            step(false);
        }
        if (liveness != null) {
            liveness.noteTraffic();
        }
        sends.report();
        if ((peerEnded || leaving) && traffic != null) {
            windDown(open, peerEnded);
        }
    }

    /** Ends once what the peer left behind has been executed; or tells it that this side has sent its last. */
    private void windDown(Traffic open, boolean peerEnded) {
        Channel channel = session().channel;
        stopImmediate();
        if (!peerEnded) {
            if (!left && !open.owesAnswers()) {
                left = true;
                channel.leave();
                session().socket.ring();
            }
        } else if (open.receiver.hasInput() && !open.receiver.isHeld()) {
            step(true);
        } else if (peerState == Channel.LEFT) {
            if (!open.receiver.hasInput()) {
                channel.leave();
                shutDown();
                end(null);
            }
        } else {
            shutDown();
            end(
                    peerState == Channel.OPEN
                            ? new Fault(Status.PEER_LOST, "The peer's process died. Restart it, and connect again.")
                            : peerFault(channel));
        }
    }

    private Fault peerFault(Channel channel) {
        WorkRequest request = blamed(channel.blamedByPeer());
        try {
            if (request != null && request.sliceCount() > 0) {
                Slices.grant(request, 0);
            }
        } catch (Fault own) {
            // The peer could not pull a Send because its region was closed here.
            return own;
        }
        return new Fault(channel.peerFailure()).blame(request);
    }

    private @Nullable WorkRequest blamed(OptionalInt low) {
        WorkRequest oldest = sends.awaited() != null ? sends.awaited() : sends.unsent();
        return low.isEmpty() || oldest == null
                ? null
                : sends.unfinished(oldest.id() + (low.getAsInt() - (int) oldest.id()));
    }

    @Override
    protected boolean watch() {
        return traffic != null && traffic.watch();
    }

    @Override
    protected void unwatch() {
        if (traffic != null) {
            session().channel.want(0);
        }
    }

    @Override
    protected void idled() {
        if (traffic != null) {
            traffic.trim();
        }
    }

    @Override
    public void disconnect() {
        leaving = true;
        step(false);
    }

    @Override
    public void abort(Failure cause) {
        fail(new Fault(cause));
    }

    @Override
    protected void fail(Fault fault) {
        if (phase == Phase.ENDED) {
            return;
        }
        Fault first = fault;
        if (session != null) {
            // A pull fails when its sender has ended, and the sender's cause came first.
            if (phase == Phase.OPEN && session.channel.peerState() == Channel.FAILED) {
                first = new Fault(session.channel.peerFailure());
            }
            session.traffic.flush();
            session.channel.fail(fault.failure(), session.traffic.failedId());
        }
        shutDown();
        end(first);
    }

    @Override
    protected void closeTransport() {
        if (phase != Phase.ENDED && session != null) {
            session.traffic.flush();
            session.channel.leave();
        }
        shutDown();
    }

    @Override
    public void evict() {
        Failure cause = Failure.of(
                Status.PEER_STALLED,
                "The peer stopped for over %d ms while using a key that was being revoked. Resume it and connect again, or raise the stall timeout."
                        .formatted(device.stallTimeout.toMillis()));
        // Before the memory goes, so that a peer that resumes does not take its access for a success.
        session().channel.fail(cause, OptionalInt.empty());
        progress.execute(() -> locked(() -> abort(cause)));
    }

    @Override
    public void locked(Runnable task) {
        lock.lock();
        try {
            task.run();
        } finally {
            lock.unlock();
        }
    }

    /** Closes the socket now, and the mappings once the step that may have called this is over. */
    final void shutDown() {
        phase = Phase.ENDED;
        traffic = null;
        stopImmediate();
        if (liveness != null) {
            liveness.stop();
        }
        if (session != null && !unmapQueued) {
            session.traffic.receiver.stop();
            session.socket.close();
            device.lingering.add(this);
            long since = RunClock.nanos();
            progress.execute(() -> unmapWhenUnused(since));
            unmapQueued = true;
        }
        retire();
    }

    /** An unlink must still see a peer that is in the middle of an access, until that has taken too long. */
    private void unmapWhenUnused(long sinceNs) {
        if (!hungUp
                && session().traffic.exported.keyInUse() != 0
                && RunClock.since(sinceNs) < 2 * TimeUnit.MILLISECONDS.toNanos(device.stallTimeout.toMillis())) {
            progress.schedule(RETRY, () -> unmapWhenUnused(sinceNs));
        } else {
            unmap();
        }
    }

    void unmap() {
        locked(() -> {
            if (device.lingering.remove(this)) {
                session().traffic.exported.leave();
                session().traffic.direct.imports.close();
                device.housekeeping.execute(session().mapping::close);
            }
        });
    }

    final Session session() {
        return Objects.requireNonNull(session);
    }
}
