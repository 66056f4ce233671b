package org.itapi.kit.nio;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.ClosedSelectorException;
import java.nio.channels.SelectableChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import org.itapi.ItException;
import org.itapi.Status;
import org.itapi.kit.Reactor;
import org.itapi.kit.poll.ReadySet;
import org.itapi.runtime.jvm.GuardedLogger;
import org.jspecify.annotations.Nullable;

/** A selector, the progress thread's or a dispatcher's. Each key's attachment is the {@link Runnable} that serves it. */
public final class SelectorReactor implements Reactor, ReadySet {
    private static final System.Logger LOG = new GuardedLogger("org.itapi.kit");

    /** A step that takes this long moved bulk data. */
    private static final long LONG_STEP_NS = 10_000;

    /** After this many steps in a row for one socket, it counts as the only busy one. */
    private static final int STEPS_TO_BE_ALONE = 256;

    private final Selector selector;
    private final Consumer<SelectionKey> server = this::serve;

    /** Held during a selection. */
    private final ReentrantLock selecting = new ReentrantLock();

    /** Set with each wake-up, because a sweep uses up the selector's own. */
    private volatile boolean woken;

    private volatile boolean hasClosedChannels;

    private @Nullable SelectionKey lastServed;
    private int stepsAlone = STEPS_TO_BE_ALONE;

    public SelectorReactor() {
        try {
            selector = Selector.open();
        } catch (IOException e) {
            throw new ItException(
                    Status.NO_RESOURCES,
                    "Cannot open a selector: %s. Close some connections, or raise the limit ('ulimit -n')."
                            .formatted(e.getMessage()),
                    e);
        }
    }

    /** Registers a channel with no interest yet. */
    public SelectionKey register(SelectableChannel channel, Runnable handler) throws ClosedChannelException {
        return channel.register(selector, 0, handler);
    }

    /** Says what a key's handler is run for. A repeat costs nothing. */
    public void want(SelectionKey key, int operations) {
        int before = key.interestOps();
        if (before != operations) {
            key.interestOps(operations);
            if ((operations & ~before) != 0) {
                interestsGrew();
            }
        }
    }

    @Override
    public void await(int millis) {
        selecting.lock();
        try {
            boolean blocks = millis > 0 && !woken;
            if (blocks) {
                selector.select(server, millis);
            } else {
                woken = false;
                selector.selectNow(server);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } finally {
            selecting.unlock();
            sweepIfNeeded();
        }
    }

    @SuppressWarnings("ThreadPriorityCheck") // A thread that has just woken may be waiting for this core.
    private void serve(SelectionKey key) {
        stepsAlone = key.equals(lastServed) ? Math.min(stepsAlone + 1, STEPS_TO_BE_ALONE) : 0;
        lastServed = key;
        long start = System.nanoTime();
        ((Runnable) key.attachment()).run();
        if (stepsAlone > 0 && System.nanoTime() - start > LONG_STEP_NS) {
            Thread.yield();
        }
    }

    /** Tells whether more than one socket was served lately. A stale answer does no harm. */
    public boolean isShared() {
        return stepsAlone < STEPS_TO_BE_ALONE;
    }

    @Override
    public void wakeUp() {
        woken = true;
        selector.wakeup();
    }

    /** Has a selection that is under way on another thread start again, with the interests as they are now. */
    public void interestsGrew() {
        if (!selecting.isHeldByCurrentThread()) {
            selector.wakeup();
        }
    }

    /** Frees the descriptors of closed channels, which only a selection does. Nobody else may be about to make one. */
    public void sweep() {
        hasClosedChannels = true;
        interestsGrew();
        sweepIfNeeded();
    }

    private void sweepIfNeeded() {
        while (hasClosedChannels && !selecting.isHeldByCurrentThread() && selecting.tryLock()) {
            try {
                hasClosedChannels = false;
                selector.selectNow(_ -> {});
            } catch (IOException | ClosedSelectorException e) {
                LOG.log(System.Logger.Level.DEBUG, "A selector could not let go of a closed socket", e);
            } finally {
                selecting.unlock();
            }
        }
    }

    @Override
    public void close() {
        try {
            selector.close();
        } catch (IOException e) {
            LOG.log(System.Logger.Level.DEBUG, "Closing a selector failed", e);
        }
    }
}
