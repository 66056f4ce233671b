package org.itapi.sockets;

import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;

/** A call that may throw a checked exception, on a thread of either kind. */
record Task<T>(Thread thread, FutureTask<T> result) {
    interface Action {
        void run() throws Exception;
    }

    static <T> Task<T> call(boolean virtual, Callable<T> call) {
        var result = new FutureTask<>(call);
        return new Task<>((virtual ? Thread.ofVirtual() : Thread.ofPlatform().daemon()).start(result), result);
    }

    static Task<Object> run(boolean virtual, Action action) {
        return call(virtual, () -> {
            action.run();
            return null;
        });
    }

    static Task<Object> run(Action action) {
        return run(false, action);
    }

    /** Waits for a condition, until the test's own timeout. */
    static void until(BooleanSupplier condition) throws InterruptedException {
        while (!condition.getAsBoolean()) {
            Thread.sleep(2);
        }
    }

    T join() throws Exception {
        return result.get(50, TimeUnit.SECONDS);
    }

    /** Gives the call time to block, and checks that it has not returned. */
    Task<T> blocked() throws InterruptedException {
        Thread.sleep(40);
        assertFalse(result.isDone(), "the call did not block");
        return this;
    }

    <E extends Throwable> E failsWith(Class<E> type) {
        return assertInstanceOf(
                type, assertThrows(ExecutionException.class, this::join).getCause());
    }
}
