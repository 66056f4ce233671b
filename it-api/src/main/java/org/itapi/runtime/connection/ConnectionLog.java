package org.itapi.runtime.connection;

import java.lang.System.Logger.Level;
import java.net.InetSocketAddress;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayDeque;
import java.util.List;
import org.itapi.ConnectionInfo;
import org.itapi.Failure;
import org.itapi.Status;
import org.itapi.management.AdapterStatus;
import org.itapi.runtime.flight.Flight;
import org.itapi.runtime.flight.FlightEvents;
import org.itapi.runtime.flight.FlightEvents.Ends;
import org.itapi.runtime.handle.Log;
import org.itapi.runtime.handle.Shown;
import org.jspecify.annotations.Nullable;

/**
 * Tells the log and the flight recorder what becomes of an adapter's connections, and keeps the last failures. When the
 * heap is full it drops a report, so that the connection's own work goes on.
 */
public final class ConnectionLog {
    private static final int FAILURES_KEPT = 32;

    /** Shorter waits are common when a sender outruns its receiver, and are only counted. */
    private static final long NOTABLE_WAIT_NS = 1_000_000;

    private final String adapter;
    private final ArrayDeque<AdapterStatus.Failure> failures = new ArrayDeque<>(FAILURES_KEPT);

    public ConnectionLog(String adapter) {
        this.adapter = adapter;
    }

    /** Returns the newest first. */
    public synchronized List<AdapterStatus.Failure> recentFailures() {
        return List.copyOf(failures);
    }

    /** Notes a failure that no endpoint has: a device's, or that of a peer whom a listener dropped. */
    public void failed(@Nullable InetSocketAddress local, @Nullable InetSocketAddress peer, Failure cause) {
        try {
            fail(ends(local, peer), cause);
        } catch (OutOfMemoryError _) {
            // The counters still have it.
        }
    }

    void established(ConnectionInfo info, long setUpNs) {
        try {
            if (Log.LOG.isLoggable(Level.DEBUG)) {
                log(ends(info), "is established with " + Negotiated.of(info));
            }
            if (Flight.isOn()) {
                FlightEvents.connected(ends(info), setUpNs, Negotiated.of(info).toString());
            }
        } catch (OutOfMemoryError _) {
            // Only the report is lost.
        }
    }

    void ended(Connection connection, boolean wasUp, long lifetimeNs, @Nullable Failure cause) {
        try {
            if (cause != null) {
                fail(ends(connection), cause);
            } else if (Log.LOG.isLoggable(Level.DEBUG)) {
                log(ends(connection), "ended in order");
            }
            if (wasUp && Flight.isOn()) {
                FlightEvents.ended(
                        ends(connection), lifetimeNs, (cause == null ? Status.SUCCESS : cause.status()).name());
            }
        } catch (OutOfMemoryError _) {
            // The terminal event has the cause.
        }
    }

    void receiverWaited(Connection connection, long nanos) {
        try {
            if (nanos >= NOTABLE_WAIT_NS) {
                FlightEvents.receiverWaited(() -> ends(connection), nanos);
            }
        } catch (OutOfMemoryError _) {
            // The counters still have it.
        }
    }

    private void fail(Ends ends, Failure cause) {
        String message = Shown.message(cause);
        var entry = new AdapterStatus.Failure(
                Instant.now().truncatedTo(ChronoUnit.MILLIS).toString(),
                ends.local(),
                ends.peer(),
                cause.status().name(),
                message);
        synchronized (this) {
            if (failures.size() == FAILURES_KEPT) {
                failures.removeLast();
            }
            failures.addFirst(entry);
        }
        if (!ends.local().isEmpty() || !ends.peer().isEmpty()) {
            log(ends, "failed: " + cause.status() + ": " + message);
        }
        if (Flight.isOn()) {
            FlightEvents.failed(ends, cause.status().name(), message);
        }
    }

    private static void log(Ends ends, String what) {
        Log.LOG.log(
                Level.DEBUG,
                "The {0} connection of {1} with {2} {3}",
                ends.adapter(),
                ends.local().isEmpty() ? "this side" : ends.local(),
                ends.peer().isEmpty() ? "a peer" : ends.peer(),
                what);
    }

    private Ends ends(ConnectionInfo info) {
        return ends(info.localAddress(), info.remoteAddress());
    }

    private Ends ends(Connection connection) {
        return ends(connection.localAddress(), connection.remoteAddress());
    }

    private Ends ends(@Nullable InetSocketAddress local, @Nullable InetSocketAddress peer) {
        return new Ends(adapter, Shown.address(local), Shown.address(peer));
    }
}
