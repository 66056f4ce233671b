package org.itapi.runtime.events;

import java.time.Duration;
import java.util.function.Consumer;
import org.itapi.Event;
import org.itapi.runtime.handle.Log;
import org.itapi.runtime.jvm.Daemons;
import org.jspecify.annotations.Nullable;

/** The thread that hands a dispatcher's events to the application's callback. */
final class Callback<E extends Event> {
    private final Dispatcher<E> dispatcher;
    private final Consumer<? super E> handler;
    private final Thread thread;
    private volatile boolean stopped;

    Callback(Dispatcher<E> dispatcher, Consumer<? super E> handler) {
        this.dispatcher = dispatcher;
        this.handler = handler;
        // It runs the caller's code, so it inherits the caller's class loader.
        thread = Thread.ofPlatform().daemon().name("itapi-callback").unstarted(this::run);
    }

    void start() {
        thread.start();
    }

    boolean isStopped() {
        return stopped;
    }

    void stop() {
        stopped = true;
        dispatcher.waiters.wakeAll();
        Daemons.awaitEnd(thread, Duration.ofSeconds(1));
    }

    private void run() {
        while (!stopped && dispatcher.isOpen()) {
            try {
                // The callback may have set the flag, which would make every wait throw.
                Thread.interrupted();
                E event = next();
                if (event != null) {
                    handler.accept(event);
                }
            } catch (RuntimeException | AssertionError e) {
                if (dispatcher.isOpen()) {
                    Log.LOG.log(System.Logger.Level.WARNING, "A callback threw; its event is consumed", e);
                }
            }
        }
    }

    private @Nullable E next() {
        try {
            dispatcher.progress();
            dispatcher.polled(false);
            boolean ready = dispatcher.isReady() || dispatcher.sleep(Long.MAX_VALUE, true, this);
            return ready && !stopped ? dispatcher.next() : null;
        } finally {
            dispatcher.passSignalOn();
        }
    }
}
