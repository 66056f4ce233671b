package org.itapi.roce.net;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.DatagramChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.util.function.Consumer;
import org.itapi.ItException;
import org.itapi.Status;
import org.itapi.kit.Reactor;

/** The selector that an adapter's thread sleeps on. Each key's attachment is the {@link Runnable} that serves it. */
public final class SocketReactor implements Reactor {
    private final Selector selector;

    public SocketReactor() {
        try {
            selector = Selector.open();
        } catch (IOException e) {
            throw new ItException(
                    Status.NO_RESOURCES,
                    "Cannot open a selector (%s). Raise the limit ('ulimit -n').".formatted(e.getMessage()),
                    e);
        }
    }

    SelectionKey register(DatagramChannel channel) {
        try {
            return channel.register(selector, 0);
        } catch (ClosedChannelException e) {
            throw new UncheckedIOException(e);
        }
    }

    void want(SelectionKey key, boolean packets) {
        int operations = packets ? SelectionKey.OP_READ : 0;
        if (key.isValid() && key.interestOps() != operations) {
            key.interestOps(operations);
            if (packets) {
                selector.wakeup();
            }
        }
    }

    /** Takes a channel out of the selector. Only the adapter's thread calls it. */
    void forget(SelectionKey key) {
        key.cancel();
        select(_ -> {}, 0);
    }

    @Override
    public void await(int millis) {
        select(key -> ((Runnable) key.attachment()).run(), millis);
    }

    private void select(Consumer<SelectionKey> action, int millis) {
        try {
            var _ = millis == 0 ? selector.selectNow(action) : selector.select(action, millis);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void wakeUp() {
        selector.wakeup();
    }

    @Override
    public void close() {
        Links.close(selector);
    }
}
