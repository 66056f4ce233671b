package org.itapi.util;

import java.time.Duration;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import java.util.function.Supplier;
import org.itapi.Completion;
import org.itapi.CompletionDispatcher;
import org.itapi.CompletionView;
import org.itapi.ItException;
import org.itapi.Status;
import org.jspecify.annotations.Nullable;

/**
 * Gives each operation on a shared dispatcher its own future, or lets each of many threads, virtual ones above all, wait
 * for its own.
 *
 * <p>It keeps negative cookies for itself. Any thread may use it.
 *
 * <p>Manual: {@code it_completion_router(3)}.
 */
public final class CompletionRouter implements AutoCloseable {
    /** Silent operations free room without a completion, so a wait for room also looks this often. */
    private static final long ROOM_NS = 1_000_000;

    private final CompletionDispatcher dispatcher;
    private final boolean hasCallback;
    private final Outstanding outstanding;
    private final Queue<Thread> needRoom = new ConcurrentLinkedQueue<>();
    private final AtomicBoolean closed = new AtomicBoolean();

    private CompletionRouter(CompletionDispatcher dispatcher, boolean hasCallback) {
        this.dispatcher = Objects.requireNonNull(dispatcher);
        this.hasCallback = hasCallback;
        outstanding = new Outstanding(dispatcher);
    }

    /**
     * Starts to route, as the dispatcher's callback. Completions whose cookie is 0 or more go to {@code others}, which
     * must not block.
     */
    public static CompletionRouter attach(CompletionDispatcher dispatcher, Consumer<? super Completion> others) {
        Objects.requireNonNull(others);
        var router = new CompletionRouter(dispatcher, true);
        dispatcher.attachCallback(completion -> {
            if (router.claims(completion.cookie())) {
                router.outstanding.finish(completion);
            } else {
                others.accept(completion);
            }
        });
        return router;
    }

    /** Makes a router with no thread, for a program that polls the dispatcher and calls {@link #route}. */
    public static CompletionRouter polled(CompletionDispatcher dispatcher) {
        return new CompletionRouter(dispatcher, false);
    }

    /**
     * Ends the future of a polled completion, and runs what depends on it. Returns false, and allocates nothing, if the
     * cookie is 0 or more and so the caller's own.
     */
    public boolean route(CompletionView completion) {
        boolean claimed = claims(completion.cookie());
        if (claimed) {
            outstanding.finish(completion.copy());
        }
        return claimed;
    }

    /**
     * Posts one signalled operation, and returns its future. It never blocks. If it throws, nothing was posted.
     *
     * @param post makes the post, with the cookie that it is given, to a queue that completes on this dispatcher
     * @throws ItException what the post throws, such as {@link Status#QUEUE_FULL}, or {@link Status#CLOSED}
     */
    public OperationFuture submit(LongConsumer post) {
        requireOpen();
        OperationFuture future = outstanding.post(post);
        if (closed.get()) {
            future.completeExceptionally(closedError());
        }
        return future;
    }

    /**
     * As {@link #submit(LongConsumer)}, but waits for room, and runs {@code post} again, while the queue is full. The
     * timeout is for that wait alone.
     */
    public OperationFuture submit(Duration timeout, LongConsumer post) {
        return withRoom(new Deadline(timeout, dispatcher), () -> submit(post));
    }

    /**
     * Posts one signalled operation, waiting for room if the queue is full, and then waits for it to succeed. After a
     * timeout or an interrupt the operation may still use its memory: {@link #call(Duration, LongConsumer, Runnable)}
     * tells until when.
     *
     * @param post makes the post, with the cookie that it is given; it runs again while the queue is full
     * @throws ItException the operation's failure, {@link Status#TIMED_OUT}, {@link Status#INTERRUPTED} or {@link
     *     Status#CLOSED}
     */
    public Completion call(Duration timeout, LongConsumer post) {
        return call(timeout, post, () -> {});
    }

    /**
     * As {@link #call(Duration, LongConsumer)}. If the call returns, the memory is the caller's again. If it throws, for
     * whatever reason, {@code releaseOnFailure} runs once, as soon as the memory is free; it must not block.
     */
    public Completion call(Duration timeout, LongConsumer post, Runnable releaseOnFailure) {
        Objects.requireNonNull(releaseOnFailure);
        var deadline = new Deadline(timeout, dispatcher);
        OperationFuture future = null;
        try {
            future = withRoom(deadline, () -> submit(post));
            return future.await(deadline);
        } catch (RuntimeException | Error e) {
            var free = future == null ? CompletableFuture.completedFuture(true) : future.released();
            var _ = free.thenRun(() -> runLogged(releaseOnFailure));
            throw e;
        }
    }

    /** Makes a post, waiting for room if the queue is full, and does not wait for its completion. */
    public void post(Duration timeout, Runnable post) {
        withRoom(new Deadline(timeout, dispatcher), () -> {
            requireOpen();
            post.run();
            return true;
        });
    }

    /**
     * Detaches from the dispatcher, and ends the waits and futures with {@link Status#CLOSED}. Their memory is released
     * when another router sees their completions, or when the dispatcher is closed.
     */
    @Override
    public void close() {
        if (!closed.getAndSet(true)) {
            if (hasCallback) {
                dispatcher.detachCallback();
            }
            outstanding.abandon(closedError());
        }
    }

    private <T> T withRoom(Deadline deadline, Supplier<T> post) {
        return deadline.await("room in a queue", Deadline.CHECK_PEER, nanos -> tryPost(post, nanos));
    }

    private <T> @Nullable T tryPost(Supplier<T> post, long nanos) throws InterruptedException {
        try {
            return post.get();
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
        return null;
    }

    /** Hears of a completion, which has freed room, and tells whether it is a router's. */
    private boolean claims(long cookie) {
        LockSupport.unpark(needRoom.poll());
        return cookie < 0;
    }

    private static void runLogged(Runnable release) {
        try {
            release.run();
        } catch (RuntimeException e) {
            System.getLogger("org.itapi").log(System.Logger.Level.WARNING, "The release of a failed call threw", e);
        }
    }

    private void requireOpen() {
        if (closed.get()) {
            throw closedError();
        }
    }

    private static ItException closedError() {
        return new ItException(Status.CLOSED, "The router is closed. Attach a new one.");
    }
}
