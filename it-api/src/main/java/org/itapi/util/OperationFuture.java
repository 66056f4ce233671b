package org.itapi.util;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.itapi.Completion;
import org.itapi.ItException;
import org.itapi.Status;
import org.jspecify.annotations.Nullable;

/**
 * The result of one posted operation: its successful completion, or an {@link ItException}.
 *
 * <p>A posted operation cannot be taken back. A cancel or a timeout ends only this future: the operation goes on, and
 * uses its memory until {@link #released()}. Dependent actions may run on the thread that routes completions, so they
 * must not block.
 *
 * <p>Manual: {@code it_completion_router(3)}.
 */
public final class OperationFuture extends CompletableFuture<Completion> {
    private final CompletableFuture<@Nullable Void> released = new CompletableFuture<>();

    OperationFuture() {}

    /**
     * Returns a future that completes, and never fails, when the operation no longer uses its memory: at its completion,
     * good or bad, or once its dispatcher is closed. Unless this future was ended early, that is just before its result.
     */
    public CompletableFuture<@Nullable Void> released() {
        return released.copy();
    }

    /**
     * Waits for the operation to succeed. After a timeout or an interrupt it may be called again.
     *
     * @throws ItException the operation's failure, {@link Status#TIMED_OUT}, {@link Status#INTERRUPTED} or {@link
     *     Status#CLOSED}
     * @throws java.util.concurrent.CancellationException if the future was cancelled
     */
    public Completion await(Duration timeout) {
        return await(new Deadline(timeout, null));
    }

    Completion await(Deadline deadline) {
        return deadline.await("an operation to complete", Deadline.CHECK_PEER, this::poll);
    }

    void finish(Completion completion) {
        released.complete(null);
        try {
            complete(completion.orThrow());
        } catch (ItException e) {
            completeExceptionally(e);
        }
    }

    void finishUnseen(ItException cause) {
        released.complete(null);
        completeExceptionally(cause);
    }

    private @Nullable Completion poll(long nanos) throws InterruptedException {
        try {
            return get(nanos, TimeUnit.NANOSECONDS);
        } catch (TimeoutException notYet) {
            return null;
        } catch (ExecutionException e) {
            throw switch (e.getCause()) {
                // A new one, so that the stack trace shows the waiter.
                case ItException failed -> new ItException(failed.failure());
                case TimeoutException late ->
                    new ItException(Status.TIMED_OUT, "The future's own timeout passed. " + Deadline.CHECK_PEER, late);
                case null, default -> new CompletionException(e.getCause());
            };
        }
    }
}
