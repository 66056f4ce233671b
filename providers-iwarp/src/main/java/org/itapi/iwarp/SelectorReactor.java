package org.itapi.iwarp;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.SelectableChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import org.itapi.ItException;
import org.itapi.kit.Reactor;

/** The progress thread's selector. Each key's attachment is the {@link Runnable} that serves it. */
final class SelectorReactor implements Reactor {
    private final Selector selector;

    SelectorReactor() {
        try {
            selector = Selector.open();
        } catch (IOException e) {
            throw new ItException(Sockets.failure("open a selector", e));
        }
    }

    /** Registers a channel with no interest yet. */
    SelectionKey register(SelectableChannel channel, Runnable handler) throws ClosedChannelException {
        return channel.register(selector, 0, handler);
    }

    @Override
    public void await(int millis) {
        try {
            if (millis == 0) {
                selector.selectNow(SelectorReactor::serve);
            } else {
                selector.select(SelectorReactor::serve, millis);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static void serve(SelectionKey key) {
        ((Runnable) key.attachment()).run();
    }

    @Override
    public void wakeUp() {
        selector.wakeup();
    }

    @Override
    public void close() {
        Sockets.close(selector);
    }
}
