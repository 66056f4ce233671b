package org.itapi.iwarp;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.time.Duration;
import java.util.EnumSet;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.itapi.AdapterInfo;
import org.itapi.AdapterOptions;
import org.itapi.Capability;
import org.itapi.DatagramAddress;
import org.itapi.EndpointOptions;
import org.itapi.ItException;
import org.itapi.IwarpOptions;
import org.itapi.Limit;
import org.itapi.ListenOptions;
import org.itapi.PathInfo;
import org.itapi.ServiceReply;
import org.itapi.Status;
import org.itapi.TlsOptions;
import org.itapi.Transport;
import org.itapi.iwarp.capture.PcapFile;
import org.itapi.iwarp.mpa.StartupFrame;
import org.itapi.iwarp.tls.TlsWorkers;
import org.itapi.kit.KeyMirror;
import org.itapi.kit.SoftDevice;
import org.itapi.kit.SoftInfo;
import org.itapi.kit.SoftZone;
import org.itapi.kit.capture.PcapWriter;
import org.itapi.kit.datagram.UdpTransport;
import org.itapi.kit.nio.SelectorReactor;
import org.itapi.kit.poll.ReadySet;
import org.itapi.spi.Acceptor;
import org.itapi.spi.AcceptorOwner;
import org.itapi.spi.DatagramOwner;
import org.itapi.spi.DatagramPair;
import org.itapi.spi.Destination;
import org.itapi.spi.DeviceOwner;
import org.itapi.spi.QueuePair;
import org.itapi.spi.QueuePairOwner;
import org.itapi.spi.Zone;
import org.jspecify.annotations.Nullable;

/** An open {@code iwarp} adapter. */
final class IwarpDevice extends SoftDevice implements ReadySet.Source {
    /** A poll makes a system call for each active datagram endpoint; the progress thread serves any beyond this many. */
    private static final int POLLED_PAIRS = 16;

    private static final int DISCARD_PORT = 9;

    private record Route(int port, InetAddress source, InetAddress destination, int mtu) implements PathInfo {}

    final SelectorReactor reactor;
    final IwarpOptions defaults;
    final Lingering lingering;
    final TlsWorkers tlsWorkers = new TlsWorkers();
    private final Optional<TlsOptions> tls;
    final SegmentSizes segmentSizes = new SegmentSizes();
    final TcpTable tcpTable = new TcpTable();
    final @Nullable PcapFile capture;
    private final UdpTransport datagrams = new UdpTransport(this, IwarpProvider.NAME, UdpTransport.Reach.NETWORK);

    private IwarpDevice(
            AdapterOptions options, DeviceOwner owner, SelectorReactor reactor, @Nullable PcapFile capture) {
        super(IwarpProvider.NAME, options, owner, reactor, POLLED_PAIRS, KeyMirror.NONE);
        this.reactor = reactor;
        this.capture = capture;
        defaults = options.iwarp().orElse(IwarpOptions.defaults());
        tls = options.tls();
        lingering = new Lingering(progress());
    }

    static IwarpDevice open(AdapterOptions options, DeviceOwner owner) {
        var reactor = new SelectorReactor();
        Path file = options.capture().orElse(null);
        try {
            return new IwarpDevice(options, owner, reactor, file == null ? null : new PcapFile(file));
        } catch (IOException e) {
            reactor.close();
            throw PcapWriter.cannotWrite(Objects.requireNonNull(file), e);
        }
    }

    static AdapterInfo describe(IwarpOptions options) {
        int privateData = StartupFrame.MAX_PRIVATE_DATA
                - (options.revision() == IwarpOptions.Revision.ENHANCED ? StartupFrame.ENHANCED_LENGTH : 0);
        return UdpTransport.describe(SoftInfo.of(IwarpProvider.NAME, Transport.IWARP, SoftInfo.hostAddresses()))
                .with(
                        Capability.ATOMICS,
                        Capability.IMMEDIATE_DATA,
                        Capability.REMOTE_UNLINK,
                        Capability.SOCKET_CONVERSION,
                        Capability.HALF_CLOSE,
                        Capability.IWARP_OPTIONS,
                        Capability.CAPTURE,
                        Capability.TLS,
                        Capability.FLUSH,
                        Capability.ATOMIC_WRITE,
                        Capability.VERIFY,
                        Capability.BREAK_CAUSES,
                        Capability.EXACT_PRIVATE_DATA)
                .with(Limit.INBOUND_READ_DEPTH, Terms.MAX_READ_DEPTH)
                .with(Limit.OUTBOUND_READ_DEPTH, Terms.MAX_READ_DEPTH)
                .with(Limit.CONNECT_DATA, privateData)
                .with(Limit.ACCEPT_DATA, privateData)
                .with(Limit.REJECT_DATA, privateData);
    }

    /** Returns the TLS options in force for a listener or an attempt, given its own. */
    Optional<TlsOptions> tls(Optional<TlsOptions> own) {
        return own.or(() -> tls);
    }

    @Override
    public AdapterInfo info() {
        return describe(defaults);
    }

    @Override
    public Set<Capability> capabilities(EndpointOptions options, Set<Capability> ofAdapter) {
        if (options.iwarp().orElse(defaults).extensions()) {
            return ofAdapter;
        }
        var rest = EnumSet.copyOf(ofAdapter);
        rest.remove(Capability.ATOMICS);
        rest.remove(Capability.IMMEDIATE_DATA);
        return rest;
    }

    @Override
    public PathInfo path(InetAddress destination) {
        // Connecting a datagram socket asks the routing table, and sends nothing.
        try (var socket = new DatagramSocket()) {
            socket.connect(new InetSocketAddress(destination, DISCARD_PORT));
            NetworkInterface link = NetworkInterface.getByInetAddress(socket.getLocalAddress());
            return new Route(1, socket.getLocalAddress(), destination, link == null ? 0 : Math.max(0, link.getMTU()));
        } catch (IOException | UncheckedIOException | IllegalArgumentException e) {
            throw new ItException(
                    Status.UNREACHABLE,
                    "This host has no route to %s (%s).".formatted(destination.getHostAddress(), e.getMessage()),
                    e);
        }
    }

    @Override
    public Zone createZone() {
        return new SoftZone(this) {
            @Override
            public QueuePair createQueuePair(QueuePairOwner owner) {
                return new IwarpQueuePair(IwarpDevice.this, this, owner);
            }

            @Override
            public DatagramPair createDatagramPair(InetAddress local, DatagramOwner owner) {
                return datagrams.createPair(this, local, owner);
            }

            @Override
            public Destination createDestination(DatagramAddress address) {
                return datagrams.createDestination(address);
            }
        };
    }

    @Override
    public Acceptor listen(InetSocketAddress address, ListenOptions options, AcceptorOwner owner) {
        return IwarpAcceptor.listen(this, address, options, owner);
    }

    @Override
    public Acceptor listen(SocketChannel socket, ListenOptions options, AcceptorOwner owner) {
        return IwarpAcceptor.convert(this, socket, options, owner);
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
        lingering.close();
        tlsWorkers.close();
        super.close();
        if (capture != null) {
            capture.close();
        }
    }

    @Override
    public ReadySet openReadySet() {
        return new SelectorReactor();
    }
}
