package org.itapi.runtime.handle;

import java.util.HashSet;
import java.util.Set;
import org.itapi.Counter;

/** An adapter's counters: its own, those of its open endpoints, and what closed ones left. No total ever falls. */
public final class Totals {
    private final Counters settled = new Counters();
    private final Set<Counters> open = new HashSet<>();

    public synchronized void count(Counter counter) {
        settled.add(counter);
    }

    public synchronized void opened(Counters endpoint) {
        open.add(endpoint);
    }

    public synchronized void closed(Counters endpoint) {
        open.remove(endpoint);
        settled.add(endpoint);
    }

    /** Returns the totals, to which the caller adds the gauges. */
    public synchronized Counters snapshot() {
        var sum = new Counters();
        sum.add(settled);
        open.forEach(sum::add);
        return sum;
    }
}
