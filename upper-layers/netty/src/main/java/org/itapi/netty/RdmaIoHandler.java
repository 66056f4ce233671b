package org.itapi.netty;

import io.netty.channel.IoEvent;
import io.netty.channel.IoHandle;
import io.netty.channel.IoHandler;
import io.netty.channel.IoHandlerContext;
import io.netty.channel.IoHandlerFactory;
import io.netty.channel.IoOps;
import io.netty.channel.IoRegistration;
import io.netty.util.concurrent.ThreadAwareExecutor;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Makes an event loop poll the adapter itself, so that no other thread stands between a peer's bytes and the pipeline.
 *
 * {@snippet :
 * EventLoopGroup group = new MultiThreadIoEventLoopGroup(RdmaIoHandler.newFactory());
 * }
 *
 * <p>Such a loop takes only this package's channels. It polls for one {@code RdmaSockets} at a time, that of its first
 * connection. Other connections work as they do on any loop.
 *
 * <p>Manual: {@code it_netty(3)}.
 */
public final class RdmaIoHandler implements IoHandler {
    /** The one operation: give the channel a turn. */
    static final IoOps TURN = new IoOps() {};

    private static final IoEvent READY = new IoEvent() {};
    private static final System.Logger LOG = System.getLogger("org.itapi.netty");
    private static final int DEFAULT_CONNECTIONS = 256;

    private final ThreadAwareExecutor executor;
    private final LoopPoller poller;
    private final Set<Registration> registrations = ConcurrentHashMap.newKeySet();
    private final ArrayDeque<Registration> due = new ArrayDeque<>();

    private RdmaIoHandler(ThreadAwareExecutor executor, int connections) {
        this.executor = executor;
        poller = new LoopPoller(connections);
    }

    /** Returns a factory of handlers that poll for up to 256 connections each. */
    public static IoHandlerFactory newFactory() {
        return newFactory(DEFAULT_CONNECTIONS);
    }

    /**
     * Returns a factory of handlers that poll for up to so many connections each, or as many as one of the adapter's
     * dispatchers holds. A loop takes 7 KiB for each place, with its first connection.
     */
    public static IoHandlerFactory newFactory(int connections) {
        if (connections < 1) {
            throw new IllegalArgumentException(
                    "A loop is to poll for " + connections + " connections. Give 1 or more.");
        }
        return executor -> new RdmaIoHandler(executor, connections);
    }

    @Override
    public int run(IoHandlerContext context) {
        poller.poll(due.isEmpty() && context.canBlock() ? timeoutNs(context) : 0);
        boolean timed = context.shouldReportActiveIoTime();
        long start = timed ? System.nanoTime() : 0;
        // A channel that asks again waits for the next round, behind the loop's tasks.
        int turns = due.size();
        for (int i = 0; i < turns; i++) {
            due.remove().giveTurn();
        }
        if (timed) {
            context.reportActiveIoTime(System.nanoTime() - start);
        }
        return turns;
    }

    @Override
    public IoRegistration register(IoHandle handle) {
        if (!(handle instanceof Seat seat)) {
            throw new IllegalArgumentException("An RdmaIoHandler takes only RDMA channels, not a "
                    + handle.getClass().getName() + ". Give that another group.");
        }
        var registration = new Registration(seat);
        registrations.add(registration);
        return registration;
    }

    @Override
    public void wakeup() {
        if (!executor.isExecutorThread(Thread.currentThread())) {
            poller.wakeUp();
        }
    }

    @Override
    public boolean isCompatible(Class<? extends IoHandle> handleType) {
        return handleType.equals(Seat.class);
    }

    @Override
    public void prepareToDestroy() {
        List.copyOf(registrations).forEach(registration -> registration.seat.close());
    }

    @Override
    public void destroy() {
        poller.retire();
    }

    private static long timeoutNs(IoHandlerContext context) {
        return context.deadlineNanos() == -1 ? LoopPoller.FOREVER : context.delayNanos(System.nanoTime());
    }

    private final class Registration implements IoRegistration {
        final Seat seat;
        private volatile boolean valid = true;
        private boolean queued;

        Registration(Seat seat) {
            this.seat = seat;
        }

        @Override
        @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"}) // Netty's signature.
        public <T> T attachment() {
            return (T) poller;
        }

        @Override
        public long submit(IoOps operation) {
            if (!queued) {
                queued = true;
                due.add(this);
            }
            return 0;
        }

        @Override
        public boolean isValid() {
            return valid;
        }

        @Override
        public boolean cancel() {
            valid = false;
            return registrations.remove(this);
        }

        void giveTurn() {
            queued = false;
            try {
                if (valid) {
                    seat.handle(this, READY);
                }
            } catch (RuntimeException | Error e) {
                // It would end the loop, and every other channel with it.
                LOG.log(System.Logger.Level.WARNING, "A channel failed in its event loop, and is closed.", e);
                seat.close();
            }
        }
    }
}
