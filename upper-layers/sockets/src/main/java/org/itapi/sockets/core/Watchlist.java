package org.itapi.sockets.core;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/** Calls its members at intervals for as long as they ask. With none it costs nothing. Any thread may add one. */
final class Watchlist {
    interface Member {
        /** Returns whether to be called again. */
        boolean tick();
    }

    private final ScheduledExecutorService timer;
    private final Duration interval;
    private final List<Member> added = new ArrayList<>();
    private final List<Member> members = new ArrayList<>();
    private boolean scheduled;

    Watchlist(ScheduledExecutorService timer, Duration interval) {
        this.timer = timer;
        this.interval = interval;
    }

    synchronized void add(Member member) {
        added.add(member);
        if (!scheduled) {
            schedule();
        }
    }

    private void tick() {
        synchronized (this) {
            members.addAll(added);
            added.clear();
        }
        try {
            members.removeIf(member -> !member.tick());
        } finally {
            synchronized (this) {
                scheduled = false;
                if (!members.isEmpty() || !added.isEmpty()) {
                    schedule();
                }
            }
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    private void schedule() {
        scheduled = true;
        timer.schedule(this::tick, interval.toNanos(), TimeUnit.NANOSECONDS);
    }
}
