package org.itapi.runtime;

import java.util.HashSet;
import java.util.Set;
import org.itapi.Counter;
import org.itapi.Statistics;

/** An adapter's counters: its own, those of its open endpoints, and what closed ones left. No total ever falls. */
final class Totals {
    private final Counters settled = new Counters();
    private final Set<AbstractEndpoint> open = new HashSet<>();

    synchronized void count(Counter counter) {
        settled.add(counter);
    }

    synchronized void opened(AbstractEndpoint endpoint) {
        open.add(endpoint);
    }

    synchronized void closed(AbstractEndpoint endpoint) {
        open.remove(endpoint);
        settled.add(endpoint.counters);
    }

    Statistics snapshot(Set<AbstractHandle> handles) {
        var sum = new Counters();
        synchronized (this) {
            sum.add(settled);
            open.forEach(endpoint -> endpoint.addTo(sum));
        }
        for (AbstractHandle handle : handles) {
            switch (handle) {
                case Lmr region -> sum.registered += region.length();
                case Srq queue -> sum.receives += queue.available();
                case Aggregate _ -> {}
                case Dispatcher<?> dispatcher -> sum.events += dispatcher.pending();
                default -> {}
            }
        }
        return sum;
    }
}
