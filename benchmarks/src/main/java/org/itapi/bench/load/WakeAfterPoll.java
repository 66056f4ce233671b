package org.itapi.bench.load;

import static org.itapi.tools.support.Connections.PATIENCE;

import java.time.Duration;
import java.util.Map;
import org.itapi.CompletionDispatcher;
import org.itapi.EndpointOptions;
import org.itapi.tools.support.Histogram;

/**
 * The time from a Send to a waiter's wake-up, with and without empty polls by another thread just before. Arguments:
 * {@code ADAPTER SAMPLES take|notify}.
 */
public final class WakeAfterPoll {
    private static final int TRIALS = 15;

    /** A provider may take only a run of polls for a sign that it need not watch. */
    private static final int MANY_POLLS = 1500;

    /** Long enough for the waiter to fall asleep, and for the last trial's poll to be forgotten. */
    private static final Duration SETTLE = Duration.ofMillis(5);

    private final CompletionDispatcher receives;
    private final CompletionDispatcher polled;
    private final Arrivals arrivals;
    private final boolean takes;

    private WakeAfterPoll(Host client, Host server, boolean takes) {
        this.takes = takes;
        receives = server.adapter.createCompletionDispatcher(16);
        arrivals =
                new Arrivals(client.connectTo(server, EndpointOptions.defaults().withReceiveDispatcher(receives)));
        // A poll of the taker's own dispatcher could take its message, so this one polls the endpoint's other.
        polled = takes ? server.completions : receives;
    }

    public static void main(String[] arguments) {
        try (var client = new Host(arguments[0]);
                var server = new Host(arguments[0])) {
            var test = new WakeAfterPoll(client, server, arguments[2].equals("take"));
            if (test.takes) {
                Harness.start(false, () -> test.arrivals.takeAll(test.receives));
            }
            for (int i = 0; i < 2000; i++) {
                test.trial(i % 2, Duration.ZERO);
            }
            Harness.report(arguments, test::sample);
        }
    }

    private Map<String, Double> sample() {
        var none = new Histogram();
        var one = new Histogram();
        var many = new Histogram();
        for (int i = 0; i < TRIALS; i++) {
            none.record(trial(0, SETTLE));
            one.record(trial(1, SETTLE));
            many.record(trial(MANY_POLLS, SETTLE));
        }
        long worse = Math.max(one.percentile(50), many.percentile(50));
        return Map.of("p50_us", worse / 1e3, "control_p50_us", none.percentile(50) / 1e3);
    }

    private long trial(int polls, Duration settle) {
        arrivals.postReceive();
        if (!takes) {
            receives.notifyWhenReady(arrivals::note);
        }
        Harness.pause(settle);
        for (int i = 0; i < polls; i++) {
            polled.poll(_ -> {}, 1);
        }
        long nanos = arrivals.send();
        if (!takes) {
            receives.take(PATIENCE).orThrow();
        }
        return nanos;
    }
}
