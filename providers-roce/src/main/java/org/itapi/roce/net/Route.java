package org.itapi.roce.net;

import java.io.IOException;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.itapi.kit.ProgressThread;
import org.itapi.roce.mad.Mad;
import org.jspecify.annotations.Nullable;

/**
 * The way from one socket to one peer, which an adapter's connections share. When the peer falls silent it knocks, so that
 * a process that has ended is noticed in seconds, at one packet for all its connections. Any thread may call it.
 */
public final class Route {
    private static final Duration SILENCE = Duration.ofSeconds(2);
    private static final Duration ANSWER_TIME = Duration.ofMillis(250);

    /** A user of a route. */
    public interface Watcher {
        /** Hears, on the adapter's thread, that nothing has the peer's port. */
        void refused(Route route);
    }

    public final Attachment attachment;
    public final Remote remote;
    /** The station's monitor guards this and the fields below it, but for the last. */
    final Set<Watcher> watchers = new HashSet<>();

    private final Station station;
    private ProgressThread.Timer timer;
    private @Nullable Knock knock;
    private boolean heard;

    Route(Attachment attachment, Remote remote) {
        this.attachment = attachment;
        this.remote = remote;
        station = attachment.station;
        timer = station.progress.schedule(SILENCE, this::check);
    }

    /** Tells whether a packet came this way. */
    public boolean carried(Frame frame) {
        boolean same = frame.socket.equals(attachment.socket) && frame.source.equals(remote.gid());
        if (same && !heard) {
            heard = true;
        }
        return same;
    }

    public void send(Mad mad, int trafficClass) throws IOException {
        station.send(attachment.socket, mad, remote, trafficClass);
    }

    /** Has the adapter's thread knock without waiting for the silence to last. */
    public void knockSoon() {
        station.progress.execute(this::knock);
    }

    public void leave(Watcher watcher) {
        synchronized (station) {
            if (!watchers.remove(watcher)) {
                return;
            }
            if (watchers.isEmpty()) {
                attachment.routes.remove(remote.gid());
                stop();
            }
        }
        attachment.release();
    }

    void stop() {
        timer.cancel();
        if (knock != null) {
            knock.close();
        }
    }

    private void check() {
        if (!heard) {
            knock();
        }
        heard = false;
        synchronized (station) {
            if (!watchers.isEmpty()) {
                timer = station.progress.schedule(SILENCE, this::check);
            }
        }
    }

    private void knock() {
        // One that joins later may be calling a process that has started meanwhile.
        List<Watcher> asking;
        synchronized (station) {
            if (watchers.isEmpty() || knock != null) {
                return;
            }
            asking = List.copyOf(watchers);
            knock = new Knock(attachment.socket, remote);
        }
        station.progress.schedule(
                remote.address().isLoopbackAddress() ? Duration.ZERO : ANSWER_TIME, () -> listen(asking));
    }

    private void listen(List<Watcher> asking) {
        boolean refused;
        synchronized (station) {
            try (Knock answered = Objects.requireNonNull(knock)) {
                knock = null;
                refused = answered.isRefused();
            }
        }
        if (refused) {
            asking.forEach(watcher -> watcher.refused(this));
        }
    }
}
