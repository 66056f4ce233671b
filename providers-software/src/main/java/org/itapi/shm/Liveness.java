package org.itapi.shm;

import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.itapi.kit.ProgressThread;
import org.jspecify.annotations.Nullable;

/**
 * Notices a peer that lives but does not run. While it owes this side anything and makes no progress, it is rung, and the
 * kernel tells whether it has taken the bell off its socket. Any release does that, even while it waits for a receive or
 * a disk, and it takes no Read. The checks stop while nothing is owed. Used under the endpoint's lock.
 */
final class Liveness {
    /** Checks in a peer timeout. One may see the last progress, and one ring. */
    private static final int CHECKS = 8;

    private static final int LOST_AT = 6;
    private static final long SHORTEST_INTERVAL_NS = 1_000_000;

    private final UnixSocket socket;
    private final Traffic traffic;
    private final Duration interval;
    private final ProgressThread timers;
    private final Runnable onDue;
    private ProgressThread.@Nullable Timer timer;
    private long progress;
    private int silentChecks;

    /** @param onDue takes the lock, and calls {@link #check} unless the connection has ended */
    Liveness(UnixSocket socket, Traffic traffic, Duration timeout, ProgressThread timers, Runnable onDue) {
        this.timers = timers;
        this.onDue = onDue;
        this.socket = socket;
        this.traffic = traffic;
        interval = Duration.ofNanos(Math.max(SHORTEST_INTERVAL_NS, TimeUnit.NANOSECONDS.convert(timeout) / CHECKS));
    }

    /** Starts the checks if they rest. They go on while there is traffic, so that a busy connection seldom gets here. */
    void noteTraffic() {
        if (timer == null && traffic.awaitsPeer()) {
            timer = timers.schedule(interval, onDue);
        }
    }

    /** Makes one check, and tells whether the peer is lost. */
    boolean check() {
        long before = progress;
        progress = traffic.peerProgress();
        boolean awaited = traffic.awaitsPeer();
        if (progress != before || !awaited) {
            silentChecks = 0;
        } else if (socket.hasUnreadByPeer()) {
            silentChecks++;
        } else {
            silentChecks = 0;
            socket.ring();
        }
        timer = awaited || progress != before ? timers.schedule(interval, onDue) : null;
        return silentChecks >= LOST_AT;
    }

    void stop() {
        if (timer != null) {
            timer.cancel();
        }
    }
}
