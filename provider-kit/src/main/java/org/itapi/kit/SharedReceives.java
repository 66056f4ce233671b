package org.itapi.kit;

import java.util.ArrayDeque;
import java.util.LinkedHashSet;
import org.itapi.runtime.ring.LockSharer;
import org.itapi.spi.EndpointLock;
import org.itapi.spi.SharedQueue;
import org.itapi.spi.WorkRequest;
import org.jspecify.annotations.Nullable;

/** The order of a software shared queue's receives, and the pairs that wait for one. The runtime shares its lock. */
final class SharedReceives implements SharedQueue, LockSharer {
    private final EndpointLock lock = new EndpointLock();
    private final ArrayDeque<WorkRequest> posted;
    private final LinkedHashSet<SoftQueuePair> waiters = new LinkedHashSet<>();
    private final Runnable lowWatermark;
    private int limit;

    SharedReceives(int depth, Runnable lowWatermark) {
        this.posted = new ArrayDeque<>(depth);
        this.lowWatermark = lowWatermark;
    }

    @Override
    public EndpointLock lock() {
        return lock;
    }

    @Override
    public void postReceive(WorkRequest request) {
        change(request, null);
    }

    /** Stops a pair's wait. It may have been woken for a receive that it will not take, so another is. */
    void leave(SoftQueuePair pair) {
        change(null, pair);
    }

    /** Takes the oldest receive, or has the pair woken when there is one. */
    @Nullable
    WorkRequest take(SoftQueuePair pair, boolean wasWaiting) {
        WorkRequest request;
        boolean low = false;
        lock.lock();
        try {
            request = posted.poll();
            if (request == null) {
                waiters.add(pair);
            } else {
                if (wasWaiting) {
                    waiters.remove(pair);
                }
                low = posted.size() < limit;
                limit = low ? 0 : limit;
            }
        } finally {
            lock.unlock();
        }
        if (low) {
            lowWatermark.run();
        }
        return request;
    }

    int available() {
        lock.lock();
        try {
            return posted.size();
        } finally {
            lock.unlock();
        }
    }

    @Override
    public void armLimit(int receives) {
        lock.lock();
        limit = receives;
        lock.unlock();
    }

    @Override
    public void resize(int depth) {
        // The deque grows as needed, and the runtime enforces the depth.
    }

    @Override
    public void close() {
        // Holds nothing but heap.
    }

    private void change(@Nullable WorkRequest added, @Nullable SoftQueuePair left) {
        SoftQueuePair woken;
        lock.lock();
        try {
            if (added != null) {
                posted.add(added);
            }
            if (left != null) {
                waiters.remove(left);
            }
            woken = waiters.isEmpty() || posted.isEmpty() ? null : waiters.removeFirst();
        } finally {
            lock.unlock();
        }
        if (woken != null) {
            woken.driveSoon();
        }
    }
}
