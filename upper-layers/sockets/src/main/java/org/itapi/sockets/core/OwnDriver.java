package org.itapi.sockets.core;

import java.time.Duration;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.itapi.CompletionDispatcher;
import org.itapi.CompletionView;
import org.itapi.ItException;
import org.itapi.Status;
import org.jspecify.annotations.Nullable;

/**
 * Drives one connection on a dispatcher of its own.
 *
 * <p>While the application calls, its threads do the work, so a message costs no hand-over. One of them at a time, the
 * <em>leader</em>, waits on the dispatcher, and nobody else consumes meanwhile, since that would leave it asleep. When the
 * calls stop, a task takes over, so that the peer still gets credits and buffers.
 */
final class OwnDriver implements Driver, Watchlist.Member {
    private static final Duration FOREVER = Duration.ofNanos(Connection.FOREVER);

    private final Connection connection;
    private final ReentrantLock lock;
    private final CompletionDispatcher dispatcher;
    private final Watchlist attendance;
    private final Consumer<CompletionView> handler;

    /** What the leader waits for, while there is one. */
    private @Nullable BooleanSupplier leader;

    private boolean armed;
    private boolean watched;
    private boolean closed;

    /** Whether a caller has done the work since the last tick. A stale value only delays the hand-over by a tick. */
    private boolean attended;

    OwnDriver(Connection connection, ReentrantLock lock, CompletionDispatcher dispatcher, Watchlist attendance) {
        this.connection = connection;
        this.lock = lock;
        this.dispatcher = dispatcher;
        this.attendance = attendance;
        handler = connection::completed;
    }

    @Override
    public CompletionDispatcher dispatcher() {
        return dispatcher;
    }

    @Override
    public void poll() {
        attend();
        consume(StreamProtocol.COMPLETIONS + 1);
    }

    @Override
    public void reap() {
        // With a limit that the queue already meets, a poll makes no system call.
        consume(dispatcher.pending());
    }

    @Override
    public void nudge() {
        if (leader == null) {
            reap();
        } else if (dispatcher.pending() > 0) {
            dispatcher.wakeUp();
        }
    }

    @Override
    public boolean await(BooleanSupplier goal, long nanos) {
        if (leader != null || closed) {
            return false;
        }
        leader = goal;
        ItException failure = null;
        lock.unlock();
        try {
            dispatcher.await(nanos == Connection.FOREVER ? FOREVER : Duration.ofNanos(nanos));
        } catch (ItException e) {
            failure = e.status() == Status.INTERRUPTED ? null : e;
        } finally {
            lock.lock();
            leader = null;
        }
        attend();
        if (failure != null) {
            connection.fail(failure);
        }
        reap();
        return true;
    }

    @Override
    public void changed() {
        if (leader != null && leader.getAsBoolean()) {
            dispatcher.wakeUp();
        }
    }

    @Override
    public void standBy() {
        if (!armed && leader == null && !closed) {
            armed = true;
            try {
                dispatcher.notifyWhenReady(() -> connection.serve(this::takeOver));
            } catch (ItException e) {
                connection.fail(e);
            }
        }
    }

    @Override
    public boolean tick() {
        if (attended) {
            attended = false;
            return true;
        }
        if (!lock.tryLock()) {
            return true;
        }
        try {
            watched = false;
            standBy();
            return false;
        } finally {
            lock.unlock();
        }
    }

    @Override
    public void close() {
        closed = true;
        dispatcher.close();
    }

    private void takeOver() {
        armed = false;
        consume(StreamProtocol.COMPLETIONS + 1);
        if (!watched || connection.isExpectant()) {
            standBy();
        }
    }

    private void attend() {
        attended = true;
        if (!watched && !closed) {
            watched = true;
            attendance.add(this);
        }
    }

    private void consume(int limit) {
        if (leader != null || closed || limit == 0) {
            return;
        }
        try {
            if (dispatcher.poll(handler, limit) > 0) {
                connection.settle();
            }
        } catch (ItException e) {
            connection.fail(e);
        }
    }
}
