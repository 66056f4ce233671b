package org.itapi.sockets.core;

import java.lang.foreign.MemorySegment;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.itapi.Operation;
import org.itapi.RemoteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * A one-sided operation and its future. Its fields are guarded by the connection's lock.
 *
 * <p>The caller's memory is touched only under that lock, and never once the future is done in any way. A thread that waits
 * for the future does the connection's work meanwhile.
 */
public final class Transfer extends CompletableFuture<Long> {
    final Operation operation;
    final RemoteBuffer remote;

    /** The caller's memory; empty for an atomic operation. */
    final MemorySegment local;

    final long operand;
    final long expected;
    private final Connection connection;

    /** How many bytes have been posted. */
    long posted;

    /** How many threads will publish the outcome themselves, once there is one. */
    int waiters;

    private boolean over;
    private boolean hasOutcome;
    private long value;
    private @Nullable Throwable failure;

    Transfer(
            Connection connection,
            Operation operation,
            RemoteBuffer remote,
            MemorySegment local,
            long operand,
            long expected) {
        this.connection = connection;
        this.operation = operation;
        this.remote = remote;
        this.local = local;
        this.operand = operand;
        this.expected = expected;
    }

    boolean isAtomic() {
        return operation == Operation.FETCH_ADD || operation == Operation.COMPARE_SWAP;
    }

    long length() {
        return isAtomic() ? Long.BYTES : local.byteSize();
    }

    /** Tells whether it has an outcome, or the caller has given up. */
    boolean isOver() {
        return over;
    }

    void abandon() {
        over = true;
    }

    /** Records the outcome unless it is over, and tells whether somebody has yet to be found to publish it. */
    boolean finish(long result, @Nullable Throwable cause) {
        if (over) {
            return false;
        }
        over = true;
        hasOutcome = true;
        value = result;
        failure = cause;
        return waiters == 0;
    }

    boolean hasOutcome() {
        return hasOutcome;
    }

    /** Completes the future, which runs the application's stages. So the lock must not be held. */
    void publish() {
        if (failure == null) {
            super.complete(value);
        } else {
            super.completeExceptionally(failure);
        }
    }

    @Override
    public boolean cancel(boolean mayInterruptIfRunning) {
        connection.abandon(this);
        return super.cancel(mayInterruptIfRunning);
    }

    @Override
    public boolean complete(Long result) {
        connection.abandon(this);
        return super.complete(result);
    }

    @Override
    public boolean completeExceptionally(Throwable cause) {
        connection.abandon(this);
        return super.completeExceptionally(cause);
    }

    @Override
    public Long join() {
        help(Long.MAX_VALUE);
        return super.join();
    }

    @Override
    public Long get() throws InterruptedException, ExecutionException {
        help(Long.MAX_VALUE);
        return super.get();
    }

    @Override
    public Long get(long timeout, TimeUnit unit) throws InterruptedException, ExecutionException, TimeoutException {
        long start = System.nanoTime();
        long nanos = Math.max(0, unit.toNanos(timeout));
        help(nanos);
        return super.get(nanos - (System.nanoTime() - start), TimeUnit.NANOSECONDS);
    }

    private void help(long nanos) {
        if (!isDone()) {
            connection.help(this, nanos);
        }
    }
}
