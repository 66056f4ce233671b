package org.itapi.conformance.harness;

import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.opentest4j.AssertionFailedError;

/** Runs a case, and the closing of its fixture, on a thread that is given up if it hangs. */
final class Watchdog {
    private Watchdog() {}

    static void run(Run run, String name, RuleSet.Case body) throws Throwable {
        var fixture = new Fixture(run);
        var task = new FutureTask<Optional<Throwable>>(() -> {
            try (fixture) {
                body.run(fixture);
                return Optional.empty();
            } catch (Throwable thrown) {
                return Optional.of(thrown);
            }
        });
        Thread thread = Thread.ofPlatform().daemon().name("rule " + name).unstarted(task);
        thread.setContextClassLoader(run.loader);
        thread.start();
        Duration limit = fixture.scaled(run.target.ruleTimeout());
        try {
            Optional<Throwable> thrown = task.get(limit.toNanos(), TimeUnit.NANOSECONDS);
            if (thrown.isPresent()) {
                throw thrown.get();
            }
        } catch (TimeoutException e) {
            var hung = new AssertionFailedError("The case still ran after %d ms.".formatted(limit.toMillis()));
            hung.setStackTrace(thread.getStackTrace());
            thread.interrupt();
            // Closing may free the case, or may hang too.
            Thread.ofPlatform().daemon().name("closing " + name).start(fixture::close);
            throw hung;
        }
    }
}
