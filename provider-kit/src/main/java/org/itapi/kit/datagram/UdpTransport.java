package org.itapi.kit.datagram;

import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.itapi.AdapterOptions;
import org.itapi.Capability;
import org.itapi.DatagramAddress;
import org.itapi.ItException;
import org.itapi.Limit;
import org.itapi.ServiceReply;
import org.itapi.Status;
import org.itapi.kit.SoftDevice;
import org.itapi.kit.SoftInfo;
import org.itapi.kit.SoftZone;
import org.itapi.runtime.jvm.UserIds;
import org.itapi.spi.Acceptor;
import org.itapi.spi.AcceptorOwner;
import org.itapi.spi.DatagramOwner;
import org.itapi.spi.DatagramPair;
import org.itapi.spi.Destination;
import org.itapi.spi.Device;
import org.itapi.spi.DeviceOwner;
import org.itapi.spi.Resource;
import org.itapi.spi.Zone;
import org.jspecify.annotations.Nullable;

/** One adapter's datagrams. It has no thread and no socket until first used. Any thread may call it. */
public final class UdpTransport implements Resource {
    /** How far datagrams go. The two kinds neither accept each other's addresses nor hear each other. */
    public enum Reach {
        /** This host's addresses only, in both directions. */
        HOST(1),
        /** Wherever IP routes them; multicast stays on the link. */
        NETWORK(2);

        final byte code;

        Reach(int code) {
            this.code = (byte) code;
        }
    }

    private static final long ADDRESSES_STALE_NS = TimeUnit.SECONDS.toNanos(1);

    final SoftDevice device;
    final Reach reach;
    final UserScreen users;
    private final String name;
    private @Nullable SocketLoop loop;
    private List<InetAddress> hostAddresses = List.of();
    private long listedAtNs = System.nanoTime() - ADDRESSES_STALE_NS;

    /** Makes the transport of a device, whose name goes into its thread's name and its messages. */
    public UdpTransport(SoftDevice device, String name, Reach reach) {
        this(device, name, reach, new UserScreen(null, false, UserIds.NONE));
    }

    /** Makes a transport of {@link Reach#HOST} for Linux, which hears the users that the options and the peer table admit. */
    public UdpTransport(SoftDevice device, String name, AdapterOptions options, DeviceOwner owner, int ownUser) {
        this(device, name, Reach.HOST, new UserScreen(owner, options.knownUsersOnly(), ownUser));
    }

    private UdpTransport(SoftDevice device, String name, Reach reach, UserScreen users) {
        this.users = users;
        this.device = device;
        this.name = name;
        this.reach = reach;
    }

    /** Adds this transport's capabilities and limits to an adapter's description. */
    public static SoftInfo describe(SoftInfo adapter) {
        return adapter.with(Capability.DATAGRAMS, Capability.MULTICAST)
                .with(Limit.DATAGRAM_SIZE, Packet.MOST_PAYLOAD)
                .with(Limit.LOOKUP_DATA, LookupMessage.MOST_DATA);
    }

    /** Serves {@link Zone#createDatagramPair}. */
    public DatagramPair createPair(SoftZone zone, InetAddress local, DatagramOwner owner) {
        if (local.isAnyLocalAddress()) {
            throw new ItException(
                    Status.ADDRESS_UNAVAILABLE,
                    "A datagram endpoint needs one address that peers can send to, not the wildcard. Use one of "
                            + SoftInfo.hostAddresses() + ".");
        }
        requireLocal(local);
        return UdpPair.open(this, zone, local, owner);
    }

    /** Serves {@link Zone#createDestination}. */
    public Destination createDestination(DatagramAddress address) {
        UdpAddress parsed = UdpAddress.parse(reach, address.toBytes());
        if (parsed == null) {
            throw new ItException(
                    Status.INVALID_ARGUMENT,
                    "%s is not an address of the %s adapter, format version %d. Use the bytes of DatagramEndpoint.address() from a peer on the same provider."
                            .formatted(address, name, Packet.VERSION));
        }
        if (!parsed.socket().getAddress().isMulticastAddress()) {
            requireReachable(parsed.socket().getAddress());
        }
        return new UdpDestination(parsed, address, () -> {});
    }

    /** Serves {@link Device#listenForLookups}. */
    public Acceptor listen(InetSocketAddress address, AcceptorOwner owner) {
        if (!address.getAddress().isAnyLocalAddress()) {
            requireLocal(address.getAddress());
        }
        return LookupService.open(this, address, owner);
    }

    /** Serves {@link Device#lookup}. It asks again and again until the result is complete or cancelled. */
    public CompletableFuture<ServiceReply> lookup(InetSocketAddress service, byte[] privateData) {
        InetAddress host = service.getAddress();
        if (service.getPort() == 0 || host.isMulticastAddress()) {
            throw new ItException(
                    Status.INVALID_ARGUMENT,
                    "A lookup goes to one host and a port other than 0, not to %s. Use the service's Listener.address()."
                            .formatted(service));
        }
        if (host.isAnyLocalAddress()) {
            host = InetAddress.ofLiteral(host instanceof Inet6Address ? "::1" : "127.0.0.1");
        }
        requireReachable(host);
        return Lookup.start(this, new InetSocketAddress(host, service.getPort()), privateData);
    }

    /** Ends the thread, if it was started. The runtime has closed all that was made here. */
    @Override
    public void close() {
        SocketLoop started;
        synchronized (this) {
            started = loop;
        }
        if (started != null) {
            started.thread.stop();
        }
    }

    synchronized SocketLoop loop() {
        if (loop == null) {
            loop = new SocketLoop("itapi-" + name + "-datagrams");
        }
        return loop;
    }

    /** Tells whether to listen to a sender. Strangers make it list the interfaces once a second at most. */
    boolean hears(InetSocketAddress sender) {
        return sender.getPort() != 0 && (reach == Reach.NETWORK || isLocal(sender.getAddress(), ADDRESSES_STALE_NS));
    }

    private void requireLocal(InetAddress address) {
        if (!isLocal(address, 0)) {
            throw new ItException(
                    Status.ADDRESS_UNAVAILABLE,
                    "%s is not an address of this host. Use one of %s."
                            .formatted(address.getHostAddress(), SoftInfo.hostAddresses()));
        }
    }

    private void requireReachable(InetAddress address) {
        if (reach == Reach.HOST && !isLocal(address, 0)) {
            throw new ItException(
                    Status.UNREACHABLE,
                    "The %s adapter reaches only this host, and %s is not on it. Use a network adapter."
                            .formatted(name, address.getHostAddress()));
        }
    }

    private boolean isLocal(InetAddress address, long staleNs) {
        if (address.isLoopbackAddress()) {
            return true;
        }
        synchronized (this) {
            if (System.nanoTime() - listedAtNs >= staleNs) {
                hostAddresses = SoftInfo.hostAddresses();
                listedAtNs = System.nanoTime();
            }
            return hostAddresses.contains(address);
        }
    }
}
