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
import org.itapi.kit.poll.Courtesy;
import org.itapi.kit.poll.ReadySet;
import org.itapi.runtime.jvm.GuardedLogger;
import org.jspecify.annotations.Nullable;

/** A selector, the progress thread's or a dispatcher's. Each key's attachment is the {@link Runnable} that serves it. */
public final class SelectorReactor implements Reactor, ReadySet {
    private static final System.Logger LOG = new GuardedLogger("org.itapi.kit");

    private final Selector selector;
    private final Consumer<SelectionKey> server = this::serve;
    private final Courtesy courtesy = new Courtesy();

    /** Held during a selection. */
    private final ReentrantLock selecting = new ReentrantLock();

    /** Set with each wake-up, because a sweep uses up the selector's own. */
    private volatile boolean woken;

    private volatile boolean hasClosedChannels;

    private @Nullable SelectionKey lastServed;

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

    private void serve(SelectionKey key) {
        long start = System.nanoTime();
        boolean alone = lastServed == null || key.equals(lastServed);
        if (!alone) {
            courtesy.othersWaitedAt(start);
        }
        lastServed = key;
        ((Runnable) key.attachment()).run();
        if (alone) {
            courtesy.afterWorkSince(start);
        }
    }

    /** Tells whether steps should be short, because other sockets or threads have lately waited for them. */
    public boolean isShared() {
        return courtesy.isShared();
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
