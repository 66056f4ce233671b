package org.itapi.netty;

import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import org.itapi.ItException;
import org.itapi.Status;
import org.itapi.sockets.core.Hub;
import org.itapi.sockets.core.SharedPoller;
import org.jspecify.annotations.Nullable;

/**
 * What one event loop polls and sleeps on. A thread can sleep on one adapter only, so this serves the sockets that ask first,
 * and others once their connections are gone. Only {@link #wakeUp} is for other threads.
 */
final class LoopPoller {
    static final long FOREVER = Long.MAX_VALUE;

    private static final System.Logger LOG = System.getLogger("org.itapi.netty");
    private static final Duration NO_DEADLINE = Duration.ofNanos(FOREVER);

    /** A connection can end with no completion, so the last ones are looked at this often. */
    private static final Duration LOOK = Duration.ofMillis(100);

    private final int places;
    private @Nullable Hub hub;
    private boolean warned;
    private volatile @Nullable SharedPoller poller;
    private volatile @Nullable Thread parked;
    private volatile boolean woken;

    LoopPoller(int places) {
        this.places = places;
    }

    /** Returns the poller for a new connection, or null if the loop is busy with other sockets or cannot have one. */
    @Nullable
    SharedPoller of(Hub wanted) {
        SharedPoller current = poller;
        if (current != null) {
            if (wanted.equals(hub)) {
                warnOnceIfFull(current);
                return current;
            }
            if (!current.isEmpty()) {
                return null;
            }
            drop(current);
        }
        try {
            poller = new SharedPoller(wanted, places);
            hub = wanted;
        } catch (ItException e) {
            // The connection makes a small dispatcher of its own, and reports it if that fails too.
            report(e);
        }
        return poller;
    }

    /** Does the connections' work, after waiting for some for up to a time. Their listeners run in here. */
    void poll(long timeoutNs) {
        SharedPoller current = poller;
        boolean waits = timeoutNs > 0 && !woken;
        if (waits) {
            // Netty's loops ignore interrupts, and one that is left set would end every wait.
            Thread.interrupted();
        }
        try {
            if (current == null) {
                park(waits ? timeoutNs : 0);
            } else if (waits) {
                current.dispatcher().await(timeoutNs == FOREVER ? NO_DEADLINE : Duration.ofNanos(timeoutNs));
                current.reap();
            } else {
                current.poll();
            }
        } catch (ItException e) {
            if (current != null && e.status() != Status.INTERRUPTED) {
                report(e);
                drop(current);
            }
        }
        if (woken) {
            woken = false;
        }
    }

    /** Ends the wait that is running, or else the next. */
    void wakeUp() {
        if (woken) {
            return;
        }
        woken = true;
        SharedPoller current = poller;
        if (current != null) {
            current.dispatcher().wakeUp();
        } else {
            LockSupport.unpark(parked);
        }
    }

    /** Leaves the loop. Connections that are still closing, or have moved to another loop, get a thread until they end. */
    void retire() {
        SharedPoller current = poller;
        poller = null;
        if (current != null) {
            Thread.ofVirtual().name("itapi-netty-retired").start(() -> finish(current));
        }
    }

    private static void finish(SharedPoller poller) {
        try (poller) {
            while (!poller.isEmpty()) {
                poller.dispatcher().await(LOOK);
                poller.poll();
            }
        } catch (ItException e) {
            report(e);
        }
    }

    private void warnOnceIfFull(SharedPoller current) {
        if (!warned && current.isFull()) {
            warned = true;
            LOG.log(
                    System.Logger.Level.WARNING,
                    "An event loop that was to poll for {0} connections has no place for another, so further ones are"
                            + " slower. Give RdmaIoHandler.newFactory a larger number, or the group more loops.",
                    places);
        }
    }

    private void park(long nanos) {
        parked = Thread.currentThread();
        if (nanos > 0 && !woken) {
            LockSupport.parkNanos(this, nanos);
        }
    }

    private void drop(SharedPoller current) {
        poller = null;
        hub = null;
        current.close();
    }

    private static void report(ItException failure) {
        if (failure.status() != Status.CLOSED) {
            LOG.log(System.Logger.Level.WARNING, "An event loop cannot poll its adapter.", failure);
        }
    }
}
