package org.itapi.shm;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.itapi.AdapterInfo;
import org.itapi.AdapterOptions;
import org.itapi.Capability;
import org.itapi.Failure;
import org.itapi.ItException;
import org.itapi.Limit;
import org.itapi.ListenOptions;
import org.itapi.PathInfo;
import org.itapi.ServiceReply;
import org.itapi.Status;
import org.itapi.Transport;
import org.itapi.kit.SoftDevice;
import org.itapi.kit.SoftInfo;
import org.itapi.kit.datagram.UdpTransport;
import org.itapi.kit.poll.ReadySet;
import org.itapi.spi.Acceptor;
import org.itapi.spi.AcceptorOwner;
import org.itapi.spi.DeviceOwner;
import org.itapi.spi.Zone;

/** An open {@code shm} adapter. */
final class ShmDevice extends SoftDevice implements ReadySet.Source {
    /** A poll makes a system call for each active datagram endpoint. */
    private static final int POLLED_LIMIT = 256;

    final Epoll epoll;
    final UdpTransport datagrams;
    final Exports exports;
    final DeviceOwner owner;
    final Duration stallTimeout;
    final boolean sharesAllocations;
    final int user = Libc.Call.GETEUID.run(0);
    final Housekeeping housekeeping = new Housekeeping();
    /** Connections that have ended and still hold their mappings. */
    final Set<ShmConnection> lingering = ConcurrentHashMap.newKeySet();

    private final AtomicLong ids = new AtomicLong();

    private ShmDevice(
            AdapterOptions options, DeviceOwner owner, Epoll epoll, Exports exports, boolean sharesAllocations) {
        super(ShmProvider.NAME, options, owner, epoll, POLLED_LIMIT, exports);
        this.owner = owner;
        this.epoll = epoll;
        this.exports = exports;
        this.sharesAllocations = sharesAllocations;
        stallTimeout = options.stallTimeout();
        datagrams = new UdpTransport(this, ShmProvider.NAME, options, owner, user);
    }

    static ShmDevice open(AdapterOptions options, DeviceOwner owner) {
        boolean shares = sharesAllocations(options);
        var exports = new Exports();
        try {
            return new ShmDevice(options, owner, new Epoll(), exports, shares);
        } catch (RuntimeException e) {
            exports.close();
            throw e;
        }
    }

    private static boolean sharesAllocations(AdapterOptions options) {
        String given = options.settings()
                .getOrDefault(ShmProvider.ALLOCATIONS, "shared")
                .strip();
        return switch (given.toLowerCase(Locale.ROOT)) {
            case "shared" -> true;
            case "private" -> false;
            default ->
                throw new ItException(
                        Status.INVALID_ARGUMENT,
                        "The shm setting 'allocations' is '%s'. Use shared or private.".formatted(given));
        };
    }

    static SoftInfo describe() {
        return UdpTransport.describe(SoftInfo.of(ShmProvider.NAME, Transport.SHARED_MEMORY, SoftInfo.hostAddresses()))
                .with(
                        Capability.ATOMICS,
                        Capability.IMMEDIATE_DATA,
                        Capability.REMOTE_UNLINK,
                        Capability.THREE_WAY_HANDSHAKE,
                        Capability.FLUSH,
                        Capability.ATOMIC_WRITE,
                        Capability.VERIFY,
                        Capability.PEER_USERS,
                        Capability.PEER_ACCESS_KEYS,
                        Capability.PEER_TRUST,
                        Capability.BREAK_CAUSES,
                        Capability.EXACT_PRIVATE_DATA)
                .with(Limit.INLINE_DATA, Cell.SHORT_ROOM)
                .with(Limit.INBOUND_READ_DEPTH, Answers.MOST_READS)
                .with(Limit.OUTBOUND_READ_DEPTH, Answers.MOST_READS)
                .with(Limit.CONNECT_DATA, ControlMessages.PRIVATE_DATA)
                .with(Limit.ACCEPT_DATA, ControlMessages.PRIVATE_DATA)
                .with(Limit.REJECT_DATA, ControlMessages.PRIVATE_DATA);
    }

    static boolean isLocal(InetAddress address) {
        return address.isLoopbackAddress()
                || address.isAnyLocalAddress()
                || SoftInfo.hostAddresses().contains(address);
    }

    static void requireLocal(InetAddress address) {
        if (!isLocal(address)) {
            throw new ItException(
                    Status.ADDRESS_UNAVAILABLE,
                    "%s is not an address of this host. Use one of %s."
                            .formatted(address.getHostAddress(), SoftInfo.hostAddresses()));
        }
    }

    static Failure unreachable(InetAddress address) {
        return Failure.of(
                Status.UNREACHABLE,
                "The shm adapter reaches only this host, and " + address.getHostAddress()
                        + " is not on it. Use the iwarp adapter.");
    }

    long newId() {
        return ids.incrementAndGet();
    }

    @Override
    public AdapterInfo info() {
        return describe();
    }

    @Override
    public PathInfo path(InetAddress destination) {
        if (!isLocal(destination)) {
            throw new ItException(unreachable(destination));
        }
        return new ShmInfo.LocalPath(1, destination, destination);
    }

    @Override
    public Zone createZone() {
        return new ShmZone(this);
    }

    @Override
    public Acceptor listen(InetSocketAddress address, ListenOptions options, AcceptorOwner acceptorOwner) {
        return new ShmListener(this, address, options, acceptorOwner);
    }

    @Override
    public Acceptor listenForLookups(InetSocketAddress address, AcceptorOwner acceptorOwner) {
        return datagrams.listen(address, acceptorOwner);
    }

    @Override
    public CompletableFuture<ServiceReply> lookup(InetSocketAddress service, byte[] privateData, Duration timeout) {
        return datagrams.lookup(service, privateData);
    }

    @Override
    public void close() {
        datagrams.close();
        super.close();
        lingering.forEach(ShmConnection::unmap);
        housekeeping.close();
        exports.close();
    }

    @Override
    public ReadySet openReadySet() {
        return new Epoll();
    }
}
