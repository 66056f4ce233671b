package org.itapi.roce.net;

import java.util.ArrayDeque;
import org.itapi.spi.EndpointLock;
import org.jspecify.annotations.Nullable;

/**
 * The packets that wait for one queue pair. Whoever reads a socket sorts what it finds into inboxes, so any thread may add.
 * The other methods are the pair's, under its lock unless they say otherwise.
 */
public final class Inbox {
    private static final int MOST_PACKETS = 1024;

    /** Who gets a pair's packets out of the socket. */
    enum Mode {
        /** Anybody, in a few milliseconds at most. */
        QUIET,
        /** The adapter's thread, at once: the pair has traffic, and nobody polls for it. */
        WATCHED,
        /** The pair's poller. */
        POLLED
    }

    final Station station;
    /** Has the pair take its packets now, on the adapter's thread. */
    final Runnable serve;
    /** Has the adapter's thread do that soon. */
    private final Runnable wake;

    private final EndpointLock lock = new EndpointLock();
    private final ArrayDeque<Frame> frames = new ArrayDeque<>(1);
    private volatile int size;
    private boolean closed;
    private volatile Mode mode = Mode.QUIET;
    private volatile @Nullable Attachment attachment;
    private boolean busy;
    private int lastTurn;

    public Inbox(Station station, Runnable serve, Runnable wake) {
        this.station = station;
        this.serve = serve;
        this.wake = wake;
    }

    /** Names the socket that the pair's poller reads, or none. */
    public void readFrom(@Nullable Attachment socket) {
        Attachment old = attachment;
        if (old != null) {
            old.changeMode(mode, Mode.QUIET);
        }
        attachment = socket;
        if (socket != null) {
            socket.changeMode(Mode.QUIET, mode);
        }
    }

    boolean add(Frame frame) {
        lock.lock();
        try {
            boolean room = !closed && frames.size() < MOST_PACKETS;
            if (room) {
                frames.add(frame);
                size = frames.size();
            }
            return room;
        } finally {
            lock.unlock();
        }
    }

    /** Makes sure that somebody will look, after an add. {@link #watch} covers a poller that is just leaving. */
    void alert() {
        if (!isPolled()) {
            wake.run();
        }
    }

    boolean isPolled() {
        return mode == Mode.POLLED;
    }

    /** Any thread may ask. */
    public boolean hasPackets() {
        return size > 0;
    }

    /**
     * Tells whether this pair should read the socket, because no other has since it last asked. So a poll of many pairs on
     * one socket makes one system call. Any thread may ask.
     */
    public boolean hasTurn() {
        Attachment from = attachment;
        int before = lastTurn;
        lastTurn = from == null ? before : from.socket.turns;
        return from != null && lastTurn == before;
    }

    /** Takes the turn, if the pair has it. */
    public boolean takeTurn() {
        Attachment from = attachment;
        if (from == null || !hasTurn()) {
            return false;
        }
        lastTurn = ++from.socket.turns;
        return true;
    }

    /** Returns the next packet, which the caller releases; or null. With {@code read} it looks in the socket too. */
    public @Nullable Frame next(boolean read) {
        Attachment from = attachment;
        for (int others = 0; read && from != null && size == 0 && others < Attachment.BATCH; others++) {
            if (!from.readFor(this)) {
                break;
            }
        }
        if (size == 0) {
            return null;
        }
        lock.lock();
        try {
            Frame frame = frames.poll();
            size = frames.size();
            return frame;
        } finally {
            lock.unlock();
        }
    }

    /** Notes that the pair has traffic, or has had none for a while. */
    public void setBusy(boolean now) {
        busy = now;
    }

    /** Has the adapter's thread read for the pair, and tells whether packets wait already. */
    public boolean watch() {
        setMode(busy ? Mode.WATCHED : Mode.QUIET);
        return size > 0;
    }

    public void unwatch() {
        setMode(Mode.POLLED);
    }

    private void setMode(Mode now) {
        Mode before = mode;
        if (now != before) {
            mode = now;
            Attachment from = attachment;
            if (from != null) {
                from.changeMode(before, now);
            }
        }
    }

    /** Drops what waits, and refuses more. */
    public void close() {
        readFrom(null);
        lock.lock();
        try {
            closed = true;
            frames.forEach(Frame::release);
            frames.clear();
            size = 0;
        } finally {
            lock.unlock();
        }
    }
}
