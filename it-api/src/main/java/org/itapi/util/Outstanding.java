package org.itapi.util;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongConsumer;
import org.itapi.Completion;
import org.itapi.CompletionDispatcher;
import org.itapi.ItException;
import org.itapi.Status;

/** One router's operations that still hold their memory, whether or not anybody waits for them. Thread-safe. */
final class Outstanding {
    /** A dispatcher does not tell of its close, which discards completions. */
    private static final Duration WATCH = Duration.ofMillis(100);

    /** Shared by all routers, so that a late completion is never taken for a call of the dispatcher's next router. */
    private static final AtomicLong COOKIES = new AtomicLong();

    /** Those that have operations. It lets a dispatcher's next router release what the last one left. */
    private static final Set<Outstanding> WATCHED = ConcurrentHashMap.newKeySet();

    private final CompletionDispatcher dispatcher;
    private final Map<Long, OperationFuture> operations = new ConcurrentHashMap<>();
    private volatile boolean watched;

    Outstanding(CompletionDispatcher dispatcher) {
        this.dispatcher = dispatcher;
    }

    /** Makes a post. If that throws, nothing is kept. */
    OperationFuture post(LongConsumer post) {
        long cookie = COOKIES.decrementAndGet();
        var future = new OperationFuture();
        operations.put(cookie, future);
        try {
            if (!watched) {
                watch();
            }
            post.accept(cookie);
            return future;
        } catch (RuntimeException | Error e) {
            operations.remove(cookie);
            throw e;
        }
    }

    void finish(Completion completion) {
        if (!finishOwn(completion)) {
            for (Outstanding other : WATCHED) {
                if (other.dispatcher.equals(dispatcher) && other.finishOwn(completion)) {
                    return;
                }
            }
        }
    }

    /** Fails the futures, and goes on watching for their memory. */
    void abandon(ItException cause) {
        operations.values().forEach(future -> future.completeExceptionally(cause));
    }

    private boolean finishOwn(Completion completion) {
        OperationFuture future = operations.remove(completion.cookie());
        if (future != null) {
            future.finish(completion);
        }
        return future != null;
    }

    private synchronized void watch() {
        if (!watched) {
            Periodic.start("itapi-router", WATCH, this::look);
            WATCHED.add(this);
            watched = true;
        }
    }

    private boolean look() {
        if (!dispatcher.isOpen()) {
            // This waits for the first caller, and so until the dispatcher's endpoints have let go of all memory.
            dispatcher.close();
            var cause = new ItException(
                    Status.CLOSED, "The dispatcher was closed before the operation's completion was taken from it.");
            for (Long cookie : List.copyOf(operations.keySet())) {
                OperationFuture future = operations.remove(cookie);
                if (future != null) {
                    future.finishUnseen(cause);
                }
            }
        }
        return keepWatching();
    }

    private synchronized boolean keepWatching() {
        // Cleared first: a post either sees that, or has its operation seen here.
        watched = false;
        if (operations.isEmpty()) {
            WATCHED.remove(this);
            return false;
        }
        watched = true;
        return true;
    }
}
