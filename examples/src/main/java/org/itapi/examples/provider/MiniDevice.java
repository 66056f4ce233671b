package org.itapi.examples.provider;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.itapi.AdapterInfo;
import org.itapi.AdapterOptions;
import org.itapi.ItException;
import org.itapi.ListenOptions;
import org.itapi.PathInfo;
import org.itapi.Status;
import org.itapi.kit.KeyMirror;
import org.itapi.kit.Reactor;
import org.itapi.kit.SoftDevice;
import org.itapi.kit.SoftZone;
import org.itapi.spi.Acceptor;
import org.itapi.spi.AcceptorOwner;
import org.itapi.spi.DeviceOwner;
import org.itapi.spi.QueuePair;
import org.itapi.spi.QueuePairOwner;
import org.itapi.spi.Zone;

/** An open adapter. {@link SoftDevice} and {@link SoftZone} bring keys, windows and completion and shared queues. */
final class MiniDevice extends SoftDevice {
    private static final int POLLED_PAIRS = 16;

    private record Route(int port, InetAddress source, InetAddress destination) implements PathInfo {}

    /** The wires that still have threads. One outlives its queue pair, to say goodbye. */
    final Set<Wire> wires = ConcurrentHashMap.newKeySet();

    MiniDevice(AdapterOptions options, DeviceOwner owner) {
        super(MiniProvider.NAME, options, owner, new Sleeper(), POLLED_PAIRS, KeyMirror.NONE);
    }

    @Override
    public AdapterInfo info() {
        return MiniProvider.INFO;
    }

    @Override
    public PathInfo path(InetAddress destination) {
        requireLoopback(destination, Status.UNREACHABLE);
        return new Route(1, InetAddress.getLoopbackAddress(), destination);
    }

    @Override
    public Zone createZone() {
        return new SoftZone(this) {
            @Override
            public QueuePair createQueuePair(QueuePairOwner owner) {
                return new MiniPair(MiniDevice.this, this, owner);
            }
        };
    }

    @Override
    public Acceptor listen(InetSocketAddress address, ListenOptions options, AcceptorOwner owner) {
        requireLoopback(address.getAddress(), Status.ADDRESS_UNAVAILABLE);
        return new MiniAcceptor(this, address, options, owner);
    }

    @Override
    public void close() {
        wires.forEach(Wire::finish);
        long deadlineNs = System.nanoTime() + Wire.LINGER.toNanos();
        wires.forEach(wire -> wire.closeBy(deadlineNs));
        super.close();
    }

    static void requireLoopback(InetAddress address, Status otherwise) {
        if (!address.isLoopbackAddress()) {
            throw new ItException(
                    otherwise, "Adapter mini has no way to %s. Use loopback.".formatted(address.getHostAddress()));
        }
    }

    /** Each wire has threads of its own, so the progress thread has only timers and tasks to wait for. */
    private static final class Sleeper implements Reactor {
        private final Semaphore wakeUps = new Semaphore(0);

        @Override
        public void await(int millis) {
            try {
                if (wakeUps.tryAcquire(millis, TimeUnit.MILLISECONDS)) {
                    wakeUps.drainPermits();
                }
            } catch (InterruptedException e) {
                // Returning early is always allowed.
            }
        }

        @Override
        public void wakeUp() {
            wakeUps.release();
        }

        @Override
        public void close() {}
    }
}
