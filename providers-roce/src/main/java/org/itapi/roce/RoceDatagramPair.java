package org.itapi.roce;

import java.io.IOException;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.itapi.Counter;
import org.itapi.DatagramAddress;
import org.itapi.ItException;
import org.itapi.PostFlags;
import org.itapi.Status;
import org.itapi.kit.Fault;
import org.itapi.kit.Polled;
import org.itapi.kit.Slices;
import org.itapi.kit.SoftInfo;
import org.itapi.kit.SoftZone;
import org.itapi.roce.net.Attachment;
import org.itapi.roce.net.Frame;
import org.itapi.roce.net.Inbox;
import org.itapi.roce.net.LocalId;
import org.itapi.roce.net.Loopback;
import org.itapi.roce.net.RoceSocket;
import org.itapi.roce.net.Station;
import org.itapi.roce.wire.Gid;
import org.itapi.roce.wire.Opcode;
import org.itapi.roce.wire.Packet;
import org.itapi.roce.wire.Partition;
import org.itapi.runtime.jvm.SocketErrors;
import org.itapi.spi.DatagramOwner;
import org.itapi.spi.DatagramPair;
import org.itapi.spi.Destination;
import org.itapi.spi.WorkOwner;
import org.itapi.spi.WorkRequest;
import org.jspecify.annotations.Nullable;

/** An unreliable-datagram queue pair, in the default partition. The endpoint's lock guards it all. */
final class RoceDatagramPair extends Polled implements DatagramPair {
    /** Each is a socket. */
    private static final int MOST_GROUPS = 64;

    private static final int KNOWN_SENDERS = 64;
    private static final Duration FULL_SOCKET = Duration.ofMillis(1);

    private static final class Membership {
        final Attachment socket;
        int handles;

        Membership(Attachment socket) {
            this.socket = socket;
        }
    }

    private record Sender(Gid gid, int queuePair, DatagramAddress address) {}

    private final Station station;
    private final SoftZone zone;
    private final DatagramOwner owner;
    private final Attachment attachment;
    private final LocalId id;
    private final Inbox inbox;
    private final int trafficClass;
    private final ArrayDeque<WorkRequest> sends;
    private final ArrayDeque<WorkRequest> receives;
    private final Map<InetAddress, Membership> groups = new HashMap<>();
    /** Recent senders, so that a datagram from one of them allocates nothing. */
    private final @Nullable Sender[] senders = new Sender[KNOWN_SENDERS];

    private int psn;
    private boolean retryPending;
    private boolean closed;

    private RoceDatagramPair(RoceDevice device, SoftZone zone, DatagramOwner owner, Attachment attachment) {
        super(device, owner);
        this.zone = zone;
        this.owner = owner;
        this.attachment = attachment;
        station = device.station;
        trafficClass = owner.options().trafficClass().orElse(0);
        sends = new ArrayDeque<>(owner.options().sendDepth() + 1);
        receives = new ArrayDeque<>(owner.options().receiveDepth());
        inbox = new Inbox(station, this::drive, this::driveSoon);
        id = LocalId.reserve();
    }

    static RoceDatagramPair open(RoceDevice device, SoftZone zone, InetAddress local, DatagramOwner owner) {
        if (local.isAnyLocalAddress() || local.isMulticastAddress()) {
            throw new ItException(
                    Status.ADDRESS_UNAVAILABLE,
                    "A datagram endpoint needs one address that peers can send to, not %s. Use one of %s."
                            .formatted(local.getHostAddress(), SoftInfo.hostAddresses()));
        }
        Attachment attachment = device.station.attach(local);
        RoceDatagramPair pair;
        try {
            pair = new RoceDatagramPair(device, zone, owner, attachment);
        } catch (RuntimeException e) {
            attachment.release();
            throw e;
        }
        zone.otherLocks().add(pair.lock);
        pair.inbox.readFrom(attachment);
        pair.id.deliverTo(pair.inbox);
        return pair;
    }

    @Override
    public DatagramAddress address() {
        return new UdAddress(attachment.socket.local.gid(), id.queuePair(), UdAddress.QUEUE_KEY).encode();
    }

    @Override
    public boolean postSend(WorkRequest request) {
        sends.add(request);
        inbox.setBusy(true);
        // MORE gains nothing here: each datagram is a system call of its own.
        posted(false);
        return true;
    }

    @Override
    public boolean postReceive(WorkRequest request) {
        receives.add(request);
        return true;
    }

    /** As with librdmacm, the address alone names a group. */
    @Override
    public CompletableFuture<Destination> join(InetSocketAddress group) {
        InetAddress local = attachment.socket.local.address();
        InetAddress address = group.getAddress();
        if (address instanceof Inet6Address != local instanceof Inet6Address) {
            throw new ItException(
                    Status.INVALID_ARGUMENT,
                    "An endpoint on %s cannot join %s. Name a group of the same family."
                            .formatted(Loopback.shown(local).getHostAddress(), group));
        }
        lock.lock();
        try {
            if (closed) {
                throw new ItException(Status.INVALID_STATE, "The datagram endpoint has failed. Make a new one.");
            }
            if (groups.size() == MOST_GROUPS && !groups.containsKey(address)) {
                throw new ItException(
                        Status.LIMIT_EXCEEDED,
                        "An endpoint can be in %d groups. Leave one, or join with another endpoint."
                                .formatted(MOST_GROUPS));
            }
            groups.computeIfAbsent(address, _ -> new Membership(station.join(address, local, inbox))).handles++;
        } finally {
            lock.unlock();
        }
        return CompletableFuture.completedFuture(new RoceDestination(
                new UdAddress(Gid.of(address), Packet.MULTICAST_QP, UdAddress.QUEUE_KEY), () -> leave(address)));
    }

    private void leave(InetAddress group) {
        lock.lock();
        try {
            Membership membership = groups.get(group);
            if (membership != null && --membership.handles == 0) {
                groups.remove(group);
                membership.socket.release();
            }
        } finally {
            lock.unlock();
        }
    }

    @Override
    protected boolean mayHaveWork() {
        return inbox.hasPackets() || inbox.hasTurn();
    }

    @Override
    protected void receive() {
        boolean hadReceives = !receives.isEmpty();
        boolean reads = inbox.takeTurn();
        // With the last receive filled, leave the rest to the next step: the poller may post more first.
        for (int count = 0; count < Attachment.BATCH && !(hadReceives && receives.isEmpty()); count++) {
            Frame frame = inbox.next(reads);
            if (frame == null) {
                return;
            }
            try {
                take(frame);
            } finally {
                frame.release();
            }
        }
    }

    private void take(Frame frame) {
        Packet packet = frame.packet;
        boolean addressed = packet.queuePair() == Packet.MULTICAST_QP
                ? groups.containsKey(frame.socket.local.address())
                : packet.queuePair() == id.queuePair() && isOwnAddress(frame.socket);
        if (!addressed
                || packet.opcode().kind != Opcode.Kind.DATAGRAM
                || packet.queueKey() != UdAddress.QUEUE_KEY
                || !Partition.matches(packet.partition(), Partition.DEFAULT)
                || receives.isEmpty()) {
            owner.count(Counter.DROPPED_DATAGRAMS);
            return;
        }
        inbox.setBusy(true);
        noteTraffic();
        WorkRequest request = receives.remove();
        try {
            Slices.scatter(request, 0, packet.memory(), packet.payloadOffset(), packet.payloadLength());
        } catch (Fault fault) {
            owner.receiveFailed(request.id(), fault.failure().status(), 0);
            return;
        }
        owner.receivedFrom(
                request.id(), packet.payloadLength(), packet.isSolicited() ? WorkOwner.SOLICITED : 0, sender(frame));
    }

    /** Another stack that has looked a service up on 127.0.0.1 sends there, and not to the stand-in. */
    private boolean isOwnAddress(RoceSocket socket) {
        return socket.equals(attachment.socket)
                || socket.local.address().equals(Loopback.shown(attachment.socket.local.address()));
    }

    private DatagramAddress sender(Frame frame) {
        int number = frame.packet.sourceQueuePair();
        Sender known = senders[number % KNOWN_SENDERS];
        if (known == null || known.queuePair() != number || !known.gid().equals(frame.source())) {
            known = new Sender(
                    frame.source(), number, new UdAddress(frame.source(), number, UdAddress.QUEUE_KEY).encode());
            senders[number % KNOWN_SENDERS] = known;
        }
        return known.address();
    }

    @Override
    protected void transmit() {
        for (WorkRequest request = sends.peek(); request != null; request = sends.peek()) {
            Frame outgoing = attachment.socket.take();
            Status status;
            try {
                status = send(request, outgoing.packet);
            } finally {
                outgoing.release();
            }
            if (status == Status.QUEUE_FULL) {
                retryLater();
                return;
            }
            sends.remove();
            if (status == Status.SUCCESS) {
                owner.sendCompleted(request.id());
            } else {
                owner.sendFailed(request.id(), status, 0);
            }
        }
    }

    /** Returns how the send ended, or QUEUE_FULL if the socket has no room for it yet. */
    private Status send(WorkRequest request, Packet packet) {
        var to = (RoceDestination) request.destination();
        int length = (int) request.length();
        packet.start(Opcode.DATAGRAM, Partition.DEFAULT, to.target().queuePair(), psn++, true)
                .withDatagram(to.target().queueKey(), id.queuePair())
                .withPayload(length);
        if (request.flags().has(PostFlags.SOLICITED)) {
            packet.solicit();
        }
        if (to.remote().gid().isIpv4() != attachment.socket.local.gid().isIpv4()) {
            return Status.UNREACHABLE;
        }
        try {
            Slices.gather(request, 0, packet.memory(), packet.payloadOffset(), length);
            return attachment.send(packet, to.remote(), trafficClass) ? Status.SUCCESS : Status.QUEUE_FULL;
        } catch (Fault fault) {
            return fault.failure().status();
        } catch (IOException e) {
            Station.LOG.log(System.Logger.Level.DEBUG, "A datagram to " + to.remote() + " was not sent", e);
            return SocketErrors.statusOf(e, Status.UNREACHABLE);
        }
    }

    private void retryLater() {
        if (!retryPending) {
            retryPending = true;
            progress.schedule(
                    FULL_SOCKET,
                    () -> locked(() -> {
                        retryPending = false;
                        step(false);
                    }));
        }
    }

    @Override
    protected boolean watch() {
        return inbox.watch();
    }

    @Override
    protected void unwatch() {
        inbox.unwatch();
    }

    @Override
    protected void idled() {
        inbox.setBusy(false);
    }

    @Override
    protected void fail(Fault fault) {
        shut();
        owner.failed(fault.failure());
    }

    @Override
    public void close() {
        locked(this::shut);
    }

    private void shut() {
        if (!closed) {
            closed = true;
            retire();
            id.release();
            inbox.close();
            groups.values().forEach(membership -> membership.socket.release());
            groups.clear();
            attachment.release();
            sends.clear();
            receives.clear();
            zone.otherLocks().remove(lock);
        }
    }

    private void locked(Runnable task) {
        lock.lock();
        try {
            task.run();
        } finally {
            lock.unlock();
        }
    }
}
