package org.itapi.roce.net;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.SelectionKey;
import java.util.HashMap;
import java.util.Map;
import org.itapi.roce.wire.Gid;
import org.itapi.roce.wire.Icrc;
import org.itapi.roce.wire.Packet;
import org.jspecify.annotations.Nullable;

/**
 * One adapter's use of a socket. The adapter's thread sleeps on the socket, except while pollers read it and no other busy
 * pair depends on it: a sleeper costs the sender a wake-up for each packet. Any thread may call it.
 */
public final class Attachment {
    /** Packets taken from a socket at a time, so that a flood on it starves no other. */
    public static final int BATCH = 64;

    public final RoceSocket socket;
    final Station station;
    final SelectionKey key;
    /** The station's monitor guards these two. */
    final Map<Gid, Route> routes = new HashMap<>();

    int users = 1;

    /** The one member, if this is the socket of a multicast group. */
    private final @Nullable Inbox member;

    private int watched;
    private int polled;

    Attachment(Station station, RoceSocket socket, @Nullable Inbox member) {
        this.station = station;
        this.socket = socket;
        this.member = member;
        try {
            key = station.reactor.register(socket.channel, this::serve);
        } catch (ClosedChannelException e) {
            throw new UncheckedIOException(e);
        }
        socket.attachments.add(this);
        station.reactor.want(key, SelectionKey.OP_READ);
    }

    /** Returns the way to a peer. The watcher holds it, and with it this attachment, until it leaves. */
    public Route route(Remote remote, Route.Watcher watcher) {
        synchronized (station) {
            Route route = routes.computeIfAbsent(remote.gid(), _ -> new Route(this, remote));
            users++;
            route.watchers.add(watcher);
            return route;
        }
    }

    /** Gives up one use. After the last, the adapter's thread lets go of the socket. */
    public void release() {
        station.release(this);
    }

    /** Sends a packet, or returns false if the socket has no room. */
    public boolean send(Packet packet, Remote to, int trafficClass) throws IOException {
        return station.send(socket, packet, to, trafficClass);
    }

    synchronized void changeMode(Inbox.Mode from, Inbox.Mode to) {
        watched += (to == Inbox.Mode.WATCHED ? 1 : 0) - (from == Inbox.Mode.WATCHED ? 1 : 0);
        polled += (to == Inbox.Mode.POLLED ? 1 : 0) - (from == Inbox.Mode.POLLED ? 1 : 0);
        if (key.isValid()) {
            station.reactor.want(key, polled == 0 || watched > 0 ? SelectionKey.OP_READ : 0);
        }
    }

    /** Reads one packet for a pair that is taking a step, and tells whether there was one. It may be another's. */
    boolean readFor(Inbox reader) {
        Inbox target = read();
        if (target != null && !target.equals(reader) && target.hasPackets()) {
            target.alert();
        }
        return target != null;
    }

    @SuppressWarnings("ThreadPriorityCheck") // The reader that is in the way may be waiting for this core.
    private void serve() {
        if (!socket.reading.isFree()) {
            Thread.yield();
        }
        Inbox target = read();
        if (target == null) {
            return;
        }
        // A pair goes on reading by itself, and the selector reports what is left.
        if (target.station.equals(station) && !target.isPolled()) {
            target.serve.run();
        } else {
            target.alert();
        }
    }

    /** Sorts one packet, and returns its inbox; for a dropped one, that of management. Returns null if it got none. */
    private @Nullable Inbox read() {
        if (!socket.reading.tryLock()) {
            return null;
        }
        try {
            Frame frame = socket.receive();
            return frame == null ? null : sort(frame);
        } finally {
            socket.reading.unlock();
        }
    }

    private Inbox sort(Frame frame) {
        Packet packet = frame.packet;
        int id = packet.parse()
                ? Icrc.check(packet, frame.source, frame.sender.getPort(), socket.local.gid())
                : Icrc.WRONG;
        Inbox target = id == Icrc.WRONG
                ? null
                : member == null ? LocalId.inboxOf(packet) : packet.queuePair() == Packet.MULTICAST_QP ? member : null;
        if (target != null) {
            target.station.received(frame, id);
        } else {
            socket.attachments.forEach(each -> each.station.received(frame, Math.max(0, id)));
            target = id != Icrc.WRONG && member == null && packet.queuePair() == Packet.MANAGEMENT_QP
                    ? station.management
                    : null;
        }
        if (target != null && !socket.isSwamped() && target.add(frame)) {
            return target;
        }
        Station.drop(frame);
        frame.release();
        return station.management;
    }
}
