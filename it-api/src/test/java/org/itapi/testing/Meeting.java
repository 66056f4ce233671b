package org.itapi.testing;

import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;

/** Lines up the two actors of one trial. Left to themselves they drift apart, and miss a window of nanoseconds. */
public final class Meeting {
    private final AtomicInteger arrived = new AtomicInteger();

    /** Waits a bounded time for the other actor, and then a random moment, so that the trials sweep the window. */
    public void attend() {
        int delay = ThreadLocalRandom.current().nextInt(256);
        arrived.incrementAndGet();
        for (int looks = 0; looks < 20_000 && arrived.get() < 2; looks++) {}
        for (int looks = 0; looks < delay && arrived.get() > 0; looks++) {}
    }
}
