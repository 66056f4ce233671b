package org.itapi.shm;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.TimeUnit;
import org.itapi.Access;
import org.itapi.ConnectOptions;
import org.itapi.Failure;
import org.itapi.ItException;
import org.itapi.Operation;
import org.itapi.PeerAttributes;
import org.itapi.Status;
import org.itapi.kit.Fault;
import org.itapi.kit.Slices;
import org.itapi.kit.SoftQueuePair;
import org.itapi.shm.SharedFile.Mapping;
import org.itapi.spi.IncomingConnection;
import org.itapi.spi.QueuePairOwner;
import org.itapi.spi.WorkRequest;
import org.jspecify.annotations.Nullable;

/** The life of one {@code shm} connection: its set-up, the messages on its socket, and its end. */
final class ShmPair extends SoftQueuePair implements Exports.Host {
    private static final Duration RETRY = Duration.ofMillis(2);
    private static final byte[] NO_DATA = {};

    private enum Phase {
        DIALLING,
        AWAITING_ACCEPT,
        CONFIRMING,
        AWAITING_CONFIRM,
        OPEN,
        ENDED
    }

    /** What exists once the shared memory is mapped. */
    private record Link(UnixSocket socket, Mapping mapping, Channel channel, Traffic traffic) {}

    final long id;
    private final ShmDevice device;
    private final ShmZone zone;
    private Phase phase = Phase.DIALLING;
    private @Nullable Link link;
    /** Set while the connection is open; pollers read it without the lock. */
    private @Nullable Traffic traffic;

    private @Nullable ShmInfo info;
    private ConnectOptions connecting = ConnectOptions.defaults();
    private byte[] acceptData = NO_DATA;
    private boolean leaving;
    private boolean left;
    /** The peer's state as last seen. Its cells are all published before it changes. */
    private int peerState = Channel.OPEN;

    private boolean hungUp;
    private boolean unmapQueued;

    ShmPair(ShmDevice device, ShmZone zone, QueuePairOwner owner) {
        super(zone, owner);
        this.device = device;
        this.zone = zone;
        id = device.newId();
    }

    @Override
    public void connect(InetSocketAddress address, ConnectOptions options) {
        InetAddress host =
                address.getAddress().isAnyLocalAddress() ? InetAddress.getLoopbackAddress() : address.getAddress();
        options.localAddress().ifPresent(ShmDevice::requireLocal);
        connecting = options;
        if (ShmDevice.isLocal(host)) {
            dial(new InetSocketAddress(host, address.getPort()));
        } else {
            fail(new Fault(ShmDevice.unreachable(host)));
        }
    }

    private void dial(InetSocketAddress address) {
        UnixSocket socket = UnixSocket.open(device.epoll);
        try {
            int result = socket.connect(address.getPort());
            if (result == -Libc.EAGAIN) {
                // The listener's backlog is full. The connect's deadline ends the retries.
                after(RETRY, () -> redial(address));
            } else if (result < 0) {
                throw new Fault(
                        result == -Libc.ECONNREFUSED
                                ? noListener(address)
                                : Libc.Call.CONNECT.failure(-result, "connect"));
            } else {
                greet(socket, address);
            }
        } catch (Fault fault) {
            fail(fault);
        } finally {
            if (link == null) {
                socket.close();
            }
        }
    }

    private void redial(InetSocketAddress address) {
        try {
            if (phase == Phase.DIALLING) {
                dial(address);
            }
        } catch (ItException e) {
            fail(new Fault(e.failure()));
        }
    }

    private void greet(UnixSocket socket, InetSocketAddress address) {
        int user = socket.peerUser();
        Optional<Failure> denial = owner.identify(user, user == device.user);
        if (denial.isPresent()) {
            throw new Fault(denial.get());
        }
        var source =
                new InetSocketAddress(connecting.localAddress().orElse(address.getAddress()), ShmListener.anyPort());
        ShmInfo own = ShmInfo.of(source, address, user).settle(owner.options());
        info = own;
        int file = SharedFile.create("channel", Channel.SIZE);
        try {
            attach(socket, file, true);
            phase = Phase.AWAITING_ACCEPT;
            tell(
                    new Notes.Hello(
                            connecting.threeWay(),
                            connecting.readDepthNegotiation(),
                            own.inboundReadDepth(),
                            own.outboundReadDepth(),
                            owner.peer().accessKey(),
                            source,
                            address.getAddress(),
                            ByteBuffer.wrap(connecting.privateData())),
                    file);
        } finally {
            Libc.close(file);
        }
    }

    @Override
    public void accept(IncomingConnection incoming, byte[] privateData) {
        var request = (ShmRequest) incoming;
        ShmInfo own = request.info().settle(owner.options());
        info = own;
        try {
            attach(request.socket(), request.file(), false);
            phase = Phase.AWAITING_CONFIRM;
            tell(new Notes.Accept(own.inboundReadDepth(), own.outboundReadDepth(), ByteBuffer.wrap(privateData)), -1);
            if (!request.hello().threeWay()) {
                open();
            }
        } catch (ItException e) {
            request.socket().close();
            fail(new Fault(e.failure()));
        } catch (Fault fault) {
            fail(fault);
        } finally {
            Libc.close(request.file());
        }
    }

    @Override
    public void confirm() {
        try {
            tell(new Notes.Confirm(), -1);
            open();
        } catch (Fault fault) {
            fail(fault);
        }
    }

    private void attach(UnixSocket socket, int file, boolean connector) {
        Mapping mapping = Mapping.of(file, Channel.SIZE, SharedFile.Mode.WRITABLE);
        var channel = new Channel(mapping.memory(), connector);
        Exports.Audience audience = device.exports.new Audience(this, channel, socket, isTrusted() ? terms() : null);
        link = new Link(
                socket,
                mapping,
                channel,
                new Traffic(channel, socket, audience, new Traffic.Queues(sends, receives, responder, owner)));
        socket.watch(this::readSocket);
    }

    private boolean isTrusted() {
        return owner.peer().admission() == PeerAttributes.Admission.TRUST;
    }

    /** Returns what the peer may do directly: no more than this side would let through the ring. */
    private Notes.Keys terms() {
        int operations = 0;
        for (Operation operation : owner.peer().operations()) {
            Access right = operation == Operation.WRITE
                    ? Access.REMOTE_WRITE
                    : operation == Operation.READ ? Access.REMOTE_READ : Access.REMOTE_ATOMIC;
            operations |= owner.options().remoteAccess().contains(right) ? DirectAccess.bit(operation) : 0;
        }
        return new Notes.Keys(zone.id, id, operations);
    }

    private void tell(Notes.Note note, int file) {
        int result = link().socket.send(Notes.encode(note), file);
        if (result < 0) {
            throw new Fault(
                    result == -Libc.EPIPE || result == -Libc.ECONNRESET
                            ? Failure.of(
                                    Status.PEER_LOST,
                                    "The peer gave up before the connection was established. Answer sooner, or raise its timeout.")
                            : Libc.Call.SENDMSG.failure(-result, "set up the connection"));
        }
    }

    private void open() {
        ShmInfo settled = Objects.requireNonNull(info);
        phase = Phase.OPEN;
        traffic = link().traffic;
        sends.setReadDepth(settled.outboundReadDepth());
        owner.established(settled, acceptData);
        step(true);
    }

    /** Runs on the progress thread when the socket has something. */
    private void readSocket() {
        lock.lock();
        try {
            for (int i = 0; i < 16 && phase != Phase.ENDED && !hungUp && readNote(link()); i++) {}
            if (phase == Phase.OPEN) {
                peerState = link().channel.peerState();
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

    private Failure gaveUp() {
        return phase == Phase.AWAITING_CONFIRM && link().channel.peerState() != Channel.OPEN
                ? Failure.of(
                        Status.REJECTED, "The peer did not confirm the connection after this side had accepted it.")
                : Failure.of(
                        Status.PEER_LOST,
                        "The peer closed or died before the connection was established. Check that it still runs.");
    }

    private boolean readNote(Link live) {
        UnixSocket.Envelope envelope = device.envelope;
        UnixSocket.Arrival arrival = live.socket.receive(envelope);
        if (arrival == UnixSocket.Arrival.END) {
            hungUp = true;
            live.socket.unwatch();
        } else if (arrival == UnixSocket.Arrival.MESSAGE) {
            try {
                if (!envelope.isBell()) {
                    handle(live, Notes.decode(envelope.bytes()), envelope.descriptor());
                }
            } finally {
                Libc.close(envelope.descriptor());
            }
        }
        return arrival == UnixSocket.Arrival.MESSAGE;
    }

    private void handle(Link live, Notes.Note note, int file) {
        ShmInfo known = Objects.requireNonNull(info);
        // Mapping costs this process address space, which a stranger must not be able to use up.
        boolean maps = isTrusted() || known.peerUser().equals(OptionalInt.of(device.user));
        switch (note) {
            case Notes.Accept accept when phase == Phase.AWAITING_ACCEPT -> accepted(known, accept);
            case Notes.Reject reject
            when phase == Phase.AWAITING_ACCEPT -> {
                shutDown();
                endRejected(known, Notes.bytes(reject.data()));
            }
            case Notes.Refuse refuse
            when phase == Phase.AWAITING_ACCEPT ->
                throw new Fault(
                        refuse.version() == Notes.VERSION
                                ? noListener(known.remoteAddress())
                                : Failure.of(
                                        Status.PROTOCOL_ERROR,
                                        "The listener has version %d of the shm layout, and this side has %d. Use the same release on both."
                                                .formatted(refuse.version(), Notes.VERSION)));
            case Notes.Confirm _ when phase == Phase.AWAITING_CONFIRM -> open();
            case Notes.Keys keys
            when phase == Phase.OPEN -> {
                if (maps) {
                    live.traffic.direct.adopt(keys, file);
                }
            }
            case Notes.Offer offer
            when phase == Phase.OPEN -> {
                if (live.traffic.direct.adopt(offer.allocation(), file)) {
                    live.socket.send(Notes.encode(new Notes.Mapped(offer.allocation())), -1);
                }
            }
            case Notes.Mapped mapped when phase == Phase.OPEN -> live.traffic.audience.mapped(mapped.allocation());
            case Notes.Drop drop when phase == Phase.OPEN -> live.traffic.direct.drop(drop.allocation());
            default ->
                throw Notes.violation("a " + note.getClass().getSimpleName() + " message while this side was " + phase);
        }
    }

    private void accepted(ShmInfo known, Notes.Accept accept) {
        ShmInfo settled = connecting.readDepthNegotiation()
                ? known.withPeerDepths(accept.inbound(), accept.outbound()).settle(owner.options())
                : known;
        info = settled;
        acceptData = Notes.bytes(accept.data());
        if (connecting.threeWay()) {
            phase = Phase.CONFIRMING;
            owner.acceptArrived(settled, acceptData);
        } else {
            open();
        }
    }

    @Override
    public boolean executeNow(WorkRequest request) {
        Traffic open = traffic;
        if (open == null || hungUp || peerState != Channel.OPEN || !open.transmitter.executeNow(request)) {
            return false;
        }
        noteTraffic();
        if (request.operation() == Operation.SEND) {
            open.tellPeer();
        }
        return true;
    }

    @Override
    protected boolean mayHaveWork() {
        Traffic open = traffic;
        try {
            return open != null && open.mayHaveWork();
        } catch (IllegalStateException unmapped) {
            return false;
        }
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
        if (open.transmit(!peerEnded)) {
            noteTraffic();
        }
        sends.report();
        if ((peerEnded || leaving) && traffic != null) {
            windDown(open, peerEnded);
        }
    }

    /** Ends once what the peer left behind has been executed; or tells it that this side has sent its last. */
    private void windDown(Traffic open, boolean peerEnded) {
        Channel channel = link().channel;
        if (!peerEnded) {
            if (!left && !open.owesAnswers()) {
                left = true;
                channel.leave();
                link().socket.ring();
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
            link().channel.want(0);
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
        if (link != null) {
            // A pull fails when its sender has ended, and the sender's cause came first.
            if (phase == Phase.OPEN && link.channel.peerState() == Channel.FAILED) {
                first = new Fault(link.channel.peerFailure());
            }
            link.channel.fail(fault.failure(), link.traffic.failedId());
        }
        shutDown();
        end(first);
    }

    @Override
    protected void closeTransport() {
        if (phase != Phase.ENDED && link != null) {
            link.channel.leave();
        }
        shutDown();
    }

    @Override
    public void evict() {
        Failure cause = Failure.of(
                Status.PEER_STALLED,
                "The peer stopped for over %d ms while using a key that was being revoked. Resume it and connect again, or raise the stall timeout."
                        .formatted(device.stallTimeout.toMillis()));
        try {
            // Before the memory goes, so that a peer that resumes does not take its access for a success.
            link().channel.fail(cause, OptionalInt.empty());
        } catch (IllegalStateException unmapped) {
            return;
        }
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
    private void shutDown() {
        phase = Phase.ENDED;
        traffic = null;
        if (link != null && !unmapQueued) {
            link.traffic.receiver.stop();
            link.socket.close();
            device.lingering.add(this);
            long since = System.nanoTime();
            progress.execute(() -> unmapWhenUnused(since));
            unmapQueued = true;
        }
        retire();
    }

    /** An unlink must still see a peer that is in the middle of an access, until that has taken too long. */
    private void unmapWhenUnused(long sinceNs) {
        if (!hungUp
                && link().traffic.audience.keyInUse() != 0
                && System.nanoTime() - sinceNs < 2 * TimeUnit.MILLISECONDS.toNanos(device.stallTimeout.toMillis())) {
            progress.schedule(RETRY, () -> unmapWhenUnused(sinceNs));
        } else {
            unmap();
        }
    }

    void unmap() {
        locked(() -> {
            if (device.lingering.remove(this)) {
                link().traffic.audience.leave();
                link().traffic.direct.close();
                link().mapping.close();
            }
        });
    }

    private Link link() {
        return Objects.requireNonNull(link);
    }

    private static Failure noListener(InetSocketAddress address) {
        return Failure.of(
                Status.NO_LISTENER,
                "No shm listener is on " + address
                        + ". Start the server first, on the same adapter, address and port.");
    }
}
