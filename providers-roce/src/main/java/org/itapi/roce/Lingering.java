package org.itapi.roce;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;

/** An adapter's connections that have ended, and whose peers have yet to say that they know. Any thread may call it. */
final class Lingering {
    /** Time for a few repeats. A peer that hears none of them finds the port closed. */
    private static final long CLOSE_NS = 400_000_000;

    private final Set<RoceQueuePair> pairs = ConcurrentHashMap.newKeySet();

    void add(RoceQueuePair pair) {
        pairs.add(pair);
    }

    void remove(RoceQueuePair pair) {
        pairs.remove(pair);
    }

    /** Gives them a moment, and then gives them up. */
    void finish() {
        boolean interrupted = Thread.interrupted();
        for (long start = System.nanoTime(); !pairs.isEmpty() && System.nanoTime() - start < CLOSE_NS; ) {
            LockSupport.parkNanos(200_000);
        }
        pairs.forEach(RoceQueuePair::stopLingering);
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }
}
