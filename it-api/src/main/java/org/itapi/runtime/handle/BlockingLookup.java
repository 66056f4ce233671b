package org.itapi.runtime.handle;

import java.time.Duration;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import org.itapi.ItException;
import org.itapi.Status;

/** A blocking wait for a provider's answer, which closing its parent cancels. */
public final class BlockingLookup extends AbstractHandle {
    private final CompletableFuture<?> answer;

    private BlockingLookup(CompletableFuture<?> answer) {
        super(Kind.LOOKUP);
        this.answer = answer;
    }

    @SuppressWarnings("unchecked") // The future is the one that start made.
    public static <T> T await(
            AbstractHandle parent, String what, Duration timeout, Supplier<CompletableFuture<T>> start) {
        Errors.requirePositive("The timeout in nanoseconds", TimeUnit.NANOSECONDS.convert(timeout));
        try (BlockingLookup inquiry = parent.createChild(() -> new BlockingLookup(start.get()))) {
            return ((CompletableFuture<T>) inquiry.answer)
                    .get(TimeUnit.NANOSECONDS.convert(timeout), TimeUnit.NANOSECONDS);
        } catch (TimeoutException e) {
            throw Errors.of(
                    Status.TIMED_OUT,
                    "The %s got no answer in %s. Check that the other side runs, or wait longer.",
                    what,
                    timeout);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw Errors.of(Status.INTERRUPTED, "The %s was interrupted. Clear the flag and try again.", what);
        } catch (CancellationException e) {
            throw parent.closedError();
        } catch (ExecutionException e) {
            throw e.getCause() instanceof ItException failed
                    ? new ItException(failed.failure())
                    : new ItException(Status.PROVIDER_ERROR, "The " + what + " failed: " + e.getCause(), e);
        }
    }

    @Override
    protected void release() {
        answer.cancel(false);
    }
}
