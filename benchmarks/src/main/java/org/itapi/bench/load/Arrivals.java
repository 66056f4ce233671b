package org.itapi.bench.load;

import static org.itapi.tools.support.Connections.PATIENCE;

import java.time.Duration;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.itapi.CompletionDispatcher;
import org.itapi.LocalBuffer;
import org.itapi.PostFlags;
import org.itapi.tools.support.CommandFailure;

/** Sends one empty message at a time, and learns when the thread that waits for it woke. */
final class Arrivals {
    private final BlockingQueue<Long> times = new LinkedBlockingQueue<>();
    private final Host.Pair pair;

    Arrivals(Host.Pair pair) {
        this.pair = pair;
    }

    void postReceive() {
        pair.server().postReceive(LocalBuffer.EMPTY, 0);
    }

    /** Takes and notes messages until the dispatcher is closed. */
    void takeAll(CompletionDispatcher completions) {
        while (true) {
            completions.take(Duration.ofDays(1)).orThrow();
            note();
        }
    }

    /** For the thread that woke. */
    void note() {
        times.add(System.nanoTime());
    }

    /** Returns the nanoseconds from the post to the wake-up. */
    long send() {
        long start = System.nanoTime();
        pair.client().postSend(LocalBuffer.EMPTY, 0, PostFlags.UNSIGNALLED);
        try {
            Long woke = times.poll(PATIENCE.toSeconds(), TimeUnit.SECONDS);
            if (woke == null) {
                throw new CommandFailure("A message woke nobody.");
            }
            return woke - start;
        } catch (InterruptedException e) {
            throw new CommandFailure("The workload was interrupted.", e);
        }
    }
}
