package org.itapi.runtime;

import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.itapi.Event;

/** The thread that hands a dispatcher's events to the application's callback. */
final class Callback<E extends Event> {
    private final Dispatcher<E> dispatcher;
    private final Consumer<? super E> handler;
    private final Thread thread;
    private volatile boolean stopped;

    Callback(Dispatcher<E> dispatcher, Consumer<? super E> handler) {
        this.dispatcher = dispatcher;
        this.handler = handler;
        thread = Thread.ofPlatform().daemon().name("itapi-callback").unstarted(this::run);
        thread.start();
    }

    boolean isStopped() {
        return stopped;
    }

    void stop() {
        stopped = true;
        LockSupport.unpark(thread);
        try {
            if (!thread.equals(Thread.currentThread())) {
                thread.join(1000);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private void run() {
        while (!stopped && dispatcher.isOpen()) {
            try {
                // The callback may have set the flag, which would make every wait throw.
                Thread.interrupted();
                dispatcher.progress();
                E event = (dispatcher.isReady() || dispatcher.sleep(Long.MAX_VALUE, this)) && !stopped
                        ? dispatcher.next()
                        : null;
                if (event != null) {
                    handler.accept(event);
                }
            } catch (RuntimeException | AssertionError e) {
                if (dispatcher.isOpen()) {
                    Providers.LOG.log(System.Logger.Level.WARNING, "A callback threw; its event is consumed", e);
                }
            }
        }
    }
}
