package org.itapi.util;

import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import org.itapi.Completion;
import org.itapi.CompletionDispatcher;
import org.itapi.ItException;
import org.itapi.Status;
import org.jspecify.annotations.Nullable;

/**
 * Lets each of many threads, virtual ones above all, wait for its own operation on a shared dispatcher.
 *
 * <p>It takes the dispatcher's callback, and keeps negative cookies for itself. Any thread may use it.
 *
 * <p>Manual: {@code it_completion_router(3)}.
 */
public final class CompletionRouter implements AutoCloseable {
    /** Silent operations free room without a completion, so a wait for room also looks this often. */
    private static final long ROOM_NS = 1_000_000;

    private final CompletionDispatcher dispatcher;
    private final Consumer<? super Completion> others;
    private final Map<Long, CompletableFuture<Completion>> waiting = new ConcurrentHashMap<>();
    private final AtomicLong cookies = new AtomicLong();
    private final Queue<Thread> needRoom = new ConcurrentLinkedQueue<>();
    private volatile boolean closed;

    private CompletionRouter(CompletionDispatcher dispatcher, Consumer<? super Completion> others) {
        this.dispatcher = dispatcher;
        this.others = Objects.requireNonNull(others);
    }

    /** Starts to route. Completions whose cookie is 0 or more go to {@code others}, which must not block. */
    public static CompletionRouter attach(CompletionDispatcher dispatcher, Consumer<? super Completion> others) {
        var router = new CompletionRouter(dispatcher, others);
        dispatcher.attachCallback(router::route);
        return router;
    }

    /**
     * Posts one signalled operation, waiting for room if the queue is full, and then waits for it to succeed. After a
     * timeout or an interrupt the operation may still use its memory: close the endpoint before reusing that.
     *
     * @param post makes the post, with the cookie that it is given; it runs again while the queue is full
     * @throws ItException the operation's failure, {@link Status#TIMED_OUT}, {@link Status#INTERRUPTED} or {@link
     *     Status#CLOSED}
     */
    public Completion call(Duration timeout, LongConsumer post) {
        var deadline = new Deadline(timeout, dispatcher);
        long cookie = cookies.decrementAndGet();
        var result = new CompletableFuture<Completion>();
        waiting.put(cookie, result);
        try {
            post(deadline, () -> post.accept(cookie));
            return deadline.await("an operation to complete", nanos -> poll(result, nanos))
                    .orThrow();
        } finally {
            waiting.remove(cookie);
        }
    }

    /** Makes a post, waiting for room if the queue is full, and does not wait for its completion. */
    public void post(Duration timeout, Runnable post) {
        post(new Deadline(timeout, dispatcher), post);
    }

    /** Detaches from the dispatcher, and ends the waits with {@link Status#CLOSED}. */
    @Override
    public void close() {
        if (!closed) {
            closed = true;
            dispatcher.detachCallback();
        }
    }

    private void post(Deadline deadline, Runnable post) {
        deadline.await("room in a queue", nanos -> tryPost(post, nanos) ? Boolean.TRUE : null);
    }

    private boolean tryPost(Runnable post, long nanos) throws InterruptedException {
        requireOpen();
        try {
            post.run();
            return true;
        } catch (ItException e) {
            if (e.status() != Status.QUEUE_FULL) {
                throw e;
            }
        }
        needRoom.add(Thread.currentThread());
        LockSupport.parkNanos(Math.min(nanos, ROOM_NS));
        needRoom.remove(Thread.currentThread());
        if (Thread.interrupted()) {
            throw new InterruptedException();
        }
        return false;
    }

    private @Nullable Completion poll(Future<Completion> result, long nanos) throws InterruptedException {
        try {
            return result.get(nanos, TimeUnit.NANOSECONDS);
        } catch (TimeoutException | ExecutionException notYet) {
            requireOpen();
            return null;
        }
    }

    private void route(Completion completion) {
        LockSupport.unpark(needRoom.poll());
        if (completion.cookie() >= 0) {
            others.accept(completion);
            return;
        }
        CompletableFuture<Completion> result = waiting.get(completion.cookie());
        if (result != null) {
            result.complete(completion);
        }
    }

    private void requireOpen() {
        if (closed) {
            throw new ItException(Status.CLOSED, "The router is closed. Attach a new one.");
        }
    }
}
