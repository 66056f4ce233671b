package org.itapi.kit.datagram;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.BindException;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.DatagramChannel;
import java.nio.channels.SelectionKey;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import org.itapi.Counter;
import org.itapi.DatagramAddress;
import org.itapi.ItException;
import org.itapi.PostFlags;
import org.itapi.Status;
import org.itapi.kit.Fault;
import org.itapi.kit.Polled;
import org.itapi.kit.Slices;
import org.itapi.kit.SoftZone;
import org.itapi.kit.datagram.UdpTransport.Reach;
import org.itapi.spi.DatagramOwner;
import org.itapi.spi.DatagramPair;
import org.itapi.spi.Destination;
import org.itapi.spi.WorkOwner;
import org.itapi.spi.WorkRequest;

/**
 * A datagram queue pair: one UDP socket that sends and receives, and one more for each group. Payloads pass through a
 * buffer of its own, so no system call touches registered memory. The endpoint's lock guards it all.
 */
final class UdpPair extends Polled implements DatagramPair {
    /** A poll makes a system call for each. */
    private static final int MOST_GROUPS = 64;

    private static final int MOST_SOCKET_BUFFER = 4 << 20;

    /** A socket, and the address that its datagrams must name. */
    private static final class Inlet {
        final SelectionKey key;
        final UdpAddress address;
        int handles;

        Inlet(SelectionKey key, UdpAddress address) {
            this.key = key;
            this.address = address;
        }
    }

    private final Reach reach;
    private final SocketLoop loop;

    private final SoftZone zone;
    private final DatagramOwner owner;
    private final Senders senders;
    private final Inlet own;
    private final List<Inlet> inlets = new ArrayList<>();
    private final ArrayDeque<WorkRequest> sends;
    private final ArrayDeque<WorkRequest> receives;
    private final ByteBuffer packet;
    private final MemorySegment packetMemory;
    private int firstInlet;
    private boolean blocked;

    private UdpPair(UdpTransport transport, SoftZone zone, DatagramOwner owner, SelectionKey key, ByteBuffer packet) {
        super(transport.device, owner);
        this.zone = zone;
        this.owner = owner;
        this.packet = packet;
        packetMemory = MemorySegment.ofBuffer(packet);
        reach = transport.reach;
        loop = transport.loop();
        senders = new Senders(transport);
        own = new Inlet(
                key,
                new UdpAddress(
                        SocketLoop.localAddress(key),
                        ThreadLocalRandom.current().nextInt()));
        sends = new ArrayDeque<>(owner.options().sendDepth() + 1);
        receives = new ArrayDeque<>(owner.options().receiveDepth());
    }

    static UdpPair open(UdpTransport transport, SoftZone zone, InetAddress local, DatagramOwner owner) {
        // One byte to spare shows a packet that is too long.
        ByteBuffer packet = ByteBuffer.allocateDirect(Packet.HEADER + Packet.MOST_PAYLOAD + 1);
        String attempt = "open a datagram endpoint on " + local.getHostAddress();
        SelectionKey key = transport.loop().open(local, attempt, Status.ADDRESS_UNAVAILABLE, socket -> {
            makeRoom(socket, owner);
            socket.bind(new InetSocketAddress(local, 0));
            socket.setOption(StandardSocketOptions.IP_MULTICAST_IF, link(local));
            socket.setOption(StandardSocketOptions.IP_MULTICAST_TTL, transport.reach == Reach.HOST ? 0 : 1);
        });
        var pair = new UdpPair(transport, zone, owner, key, packet);
        zone.otherLocks().add(pair.lock);
        pair.lock.lock();
        try {
            pair.add(pair.own);
        } finally {
            pair.lock.unlock();
        }
        return pair;
    }

    @Override
    public DatagramAddress address() {
        return own.address.encode(reach);
    }

    @Override
    public boolean postSend(WorkRequest request) {
        sends.add(request);
        // MORE gains nothing here: each datagram is a system call of its own.
        posted(false);
        return true;
    }

    @Override
    public boolean postReceive(WorkRequest request) {
        receives.add(request);
        return true;
    }

    @Override
    public CompletableFuture<Destination> join(InetSocketAddress group) {
        InetAddress local = own.address.socket().getAddress();
        if (group.getPort() == 0 || group.getAddress() instanceof Inet6Address != local instanceof Inet6Address) {
            throw new ItException(
                    Status.INVALID_ARGUMENT,
                    "An endpoint on %s cannot join %s. Name a group of the same family, with a port other than 0."
                            .formatted(local.getHostAddress(), group));
        }
        // Opened outside the lock, and closed again if it turns out not to be needed.
        var fresh = new Inlet(openGroup(group, local), UdpAddress.ofGroup(group));
        lock.lock();
        try {
            Inlet inlet = inlets.stream()
                    .filter(each -> each.address.equals(fresh.address))
                    .findFirst()
                    .orElseGet(() -> admit(fresh));
            inlet.handles++;
            return CompletableFuture.completedFuture(
                    new UdpDestination(inlet.address, inlet.address.encode(reach), () -> leave(inlet)));
        } finally {
            if (fresh.handles == 0) {
                loop.close(fresh.key.channel());
            }
            lock.unlock();
        }
    }

    @Override
    public void close() {
        lock.lock();
        try {
            shut();
        } finally {
            lock.unlock();
        }
    }

    @Override
    protected void receive() {
        boolean hadReceives = !receives.isEmpty();
        // Each socket goes first in turn, so that a busy one does not take every receive.
        firstInlet = (firstInlet + 1) % inlets.size();
        for (int i = 0; i < inlets.size(); i++) {
            Inlet inlet = inlets.get((firstInlet + i) % inlets.size());
            for (int count = 0; count < SocketLoop.BATCH; count++) {
                // With the last receive filled, leave the rest to the next step: the poller may post more first.
                if ((hadReceives && receives.isEmpty()) || !take(inlet)) {
                    break;
                }
            }
        }
    }

    @Override
    protected void transmit() {
        blocked = false;
        for (WorkRequest request = sends.peek(); request != null; request = sends.peek()) {
            Status status = send(request);
            if (status == Status.QUEUE_FULL) {
                blocked = true;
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

    @Override
    protected boolean watch() {
        loop.want(own.key, SelectionKey.OP_READ | (blocked ? SelectionKey.OP_WRITE : 0));
        for (int i = 1; i < inlets.size(); i++) {
            loop.want(inlets.get(i).key, SelectionKey.OP_READ);
        }
        return false;
    }

    @Override
    protected void unwatch() {
        for (int i = 0; i < inlets.size(); i++) {
            loop.want(inlets.get(i).key, 0);
        }
    }

    @Override
    protected void fail(Fault fault) {
        shut();
        owner.failed(fault.failure());
    }

    /** Delivers or drops one packet, and tells whether there was one. */
    private boolean take(Inlet inlet) {
        InetSocketAddress from;
        try {
            from = (InetSocketAddress) SocketLoop.socket(inlet.key).receive(packet.clear());
        } catch (IOException e) {
            throw new Fault(SocketLoop.error("receive a datagram", e, Status.PROVIDER_ERROR)
                    .failure());
        }
        if (from == null) {
            return false;
        }
        int length = Packet.payloadLength(packet.flip(), reach, inlet.address.tag());
        DatagramAddress source = length < 0 || receives.isEmpty() ? null : senders.of(from, Packet.sourceTag(packet));
        if (source == null) {
            owner.count(Counter.DROPPED_DATAGRAMS);
            return true;
        }
        noteTraffic();
        WorkRequest request = receives.remove();
        if (length > request.length()) {
            owner.receiveFailed(request.id(), Status.MESSAGE_TOO_LONG, 0);
            return true;
        }
        try {
            Slices.scatter(request, 0, packetMemory, Packet.HEADER, length);
        } catch (Fault fault) {
            owner.receiveFailed(request.id(), fault.failure().status(), 0);
            return true;
        }
        owner.receivedFrom(request.id(), length, Packet.isSolicited(packet) ? WorkOwner.SOLICITED : 0, source);
        return true;
    }

    /** Returns how the send ended, or QUEUE_FULL if the socket has no room for it yet. */
    private Status send(WorkRequest request) {
        UdpAddress target = ((UdpDestination) request.destination()).target();
        int length = (int) request.length();
        Packet.frame(packet, reach, request.flags().has(PostFlags.SOLICITED), target.tag(), own.address.tag(), length);
        try {
            Slices.gather(request, 0, packetMemory, Packet.HEADER, length);
            return SocketLoop.socket(own.key).send(packet, target.socket()) == 0 ? Status.QUEUE_FULL : Status.SUCCESS;
        } catch (Fault fault) {
            return fault.failure().status();
        } catch (IOException | IllegalArgumentException e) {
            ItException error = SocketLoop.error("send to " + target.socket(), e, Status.UNREACHABLE);
            SocketLoop.LOG.log(System.Logger.Level.DEBUG, "A datagram was not sent", error);
            return error.status();
        }
    }

    private SelectionKey openGroup(InetSocketAddress group, InetAddress local) {
        String attempt = "join %s on %s".formatted(group, local.getHostAddress());
        return loop.open(local, attempt, Status.ADDRESS_UNAVAILABLE, socket -> {
            makeRoom(socket, owner);
            socket.setOption(StandardSocketOptions.SO_REUSEADDR, true);
            NetworkInterface link = link(local);
            InetAddress scoped = group.getAddress() instanceof Inet6Address
                    ? Inet6Address.getByAddress(null, group.getAddress().getAddress(), link.getIndex())
                    : group.getAddress();
            try {
                socket.bind(new InetSocketAddress(scoped, group.getPort()));
            } catch (BindException e) {
                // Windows binds to no group. There the tag keeps out what else comes to the port.
                socket.bind(new InetSocketAddress(group.getPort()));
            }
            socket.join(group.getAddress(), link);
        });
    }

    private Inlet admit(Inlet group) {
        if (inlets.isEmpty()) {
            throw new ItException(Status.INVALID_STATE, "The datagram endpoint has failed. Make a new one.");
        }
        if (inlets.size() > MOST_GROUPS) {
            throw new ItException(
                    Status.LIMIT_EXCEEDED,
                    "An endpoint can be in %d groups. Leave one, or join with another endpoint."
                            .formatted(MOST_GROUPS));
        }
        add(group);
        return group;
    }

    private void add(Inlet inlet) {
        inlet.key.attach((Runnable) this::drive);
        inlets.add(inlet);
        if (isWatched()) {
            watch();
        }
    }

    private void leave(Inlet group) {
        lock.lock();
        try {
            if (--group.handles == 0 && inlets.remove(group)) {
                loop.close(group.key.channel());
            }
        } finally {
            lock.unlock();
        }
    }

    private void shut() {
        retire();
        inlets.forEach(inlet -> loop.close(inlet.key.channel()));
        inlets.clear();
        sends.clear();
        receives.clear();
        zone.otherLocks().remove(lock);
    }

    /** Asks the system to hold as many datagrams as there can be receives. It grants up to its own limit. */
    private static void makeRoom(DatagramChannel socket, DatagramOwner owner) throws IOException {
        int wanted = (int) Math.min(
                MOST_SOCKET_BUFFER, 2L * Packet.MOST_PAYLOAD * owner.options().receiveDepth());
        if (wanted > socket.getOption(StandardSocketOptions.SO_RCVBUF)) {
            socket.setOption(StandardSocketOptions.SO_RCVBUF, wanted);
        }
    }

    private static NetworkInterface link(InetAddress local) throws SocketException {
        NetworkInterface link = NetworkInterface.getByInetAddress(local);
        if (link == null && local.isLoopbackAddress()) {
            link = NetworkInterface.getByInetAddress(InetAddress.ofLiteral("127.0.0.1"));
        }
        if (link == null) {
            throw new SocketException("no interface has this address");
        }
        return link;
    }
}
