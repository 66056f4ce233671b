package org.itapi.roce;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import org.itapi.AdapterInfo;
import org.itapi.AdapterOptions;
import org.itapi.DatagramAddress;
import org.itapi.ItException;
import org.itapi.ListenOptions;
import org.itapi.PathInfo;
import org.itapi.ServiceReply;
import org.itapi.Status;
import org.itapi.kit.KeyMirror;
import org.itapi.kit.SoftDevice;
import org.itapi.kit.SoftZone;
import org.itapi.kit.nio.SelectorReactor;
import org.itapi.roce.mad.Guid;
import org.itapi.roce.mad.IpHeader;
import org.itapi.roce.net.Capture;
import org.itapi.roce.net.Links;
import org.itapi.roce.net.LocalId;
import org.itapi.roce.net.Loopback;
import org.itapi.roce.net.Station;
import org.itapi.roce.wire.Partition;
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

/** An open {@code roce} adapter. */
final class RoceDevice extends SoftDevice {
    /** A visit to a pair with nothing to do is a few loads: one of them reads the socket for all. */
    private static final int POLLED_PAIRS = 1024;

    private static final List<String> MTUS = List.of("256", "512", "1024", "2048", "4096");

    final Station station;
    final long guid = Guid.of(LocalId.random());
    final Lingering lingering = new Lingering();
    final DeviceOwner owner;
    final int mostMtu;

    private RoceDevice(
            AdapterOptions options,
            DeviceOwner owner,
            int mostMtu,
            SelectorReactor reactor,
            @Nullable Capture capture) {
        super(RoceProvider.NAME, options, owner, reactor, POLLED_PAIRS, KeyMirror.NONE);
        this.owner = owner;
        this.mostMtu = mostMtu;
        station = new Station(progress(), reactor, owner, capture, Manager::take);
    }

    static RoceDevice open(AdapterOptions options, DeviceOwner owner) {
        String mtu = options.settings().getOrDefault(RoceProvider.MTU, "4096").strip();
        if (!MTUS.contains(mtu)) {
            throw new ItException(
                    Status.INVALID_ARGUMENT, "The roce setting 'mtu' is '%s'. Use one of %s.".formatted(mtu, MTUS));
        }
        var reactor = new SelectorReactor();
        try {
            return new RoceDevice(
                    options,
                    owner,
                    Integer.parseInt(mtu),
                    reactor,
                    options.capture().map(Capture::new).orElse(null));
        } catch (RuntimeException e) {
            reactor.close();
            throw e;
        }
    }

    /** Returns the host to call for an address. The wildcard means this one. */
    static InetAddress hostOf(InetSocketAddress address) {
        InetAddress host = address.getAddress();
        if (host.isMulticastAddress()) {
            throw new ItException(
                    Status.INVALID_ARGUMENT,
                    "%s is a multicast group. Name one host.".formatted(host.getHostAddress()));
        }
        return host.isAnyLocalAddress() ? Loopback.ADDRESS : host;
    }

    /** Draws a port as TCP would. It is only a name: every packet goes to UDP port 4791. */
    static int anyPort() {
        return ThreadLocalRandom.current().nextInt(32_768, 61_000);
    }

    @Override
    public AdapterInfo info() {
        return RoceInfo.now();
    }

    @Override
    public PathInfo path(InetAddress destination) {
        InetAddress source = Links.sourceFor(destination);
        return new RocePath(source, destination, Math.min(mostMtu, Links.pathMtu(source)), 0, 0, Partition.DEFAULT);
    }

    @Override
    public Zone createZone() {
        return new SoftZone(this) {
            @Override
            public QueuePair createQueuePair(QueuePairOwner pairOwner) {
                return new RoceQueuePair(RoceDevice.this, this, pairOwner);
            }

            @Override
            public DatagramPair createDatagramPair(InetAddress local, DatagramOwner pairOwner) {
                return RoceDatagramPair.open(RoceDevice.this, this, local, pairOwner);
            }

            @Override
            public Destination createDestination(DatagramAddress address) {
                return new RoceDestination(UdAddress.parse(address), () -> {});
            }
        };
    }

    @Override
    public Acceptor listen(InetSocketAddress address, ListenOptions options, AcceptorOwner acceptorOwner) {
        return new Service(this, IpHeader.CONNECTIONS, options, acceptorOwner).bind(address);
    }

    @Override
    public Acceptor listenForLookups(InetSocketAddress address, AcceptorOwner acceptorOwner) {
        return new Service(this, IpHeader.LOOKUPS, ListenOptions.defaults(), acceptorOwner).bind(address);
    }

    @Override
    public CompletableFuture<ServiceReply> lookup(InetSocketAddress service, byte[] privateData, Duration timeout) {
        return OutgoingLookup.start(station, service, privateData);
    }

    @Override
    public void close() {
        lingering.finish();
        super.close();
        station.close();
    }
}
