package org.itapi.roce.rc;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import org.itapi.AdapterInfo;
import org.itapi.AdapterOptions;
import org.itapi.Capability;
import org.itapi.ConnectionInfo;
import org.itapi.ListenOptions;
import org.itapi.PathInfo;
import org.itapi.Transport;
import org.itapi.kit.KeyMirror;
import org.itapi.kit.SoftDevice;
import org.itapi.kit.SoftInfo;
import org.itapi.kit.SoftZone;
import org.itapi.kit.nio.SelectorReactor;
import org.itapi.spi.Acceptor;
import org.itapi.spi.AcceptorOwner;
import org.itapi.spi.Device;
import org.itapi.spi.DeviceOwner;
import org.itapi.spi.Provider;
import org.itapi.spi.QueuePair;
import org.itapi.spi.QueuePairOwner;
import org.itapi.spi.Zone;
import org.itapi.testing.Node;

/** The kit's device with no transport. Its queue pairs are those of a {@link Simulation}. */
final class SimulatedDevice extends SoftDevice {
    record Description(
            InetSocketAddress localAddress,
            InetSocketAddress remoteAddress,
            int inboundReadDepth,
            int outboundReadDepth)
            implements ConnectionInfo {}

    BiFunction<SoftZone, QueuePairOwner, QueuePair> pairs;

    private SimulatedDevice(AdapterOptions options, DeviceOwner owner) {
        super("simulated", options, owner, new SelectorReactor(), 16, KeyMirror.NONE);
    }

    static synchronized Node open(Consumer<SimulatedDevice> opened) {
        Source.opened = opened;
        return new Node("simulated");
    }

    /** Listed in the tests' services file. */
    public static final class Source implements Provider {
        private static Consumer<SimulatedDevice> opened;

        @Override
        public String name() {
            return "simulated";
        }

        @Override
        public int priority() {
            return -1;
        }

        @Override
        public List<AdapterInfo> adapters() {
            return List.of(SoftInfo.unavailable(name(), Transport.OTHER, "Only a simulation opens it."));
        }

        @Override
        public Device open(String adapter, AdapterOptions options, DeviceOwner owner) {
            var device = new SimulatedDevice(options, owner);
            opened.accept(device);
            return device;
        }
    }

    @Override
    public AdapterInfo info() {
        return SoftInfo.of("simulated", Transport.INFINIBAND, List.of(Node.LOOPBACK))
                .with(
                        Capability.ATOMICS,
                        Capability.IMMEDIATE_DATA,
                        Capability.REMOTE_UNLINK,
                        Capability.FLUSH,
                        Capability.ATOMIC_WRITE,
                        Capability.VERIFY);
    }

    @Override
    public Zone createZone() {
        return new SoftZone(this) {
            @Override
            public QueuePair createQueuePair(QueuePairOwner owner) {
                return pairs.apply(this, owner);
            }
        };
    }

    @Override
    public PathInfo path(InetAddress destination) {
        throw new UnsupportedOperationException();
    }

    @Override
    public Acceptor listen(InetSocketAddress address, ListenOptions options, AcceptorOwner owner) {
        throw new UnsupportedOperationException();
    }
}
