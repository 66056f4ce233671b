package org.itapi.sockets.core;

import java.util.ArrayDeque;
import java.util.concurrent.locks.Lock;
import org.jspecify.annotations.Nullable;

/**
 * The application's code that is due to run: a readiness listener, and the stages of futures. It runs without the lock that
 * guards this object, and never inside one of the application's own calls. Calls of the listener do not overlap.
 */
final class Notices {
    private final Lock lock;
    private final ArrayDeque<Transfer> finished = new ArrayDeque<>(0);
    private @Nullable Runnable listener;
    private boolean due;
    private boolean calling;

    /** Whether the thread that holds the lock will deliver once it lets go. */
    private boolean promised;

    Notices(Lock lock) {
        this.lock = lock;
    }

    void setListener(@Nullable Runnable next) {
        listener = next;
        dispatch();
    }

    boolean hasListener() {
        return listener != null;
    }

    /** Has the listener called: now, or when there is one. */
    void ready() {
        if (!due) {
            due = true;
            dispatch();
        }
    }

    void finished(Transfer transfer) {
        finished.add(transfer);
        if (!promised) {
            Thread.startVirtualThread(this::deliver);
        }
    }

    /** Does some work under the lock, and then delivers on this thread. */
    void serve(Runnable work) {
        lock.lock();
        promised = true;
        try {
            work.run();
        } finally {
            promised = false;
            lock.unlock();
        }
        deliver();
    }

    private void dispatch() {
        if (due && listener != null && !calling && !promised) {
            Thread.startVirtualThread(this::deliver);
        }
    }

    private void deliver() {
        for (boolean called = false; ; ) {
            Transfer transfer;
            Runnable call = null;
            lock.lock();
            try {
                calling &= !called;
                transfer = finished.poll();
                if (transfer == null && due && !calling && listener != null) {
                    due = false;
                    calling = true;
                    call = listener;
                }
            } finally {
                lock.unlock();
            }
            called = call != null;
            if (transfer != null) {
                transfer.publish();
            } else if (call != null) {
                run(call);
            } else {
                return;
            }
        }
    }

    private static void run(Runnable listener) {
        try {
            listener.run();
        } catch (RuntimeException | Error e) {
            Errors.LOG.log(System.Logger.Level.WARNING, "A channel's readiness callback threw.", e);
        }
    }
}
