package org.itapi.tools.perf;

import org.itapi.InterfaceAdapter;

/** The link of {@code --exclusive}. It is a class of its own so that the plain loops have no branch for it. */
final class ExclusiveLink extends Link {
    ExclusiveLink(InterfaceAdapter adapter, Plan plan, boolean server) {
        super(adapter, plan, server);
    }

    @Override
    void run(Runnable loops) {
        completions.setExclusive(true);
        try {
            loops.run();
        } finally {
            completions.setExclusive(false);
        }
    }

    @Override
    void repost() {
        while (unposted > 0) {
            // The stride is 0, because all receives share one sink.
            if (endpoint.tryPostReceives(region, sink, size, 0, unposted, 0)) {
                unposted = 0;
            } else {
                makeRoom();
            }
        }
    }
}
