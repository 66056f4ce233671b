package org.itapi.roce.net;

import java.io.IOException;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import org.itapi.Counter;
import org.itapi.ItException;
import org.itapi.Status;
import org.itapi.kit.ProgressThread;
import org.itapi.kit.nio.SelectorReactor;
import org.itapi.roce.mad.Mad;
import org.itapi.roce.wire.Icrc;
import org.itapi.roce.wire.Packet;
import org.itapi.runtime.jvm.GuardedLogger;
import org.itapi.spi.DeviceOwner;
import org.jspecify.annotations.Nullable;

/** One adapter's presence on the network: the sockets that it uses, and its capture. Any thread may call it. */
public final class Station {
    public static final System.Logger LOG = new GuardedLogger("org.itapi.roce");

    private static final int DRAWS = 16;

    public final ProgressThread progress;
    final SelectorReactor reactor;
    /** Management datagrams that name no queue pair or lookup. */
    final Inbox management;

    private final DeviceOwner owner;
    private final @Nullable Capture capture;
    private final BiConsumer<Station, Frame> manager;
    private final Map<InetAddress, Attachment> attachments = new ConcurrentHashMap<>();
    private final Set<Attachment> groups = new HashSet<>();
    private @Nullable Attachment loopback;
    private boolean closed;

    /** @param manager takes the datagrams of {@link #management}, on the adapter's thread */
    public Station(
            ProgressThread progress,
            SelectorReactor reactor,
            DeviceOwner owner,
            @Nullable Capture capture,
            BiConsumer<Station, Frame> manager) {
        this.progress = progress;
        this.reactor = reactor;
        this.owner = owner;
        this.capture = capture;
        this.manager = manager;
        management = new Inbox(this, this::manage, () -> progress.execute(this::manage));
    }

    /** Starts a use of an address. Returns null for 127.0.0.1 while another process of ours has it. */
    public synchronized @Nullable Attachment tryAttach(InetAddress address) {
        requireOpen();
        Attachment attachment = attachments.get(address);
        if (attachment != null) {
            attachment.users++;
            return attachment;
        }
        RoceSocket socket = RoceSocket.acquire(address);
        if (socket == null) {
            return null;
        }
        attachment = new Attachment(this, socket, null);
        attachments.put(address, attachment);
        return attachment;
    }

    /** Starts a use of an address to send from. For 127.0.0.1 that is the adapter's own on loopback. */
    public synchronized Attachment attach(InetAddress address) {
        if (!Loopback.hasStandIns(address)) {
            return Objects.requireNonNull(tryAttach(address));
        }
        for (int draws = 1; loopback == null; draws++) {
            try {
                // Kept until the adapter closes: nobody else wants this address.
                loopback = tryAttach(Loopback.drawOwn());
            } catch (ItException e) {
                if (e.status() != Status.ADDRESS_IN_USE || draws == DRAWS) {
                    throw e;
                }
            }
        }
        requireOpen();
        loopback.users++;
        return loopback;
    }

    /** Starts a use of the address from which to reach a destination. */
    public Attachment attachFor(InetAddress destination) {
        if (Loopback.isIpv4(destination)) {
            return attach(Loopback.ADDRESS);
        }
        InetAddress source = Links.sourceFor(destination);
        // The port of this host's own address is left to the listener, which may be another process.
        boolean own = source.equals(destination) && source instanceof Inet4Address && !RoceSocket.isBoundHere(source);
        return attach(own ? Loopback.ADDRESS : source);
    }

    /** Returns where to send for a service. On 127.0.0.1 that is its stand-in, if a process has that. */
    public Remote locate(Attachment from, InetAddress host, long space, int port) {
        if (!Loopback.hasStandIns(host)) {
            return Remote.of(host);
        }
        Remote standIn = Remote.of(Loopback.standIn(space, port));
        if (RoceSocket.isBoundHere(standIn.address())) {
            return standIn;
        }
        try (var knock = new Knock(from.socket, standIn)) {
            return knock.isRefused() ? Remote.of(host) : standIn;
        }
    }

    /** Has a multicast group's packets on the link of a local address go to an inbox, until the result is released. */
    public synchronized Attachment join(InetAddress group, InetAddress local, Inbox member) {
        requireOpen();
        var attachment = new Attachment(this, RoceSocket.join(group, local), member);
        groups.add(attachment);
        return attachment;
    }

    synchronized void release(Attachment attachment) {
        if (--attachment.users == 0) {
            progress.execute(() -> detachIfUnused(attachment));
        }
    }

    private synchronized void detachIfUnused(Attachment attachment) {
        if (attachment.users == 0
                && (attachments.remove(attachment.socket.local.address(), attachment) || groups.remove(attachment))) {
            attachment.key.cancel();
            reactor.sweep();
            detach(attachment);
        }
    }

    private static void detach(Attachment attachment) {
        attachment.routes.values().forEach(Route::stop);
        attachment.socket.attachments.remove(attachment);
        attachment.socket.release();
    }

    /** Waits a bounded time until the sockets that were released are free for other processes. */
    public void awaitReleases() {
        var done = new Semaphore(0);
        progress.execute(done::release);
        boolean interrupted = Thread.interrupted();
        try {
            var _ = progress.isCurrent() || done.tryAcquire(5, TimeUnit.SECONDS);
        } catch (InterruptedException e) {
            interrupted = true;
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    /** Sends a management datagram. One that finds no room is lost, and will be repeated. */
    public void send(RoceSocket socket, Mad mad, Remote to, int trafficClass) throws IOException {
        Frame frame = socket.take();
        try {
            send(socket, mad.writeTo(frame.packet), to, trafficClass);
        } finally {
            frame.release();
        }
    }

    /** Sends an answer, which the peer will ask for again if it does not arrive. */
    public void answer(RoceSocket socket, Mad mad, Remote to) {
        try {
            send(socket, mad, to, 0);
        } catch (IOException e) {
            LOG.log(System.Logger.Level.DEBUG, "Cannot answer " + to, e);
        }
    }

    boolean send(RoceSocket socket, Packet packet, Remote to, int trafficClass) throws IOException {
        Icrc.seal(packet, socket.local.gid(), Packet.UDP_PORT, to.gid());
        if (capture != null) {
            // First, so that no answer is recorded before it.
            capture.record(socket.local.socket(), to.address(), trafficClass, 0, packet.forSending());
        }
        return socket.send(packet, to, trafficClass);
    }

    /** Records a packet, unless this adapter sent it and so has recorded it. */
    void received(Frame frame, int identification) {
        if (capture != null) {
            Attachment sender = attachments.get(frame.sender.getAddress());
            if (sender == null || sender.socket.attachments.size() > 1 || frame.sender.getPort() != Packet.UDP_PORT) {
                capture.record(
                        frame.sender, frame.socket.local.address(), 0, identification, frame.packet.forSending());
            }
        }
    }

    /** Counts a packet that belongs to nobody, on each adapter that uses its socket. */
    public static void drop(Frame frame) {
        frame.socket.attachments.forEach(each -> each.station.owner.count(Counter.DROPPED_PACKETS));
    }

    private void manage() {
        for (int i = 0; i < Attachment.BATCH; i++) {
            Frame frame = management.next(false);
            if (frame == null) {
                return;
            }
            try {
                manager.accept(this, frame);
            } finally {
                frame.release();
            }
        }
        management.alert();
    }

    private void requireOpen() {
        if (closed) {
            throw new ItException(Status.CLOSED, "The adapter is closed. Open another.");
        }
    }

    /** Lets go of every socket. The adapter's thread has ended. */
    public synchronized void close() {
        closed = true;
        management.close();
        attachments.values().forEach(Station::detach);
        groups.forEach(Station::detach);
        attachments.clear();
        groups.clear();
        if (capture != null) {
            capture.close();
        }
    }
}
