package org.itapi.verbs;

import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.itapi.Failure;
import org.itapi.Status;
import org.itapi.runtime.jvm.RunClock;

/**
 * Keeps a peer timeout that the device cannot: it ends a connection whose sends complete nothing for that long. The
 * endpoint's lock guards it.
 */
final class StallWatch {
    private static final int LOOKS = 8;
    /** A long operation shows no progress until its end, so it gets more time: this much, which is 1 MB/s. */
    private static final long NANOS_FOR_A_BYTE = 1000;

    private final Queues pair;
    private final Duration timeout;
    private final long periodMillis;
    private int awaited;
    private long longest;
    private boolean progressed = true;
    private long sinceNs;

    StallWatch(Queues pair, Duration timeout) {
        this.pair = pair;
        this.timeout = timeout;
        periodMillis = Math.clamp(TimeUnit.MILLISECONDS.convert(timeout) / LOOKS, 1, 60_000);
    }

    void start() {
        pair.device.schedule(this::look, periodMillis);
    }

    void appended(long length) {
        longest = Math.max(longest, length);
    }

    void posted(int signalled) {
        awaited += signalled;
    }

    void completed() {
        progressed = true;
        if (--awaited <= 0 && pair.chain.isEmpty()) {
            longest = 0;
        }
    }

    private void look() {
        pair.drain();
        pair.locked(() -> {
            long stalledNs = RunClock.since(sinceNs) - longest * NANOS_FOR_A_BYTE;
            if (progressed || awaited <= 0) {
                progressed = false;
                sinceNs = RunClock.nanos();
            } else if (stalledNs + 2 * periodMillis * 1_000_000 >= TimeUnit.NANOSECONDS.convert(timeout)) {
                pair.end(Failure.of(
                        Status.PEER_LOST,
                        "No operation completed on %s within the peer timeout of %s. %s"
                                .formatted(pair.device.card.name, timeout, WorkId.remedy(Status.PEER_LOST))));
            }
            if (!pair.isEnding()) {
                start();
            }
        });
    }
}
