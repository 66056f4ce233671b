package org.itapi.roce.rc;

import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;
import java.util.function.BiPredicate;
import java.util.function.BooleanSupplier;
import org.itapi.CompletionDispatcher;
import org.itapi.ConnectOptions;
import org.itapi.ConnectionEvent;
import org.itapi.Counter;
import org.itapi.Endpoint;
import org.itapi.Failure;
import org.itapi.PeerAttributes;
import org.itapi.PeerMatch;
import org.itapi.Status;
import org.itapi.kit.Fault;
import org.itapi.kit.SoftQueuePair;
import org.itapi.kit.SoftZone;
import org.itapi.roce.wire.Datagrams;
import org.itapi.roce.wire.Opcode;
import org.itapi.roce.wire.Packet;
import org.itapi.roce.wire.Partition;
import org.itapi.roce.wire.Psn;
import org.itapi.spi.IncomingConnection;
import org.itapi.spi.QueuePairOwner;
import org.itapi.testing.Node;

/**
 * Two reliable connections under the real runtime, joined by a seeded network that loses, repeats and reorders packets. It
 * has no sockets, and its clock moves only when nothing else can.
 */
final class Simulation implements AutoCloseable {
    private static final long DELAY_NS = 50_000;

    /** A packet on its way. */
    static final class Transit {
        final long dueNs;
        final long order;
        final End to;
        final byte[] bytes;

        Transit(long dueNs, long order, End to, byte[] bytes) {
            this.dueNs = dueNs;
            this.order = order;
            this.to = to;
            this.bytes = bytes;
        }
    }

    final Node node;
    final End first;
    final End second;
    /** How likely a packet is to be lost; and, each as likely, to be repeated and to be overtaken. */
    double trouble;
    /** Returns false for a packet to lose. */
    BiPredicate<End, Packet> filter = (_, _) -> true;

    long nowNs;

    private final SplittableRandom random;
    private final PriorityQueue<Transit> network = new PriorityQueue<>(
            Comparator.<Transit>comparingLong(each -> each.dueNs).thenComparingLong(each -> each.order));
    private final Packet arriving = new Packet();
    private long sent;
    private boolean stopped;

    /** Both ends start a few packets before the wrap. */
    Simulation(long seed, int mtu, boolean itapiPeers, int retries) {
        random = new SplittableRandom(seed);
        var devices = new ArrayList<SimulatedDevice>();
        node = SimulatedDevice.open(devices::add);
        node.adapter.peers().put(PeerMatch.any(), PeerAttributes.defaults().withPlacement());
        int one = Psn.MASK - random.nextInt(300);
        int other = Psn.MASK - random.nextInt(300);
        Duration patience = Duration.ofSeconds(30);
        first = connect(
                devices.getFirst(),
                new Terms(mtu, one, other, 16, 16, 16, 128, 128, itapiPeers, retries, patience, patience));
        second = connect(
                devices.getFirst(),
                new Terms(mtu, other, one, 16, 16, 16, 128, 128, itapiPeers, retries, patience, patience));
    }

    private End connect(SimulatedDevice device, Terms terms) {
        CompletionDispatcher completions = node.adapter.createCompletionDispatcher(1024);
        Endpoint endpoint = node.zone.createEndpoint(
                completions, node.connections, Node.patient().withReceiverTimeout(Duration.ofDays(1)));
        var made = new ArrayList<End>();
        device.pairs = (zone, owner) -> {
            made.add(new End(zone, owner, terms, endpoint, completions));
            return made.getFirst();
        };
        endpoint.connect(new InetSocketAddress(Node.LOOPBACK, 1));
        node.expect(ConnectionEvent.Kind.ESTABLISHED);
        return made.getFirst();
    }

    /** Lets both ends transmit, and then moves on to the next arrival or deadline. */
    void step() {
        List<End> ends = List.of(first, second);
        ends.forEach(end -> end.run(null));
        long deadline = Math.min(first.deadlineNs(), second.deadlineNs());
        Transit next = network.peek();
        boolean arrives = next != null && next.dueNs <= deadline;
        if (!arrives && deadline == ReliableConnection.NEVER) {
            assertFalse(stopped, "both ends have ended");
            stopped = true;
            return;
        }
        nowNs = Math.max(nowNs, arrives ? next.dueNs : deadline);
        if (arrives) {
            assertTrue(Datagrams.read(network.remove().bytes, arriving));
            next.to.run(arriving);
        }
    }

    void runUntil(BooleanSupplier done) {
        for (long startNs = nowNs; !done.getAsBoolean(); step()) {
            assertTrue(nowNs - startNs < TimeUnit.MINUTES.toNanos(10), "no end after ten simulated minutes");
        }
    }

    void inject(End to, Packet packet) {
        network.add(new Transit(nowNs, sent++, to, Datagrams.of(packet)));
    }

    @Override
    public void close() {
        node.close();
    }

    /** One queue pair. The kit's own steps do nothing, so that only the simulation moves packets. */
    final class End extends SoftQueuePair implements Wire {
        final Endpoint endpoint;
        final CompletionDispatcher completions;
        final ReliableConnection transport;
        final Terms terms;
        private final Packet leaving = new Packet();

        End(SoftZone zone, QueuePairOwner owner, Terms terms, Endpoint endpoint, CompletionDispatcher completions) {
            super(zone, owner);
            this.endpoint = endpoint;
            this.completions = completions;
            this.terms = terms;
            transport = new ReliableConnection(sends, receives, responder, this, terms, nowNs);
        }

        long deadlineNs() {
            return isEnded() ? ReliableConnection.NEVER : transport.deadlineNs();
        }

        private void run(Packet packet) {
            lock.lock();
            try {
                if (isEnded()) {
                    return;
                }
                if (packet != null && transport.take(packet, nowNs) == Verdict.DROPPED) {
                    count(Counter.DROPPED_PACKETS);
                }
                if (!transport.keepsTrying(nowNs)) {
                    throw new Fault(Status.PEER_LOST, "The simulated peer is silent.");
                }
                // After an arrival another turn follows at once, as a poller's would.
                transport.transmit(nowNs, packet != null);
                sends.report();
            } catch (Fault fault) {
                transport.lastWord();
                end(fault);
            } finally {
                lock.unlock();
            }
        }

        @Override
        public Packet begin(Opcode opcode, long psn) {
            return leaving.start(opcode, Partition.DEFAULT, 2, psn, true);
        }

        @Override
        public boolean send(Packet packet) {
            if (random.nextDouble() < trouble / 10) {
                return false;
            }
            if (filter.test(this, packet) && random.nextDouble() >= trouble) {
                for (int copies = random.nextDouble() < trouble ? 2 : 1; copies > 0; copies--) {
                    long late = random.nextDouble() < trouble
                            ? random.nextLong(random.nextInt(20) == 0 ? 50_000_000 : 4 * DELAY_NS)
                            : 0;
                    network.add(new Transit(
                            nowNs + DELAY_NS + late, sent++, equals(first) ? second : first, Datagrams.of(packet)));
                }
            }
            return true;
        }

        @Override
        public void count(Counter counter) {
            owner.count(counter);
        }

        long counted(Counter counter) {
            return endpoint.statistics().count(counter);
        }

        @Override
        public void connect(InetSocketAddress address, ConnectOptions options) {
            owner.established(
                    new SimulatedDevice.Description(address, address, terms.inboundDepth(), terms.outboundDepth()),
                    new byte[0]);
        }

        @Override
        public void accept(IncomingConnection request, byte[] privateData) {
            throw new UnsupportedOperationException();
        }

        @Override
        public void disconnect() {
            end(null);
        }

        @Override
        public void abort(Failure cause) {
            end(new Fault(cause));
        }

        @Override
        protected void closeTransport() {
            retire();
        }

        @Override
        protected void fail(Fault fault) {
            end(fault);
        }

        @Override
        protected void receive() {}

        @Override
        protected void transmit() {}

        @Override
        protected boolean watch() {
            return false;
        }

        @Override
        protected void unwatch() {}
    }
}
