package org.itapi.bench.load;

import java.time.Duration;
import java.util.Map;
import java.util.function.Supplier;
import org.itapi.tools.support.CommandFailure;
import org.itapi.tools.support.Json;

/** What the workloads' programs share. Their arguments start with {@code TRANSPORT SAMPLES}. */
final class Harness {
    private static volatile boolean finished;

    private Harness() {}

    /** Prints a line of figures for each sample. From then on, threads fail because their handles are closed. */
    static void report(String[] arguments, Supplier<Map<String, Double>> sample) {
        for (int i = Integer.parseInt(arguments[1]); i > 0; i--) {
            System.out.println(Json.of(sample.get()));
        }
        finish();
    }

    static void finish() {
        finished = true;
    }

    /** Starts a daemon thread whose failure ends the program, so that no figure comes from a part of the load. */
    static Thread start(boolean virtual, Runnable task) {
        Thread.Builder builder =
                virtual ? Thread.ofVirtual() : Thread.ofPlatform().daemon();
        return builder.uncaughtExceptionHandler((_, failure) -> {
                    if (!finished) {
                        System.err.println(failure);
                        System.exit(1);
                    }
                })
                .start(task);
    }

    static void pause(Duration time) {
        try {
            Thread.sleep(time);
        } catch (InterruptedException e) {
            throw new CommandFailure("The workload was interrupted.", e);
        }
    }
}
