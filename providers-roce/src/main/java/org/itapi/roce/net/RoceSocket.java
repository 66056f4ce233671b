package org.itapi.roce.net;

import java.io.IOException;
import java.net.BindException;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.net.StandardSocketOptions;
import java.nio.channels.DatagramChannel;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.locks.ReentrantLock;
import org.itapi.ItException;
import org.itapi.Status;
import org.itapi.kit.SoftInfo;
import org.itapi.roce.wire.Gid;
import org.itapi.roce.wire.Packet;
import org.itapi.runtime.jvm.SocketErrors;
import org.itapi.spi.EndpointLock;
import org.jspecify.annotations.Nullable;

/** Port 4791 on one address, with its packet buffers. All adapters of a JVM share it. Any thread may call it. */
public final class RoceSocket {
    /** The system grants up to its own limit. */
    private static final int WANTED_BUFFER = 4 << 20;

    private static final int MOST_FRAMES = 8192;
    private static final int MOST_IDLE_FRAMES = 256;
    private static final Map<InetAddress, RoceSocket> BOUND = new HashMap<>();

    public final Remote local;
    /** The largest payload of a packet on this link. */
    public final int mtu;

    final DatagramChannel channel;
    final List<Attachment> attachments = new CopyOnWriteArrayList<>();
    /** Held from a packet's receipt until it is in its inbox, which keeps the order. */
    final EndpointLock reading = new EndpointLock();
    /** Counts the turns that pollers have taken at reading. They share it without a lock: a lost update costs one turn. */
    int turns;

    private final @Nullable DatagramChannel claim;
    private final int receiveBuffer;
    private final ReentrantLock sending = new ReentrantLock();
    private final EndpointLock pooling = new EndpointLock();
    private final ArrayDeque<Frame> idle = new ArrayDeque<>();
    private int lent;
    private int users = 1;
    private int trafficClass;
    private @Nullable Frame spare;
    private @Nullable InetSocketAddress lastSender;
    private Gid lastSource = Gid.NONE;

    private RoceSocket(InetAddress address, DatagramChannel channel, @Nullable DatagramChannel claim, int mtu)
            throws IOException {
        local = Remote.of(address);
        this.channel = channel;
        this.claim = claim;
        this.mtu = mtu;
        receiveBuffer = channel.getOption(StandardSocketOptions.SO_RCVBUF);
    }

    /** Binds an address, or shares the socket that has it. Returns null for 127.0.0.1 while another process of ours has it. */
    static @Nullable RoceSocket acquire(InetAddress address) {
        synchronized (BOUND) {
            RoceSocket socket = BOUND.get(address);
            if (socket != null) {
                socket.users++;
                return socket;
            }
            socket = bind(address);
            if (socket != null) {
                BOUND.put(address, socket);
            }
            return socket;
        }
    }

    static boolean isBoundHere(InetAddress address) {
        synchronized (BOUND) {
            return BOUND.containsKey(address);
        }
    }

    private static @Nullable RoceSocket bind(InetAddress address) {
        DatagramChannel claim = null;
        DatagramChannel channel = null;
        try {
            if (Loopback.hasStandIns(address)) {
                claim = Links.open(address);
                if (!tryBind(claim, Loopback.CLAIM)) {
                    Links.close(claim);
                    return null;
                }
            }
            channel = withBuffers(Links.open(address)).bind(new InetSocketAddress(address, Packet.UDP_PORT));
            NetworkInterface link = Links.of(address);
            if (link != null) {
                channel.setOption(StandardSocketOptions.IP_MULTICAST_IF, link);
            }
            int mtu = Links.pathMtu(address);
            if (mtu == 0) {
                throw new SocketException(
                        "its link's MTU has no room for a packet of " + Packet.SMALLEST_MTU + " bytes");
            }
            return new RoceSocket(address, channel, claim, mtu);
        } catch (IOException | UnsupportedOperationException | IllegalArgumentException e) {
            Links.close(channel);
            Links.close(claim);
            throw cannotBind(address, e);
        }
    }

    private static boolean tryBind(DatagramChannel channel, InetAddress address) throws IOException {
        try {
            channel.bind(new InetSocketAddress(address, Packet.UDP_PORT));
            return true;
        } catch (BindException e) {
            return false;
        }
    }

    /** Opens a socket that hears one multicast group. It is not shared: the system copies each packet to every member's. */
    static RoceSocket join(InetAddress group, InetAddress local) {
        DatagramChannel channel = null;
        try {
            NetworkInterface link = Links.of(local);
            if (link == null) {
                throw new SocketException("no interface has " + local.getHostAddress());
            }
            channel = Links.open(group);
            InetAddress scoped = group instanceof Inet6Address
                    ? Inet6Address.getByAddress(null, group.getAddress(), link.getIndex())
                    : group;
            withBuffers(channel)
                    .setOption(StandardSocketOptions.SO_REUSEADDR, true)
                    .bind(new InetSocketAddress(scoped, Packet.UDP_PORT))
                    .join(group, link);
            return new RoceSocket(group, channel, null, Packet.LARGEST_MTU);
        } catch (IOException | UnsupportedOperationException | IllegalArgumentException e) {
            Links.close(channel);
            throw cannotBind(group, e);
        }
    }

    private static DatagramChannel withBuffers(DatagramChannel channel) throws IOException {
        try {
            return channel.setOption(StandardSocketOptions.SO_RCVBUF, WANTED_BUFFER)
                    .setOption(StandardSocketOptions.SO_SNDBUF, WANTED_BUFFER);
        } catch (SocketException beyondTheLimit) {
            return channel;
        }
    }

    private static ItException cannotBind(InetAddress address, Exception cause) {
        if (cause instanceof Links.NoSocketException shortage) {
            return shortage.explain();
        }
        Status status = SocketErrors.statusOf(cause, Status.ADDRESS_UNAVAILABLE);
        String name = Loopback.shown(address).getHostAddress();
        String message = switch (status) {
            case ADDRESS_IN_USE ->
                ("UDP port 4791 on %s is held by another process, or by the kernel's rxe, which takes it on every address."
                                + " RoCE has no other port: stop that process, unload rdma_rxe, or use another address.")
                        .formatted(name);
            default ->
                "Cannot open UDP port 4791 on %s (%s). Use an address of this host: %s."
                        .formatted(name, cause.getMessage(), SoftInfo.hostAddresses());
        };
        return new ItException(status, message, cause);
    }

    /** The last user's release frees the port, so no selector may still have the channel. */
    void release() {
        synchronized (BOUND) {
            if (--users == 0) {
                BOUND.remove(local.address(), this);
                Links.close(channel);
                Links.close(claim);
            }
        }
    }

    /** Returns how many packets of a size the system holds for this socket. It charges about twice their bytes. */
    public int packetsBuffered(int payload) {
        return receiveBuffer / (payload + 512);
    }

    /** Lends a buffer. */
    public Frame take() {
        Frame frame;
        pooling.lock();
        try {
            lent++;
            frame = idle.pollLast();
        } finally {
            pooling.unlock();
        }
        return frame != null ? frame : new Frame(this);
    }

    void give(Frame frame) {
        pooling.lock();
        try {
            lent--;
            if (idle.size() < MOST_IDLE_FRAMES) {
                idle.addLast(frame);
            }
        } finally {
            pooling.unlock();
        }
    }

    /** Tells whether so many packets wait in inboxes that more must be dropped. */
    boolean isSwamped() {
        return lent > MOST_FRAMES;
    }

    /** Returns the next datagram, or null if there is none. The caller holds {@link #reading}. */
    @SuppressWarnings("ReferenceEquality") // The JDK returns the same object for as long as the sender is the same.
    @Nullable
    Frame receive() {
        Frame frame = spare != null ? spare : take();
        spare = frame;
        InetSocketAddress sender;
        try {
            sender = (InetSocketAddress) channel.receive(frame.packet.forReceiving());
        } catch (IOException e) {
            Station.LOG.log(System.Logger.Level.DEBUG, "A receive failed", e);
            return null;
        }
        if (sender == null) {
            return null;
        }
        if (sender != lastSender) {
            lastSource = Gid.of(sender.getAddress());
            lastSender = sender;
        }
        spare = null;
        frame.sender = sender;
        frame.source = lastSource;
        return frame;
    }

    /** Sends a sealed packet, or returns false if the socket has no room. */
    boolean send(Packet packet, Remote to, int packetClass) throws IOException {
        sending.lock();
        try {
            if (packetClass != trafficClass) {
                channel.setOption(StandardSocketOptions.IP_TOS, packetClass);
                trafficClass = packetClass;
            }
            return channel.send(packet.forSending(), to.socket()) > 0;
        } finally {
            sending.unlock();
        }
    }
}
