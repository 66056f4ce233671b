package org.itapi.roce;

import java.io.IOException;
import java.util.Objects;
import org.itapi.Counter;
import org.itapi.Failure;
import org.itapi.Status;
import org.itapi.roce.net.Attachment;
import org.itapi.roce.net.Frame;
import org.itapi.roce.net.Loopback;
import org.itapi.roce.net.Remote;
import org.itapi.roce.net.Route;
import org.itapi.roce.rc.ReliableConnection;
import org.itapi.roce.rc.Wire;
import org.itapi.roce.wire.Opcode;
import org.itapi.roce.wire.Packet;
import org.itapi.spi.WorkOwner;
import org.jspecify.annotations.Nullable;

/**
 * A connection's path, and its alternate if it has one. A side that waits too long for an answer probes the alternate, and a
 * side moves there with the first packet that comes that way. So neither moves to a dead path, and no data goes to an
 * address that the peer has only named. It moves once. The endpoint's lock guards it.
 */
final class Paths implements Wire {
    private static final long OVERDUE_NS = 100_000_000;
    private static final long PROBE_NS = 200_000_000;

    final int partition;
    final int serviceLevel;
    final int trafficClass;
    int mtu;
    int remoteQueuePair;

    private final WorkOwner owner;
    private final Route.Watcher watcher;
    private Route route;
    private @Nullable Route alternate;
    private boolean firstIsRefused;
    private long probedNs = Long.MIN_VALUE / 2;
    private long knockedNs = Long.MIN_VALUE / 2;
    private @Nullable Frame outgoing;
    private @Nullable IOException lastError;

    Paths(WorkOwner owner, Route.Watcher watcher, Route route, int partition, int serviceLevel, int trafficClass) {
        this.owner = owner;
        this.watcher = watcher;
        this.route = route;
        this.partition = partition;
        this.serviceLevel = serviceLevel;
        this.trafficClass = trafficClass;
        mtu = route.attachment.socket.mtu;
    }

    Route route() {
        return route;
    }

    @Nullable
    Route alternate() {
        return alternate;
    }

    RocePath describe() {
        return new RocePath(
                route.attachment.socket.local.address(),
                route.remote.address(),
                mtu,
                serviceLevel,
                trafficClass,
                partition);
    }

    /** Takes over a use of a socket for the alternate path. The first path named again is none. */
    void arm(Attachment from, Remote to) {
        if (!from.equals(route.attachment) || !to.gid().equals(route.remote.gid())) {
            alternate = from.route(to, watcher);
            mtu = Math.min(mtu, from.socket.mtu);
        }
        from.release();
    }

    void disarm() {
        if (alternate != null) {
            alternate.leave(watcher);
            alternate = null;
        }
    }

    /**
     * Hears that the peer's port is closed on a route, and tells whether that leaves no path. On the alternate alone it means
     * nothing: the peer binds its second address only when it accepts.
     */
    boolean endWith(Route refused, boolean canMove) {
        if (!refused.equals(route)) {
            return firstIsRefused && refused.equals(alternate);
        }
        if (alternate == null || !canMove) {
            return true;
        }
        firstIsRefused = true;
        alternate.knockSoon();
        return false;
    }

    /** Returns the path that a packet came by, if it is one of these. */
    @Nullable
    Route of(Frame frame) {
        return route.carried(frame) ? route : alternate != null && alternate.carried(frame) ? alternate : null;
    }

    /** Tells whether a packet is the peer's call to move to the alternate path. */
    boolean callsForMove(Frame frame) {
        return alternate != null && frame.packet.isMigrated() && alternate.carried(frame);
    }

    void migrate() {
        Route old = route;
        route = Objects.requireNonNull(alternate);
        alternate = old;
        disarm();
        lastError = null;
    }

    /** Returns when to probe the alternate path, given since when an answer is owed. */
    long probeAtNs(long awaitedSinceNs) {
        return alternate == null || awaitedSinceNs == ReliableConnection.NEVER
                ? ReliableConnection.NEVER
                : Math.max(awaitedSinceNs, probedNs) + PROBE_NS;
    }

    /** Has the route knock, now and then, while an answer is long overdue. */
    void knockIfOverdue(long awaitedSinceNs, long nowNs) {
        if (nowNs - OVERDUE_NS >= awaitedSinceNs && nowNs - knockedNs >= PROBE_NS) {
            knockedNs = nowNs;
            route.knockSoon();
        }
    }

    void probe(ReliableConnection transport, long nowNs) {
        probedNs = nowNs;
        Route second = Objects.requireNonNull(alternate);
        transport.probe(new Wire() {
            @Override
            public Packet begin(Opcode opcode, long psn) {
                return buffer().start(opcode, partition, remoteQueuePair, psn, true);
            }

            @Override
            public boolean send(Packet packet) {
                return sendBy(second, packet);
            }

            @Override
            public void count(Counter counter) {
                owner.count(counter);
            }
        });
    }

    @Override
    public Packet begin(Opcode opcode, long psn) {
        return buffer().start(opcode, partition, remoteQueuePair, psn, alternate == null);
    }

    @Override
    public boolean send(Packet packet) {
        return sendBy(route, packet);
    }

    @Override
    public void count(Counter counter) {
        owner.count(counter);
    }

    /** A route may come back, so an error counts as a loss. It is kept for the message, in case it does not. */
    private boolean sendBy(Route way, Packet packet) {
        try {
            return way.attachment.send(packet, way.remote, trafficClass);
        } catch (IOException e) {
            lastError = e;
            return true;
        }
    }

    Failure silence(long silenceNs) {
        return Failure.of(
                Status.PEER_LOST,
                "%s has not answered for %d ms%s. Check that it runs and that the path carries packets of %d bytes (or set itapi.roce.mtu lower), or raise the peer timeout."
                        .formatted(
                                Loopback.shown(route.remote.address()).getHostAddress(),
                                silenceNs / 1_000_000,
                                lastError == null ? "" : ", and a send failed (" + lastError.getMessage() + ")",
                                mtu));
    }

    private Packet buffer() {
        if (outgoing == null) {
            outgoing = route.attachment.socket.take();
        }
        return outgoing.packet;
    }

    /** Gives the buffer back, so that a connection holds none between steps. */
    void rest() {
        if (outgoing != null) {
            outgoing.release();
            outgoing = null;
        }
    }

    void close() {
        rest();
        disarm();
        route.leave(watcher);
    }
}
