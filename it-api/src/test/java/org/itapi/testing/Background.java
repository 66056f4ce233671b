package org.itapi.testing;

import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** A call on a thread of its own, for tests that stop one thread at a chosen point while another goes on. */
public final class Background<T> {
    private final FutureTask<T> result;
    private final Thread thread;

    private Background(Thread.Builder builder, Callable<T> call) {
        result = new FutureTask<>(call);
        thread = builder.start(result);
    }

    public static <T> Background<T> call(Callable<T> call) {
        return new Background<>(Thread.ofPlatform().daemon(), call);
    }

    public static <T> Background<T> callVirtual(Callable<T> call) {
        return new Background<>(Thread.ofVirtual(), call);
    }

    public static Background<Void> run(Runnable task) {
        return call(() -> {
            task.run();
            return null;
        });
    }

    /** Waits until the call has ended or is in a timed wait, and tells whether it is the latter. */
    public boolean waits() {
        Deadline.await("a call to wait or end", () -> isDone() || thread.getState() == Thread.State.TIMED_WAITING);
        return !isDone();
    }

    public boolean isDone() {
        return result.isDone();
    }

    public void interrupt() {
        thread.interrupt();
    }

    /** Returns the call's result, or throws what it threw. */
    public T join() {
        try {
            return result.get(Node.WAIT.toNanos(), TimeUnit.NANOSECONDS);
        } catch (ExecutionException e) {
            if (e.getCause() instanceof RuntimeException thrown) {
                throw thrown;
            }
            throw new AssertionError(e);
        } catch (InterruptedException | TimeoutException e) {
            throw new AssertionError("Hang: waited " + Node.WAIT + " for a call to end", e);
        }
    }
}
