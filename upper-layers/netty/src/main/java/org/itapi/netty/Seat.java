package org.itapi.netty;

import io.netty.channel.Channel;
import io.netty.channel.ChannelPromise;
import io.netty.channel.EventLoop;
import io.netty.channel.IoEvent;
import io.netty.channel.IoEventLoop;
import io.netty.channel.IoHandle;
import io.netty.channel.IoRegistration;
import io.netty.util.concurrent.GlobalEventExecutor;
import io.netty.util.concurrent.SingleThreadEventExecutor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.itapi.sockets.core.Hub;
import org.itapi.sockets.core.SharedPoller;
import org.jspecify.annotations.Nullable;

/**
 * A channel's place on one event loop, from its registration to its deregistration. It gives the channel <em>turns</em> on the
 * loop's thread: through an {@link RdmaIoHandler} if the loop has one, and as tasks on any other loop.
 */
@SuppressWarnings("FutureReturnValueIgnored") // A turn has no result.
final class Seat implements IoHandle {
    private static final long RETRY_MS = 10;

    private final Channel channel;
    private final EventLoop loop;
    private final Runnable turn;
    private final Runnable task = this::runAsTask;
    private final Runnable closer = this::close;
    private final AtomicBoolean queued = new AtomicBoolean();
    private @Nullable IoRegistration registration;
    private boolean left;

    Seat(Channel channel, Runnable turn) {
        this.channel = channel;
        this.turn = turn;
        loop = channel.eventLoop();
    }

    /** Joins the loop, does what must come before the channel counts as registered, and completes the promise. */
    void take(Arrival arrival, ChannelPromise promise) {
        if (loop instanceof IoEventLoop io && io.isCompatible(Seat.class)) {
            io.register(this).addListener(done -> {
                if (done.isSuccess()) {
                    registration = (IoRegistration) done.getNow();
                    arrive(arrival, promise);
                } else {
                    promise.setFailure(done.cause());
                }
            });
            return;
        }
        // Another transport's loop closes only its own channels when it shuts down.
        if (loop instanceof SingleThreadEventExecutor executor) {
            executor.addShutdownHook(closer);
        }
        arrive(arrival, promise);
    }

    interface Arrival {
        void run() throws Exception;
    }

    void leave() {
        left = true;
        if (registration != null) {
            registration.cancel();
        } else if (loop instanceof SingleThreadEventExecutor executor) {
            executor.removeShutdownHook(closer);
        }
    }

    /** Returns what drives a new connection on this loop, or null if it must drive itself. */
    @Nullable
    SharedPoller poller(Hub hub) {
        return registration == null
                ? null
                : registration.<LoopPoller>attachment().of(hub);
    }

    /** Asks for a turn, from any thread. Requests that come before it starts count as one. */
    void askForTurn() {
        boolean inLoop = loop.inEventLoop();
        if (inLoop && registration != null) {
            registration.submit(RdmaIoHandler.TURN);
        } else if (queued.compareAndSet(false, true)) {
            queue(inLoop);
        }
    }

    @Override
    public void handle(IoRegistration source, IoEvent event) {
        turn.run();
    }

    @Override
    public void close() {
        channel.unsafe().close(channel.unsafe().voidPromise());
    }

    private void arrive(Arrival arrival, ChannelPromise promise) {
        try {
            arrival.run();
        } catch (Exception e) {
            leave();
            promise.setFailure(e);
            return;
        }
        promise.setSuccess();
        // The channel may have missed a notice while it had no loop.
        askForTurn();
    }

    private void queue(boolean inLoop) {
        try {
            if (inLoop) {
                // A loop runs plain tasks until there is none, so a busy channel would keep it from its I/O and timers.
                loop.schedule(task, 0, TimeUnit.NANOSECONDS);
            } else {
                loop.execute(task);
            }
        } catch (RejectedExecutionException e) {
            // Its bounded queue is full, and no second notice would come.
            if (!loop.isShuttingDown()) {
                GlobalEventExecutor.INSTANCE.schedule(() -> queue(false), RETRY_MS, TimeUnit.MILLISECONDS);
            }
        }
    }

    private void runAsTask() {
        queued.set(false);
        if (!left) {
            turn.run();
        }
    }
}
