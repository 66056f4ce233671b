package org.itapi.runtime;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import org.itapi.AsyncEvent;
import org.itapi.Capability;
import org.itapi.Limit;
import org.itapi.LocalBuffer;
import org.itapi.LocalMemoryRegion;
import org.itapi.Operation;
import org.itapi.PostFlags;
import org.itapi.ProtectionZone;
import org.itapi.SharedReceiveQueue;
import org.itapi.Status;
import org.itapi.spi.EndpointLock;
import org.itapi.spi.SharedQueue;
import org.jspecify.annotations.Nullable;

/** A shared receive queue, with its own ledger: receives complete in any order, through the endpoints that took them. */
final class Srq extends AbstractHandle implements SharedReceiveQueue {
    /** An ID is a count of posts above the index of its entry, so that a stale report matches nothing. */
    private static final int INDEX_BITS = 24;

    final Pz zone;
    final SharedQueue provider;
    private final int gather;
    private final EndpointLock lock = new EndpointLock();
    private final List<Request> entries = new ArrayList<>();
    private final ArrayDeque<Request> free = new ArrayDeque<>();
    private final Set<Completions> dispatchers = new HashSet<>();
    private final AtomicInteger unconsumed = new AtomicInteger();
    private long posts;
    private volatile int depth;

    Srq(Pz zone, int depth, int gather) {
        super(Kind.SHARED_QUEUE);
        this.zone = zone;
        this.gather = gather;
        this.depth = checkDepth(zone, depth);
        Errors.requirePositive("The gather limit", gather);
        zone.features.within(Limit.GATHER, "The gather limit", gather);
        provider = zone.provider.createSharedQueue(
                depth, gather, () -> zone.adapter.raise(AsyncEvent.Kind.LOW_WATERMARK, this, null));
    }

    private static int checkDepth(Pz zone, int depth) {
        Errors.requirePositive("The queue's depth", depth);
        zone.features.within(Limit.SHARED_QUEUE_DEPTH, "The queue's depth", depth);
        return depth;
    }

    @Override
    public ProtectionZone zone() {
        return zone;
    }

    @Override
    public int depth() {
        return depth;
    }

    @Override
    public int available() {
        lock.lock();
        try {
            return entries.size() - free.size();
        } finally {
            lock.unlock();
        }
    }

    @Override
    public void resize(int newDepth) {
        zone.features.require(Capability.SHARED_QUEUE_RESIZE);
        checkDepth(zone, newDepth);
        lockOpen();
        var grown = new ArrayList<Completions>();
        int change = newDepth - depth;
        try {
            if (newDepth < unconsumed.get()) {
                throw Errors.of(
                        Status.INVALID_STATE,
                        "The queue holds %d receives, more than the new depth of %d. Consume some first.",
                        unconsumed.get(),
                        newDepth);
            }
            dispatchers.removeIf(dispatcher -> !dispatcher.isOpen());
            if (change > 0) {
                for (Completions dispatcher : dispatchers) {
                    reserve(dispatcher, change);
                    grown.add(dispatcher);
                }
            }
            provider.resize(newDepth);
            grown.clear();
            depth = newDepth;
            if (change < 0) {
                dispatchers.forEach(dispatcher -> dispatcher.unreserve(-change));
            }
        } finally {
            grown.forEach(dispatcher -> dispatcher.unreserve(change));
            lock.unlock();
        }
    }

    @Override
    public void setLowWatermark(int receives) {
        lockOpen();
        try {
            if (receives < 0 || receives > depth) {
                throw Errors.of(
                        Status.INVALID_ARGUMENT,
                        "The low watermark is %d. Give a value from 0 to the queue's depth, %d.",
                        receives,
                        depth);
            }
            provider.armLimit(receives);
        } finally {
            lock.unlock();
        }
    }

    @Override
    public void postReceive(LocalBuffer sink, long cookie) {
        zone.check(sink, gather, true);
        lockOpen();
        try {
            Request request = claim(cookie);
            if (request == null) {
                throw Errors.of(
                        Status.QUEUE_FULL,
                        "The shared queue holds its %d receives. Consume a completion first, or resize it.",
                        depth);
            }
            request.add(sink);
            submit(request);
        } finally {
            lock.unlock();
        }
    }

    @Override
    public boolean tryPostReceive(LocalMemoryRegion region, long offset, long length, long cookie) {
        Lmr memory = zone.check(region, offset, length, true);
        lockOpen();
        try {
            Request request = claim(cookie);
            if (request != null) {
                request.add(memory, offset, length);
                submit(request);
            }
            return request != null;
        } finally {
            lock.unlock();
        }
    }

    /** Reserves this queue's depth on a dispatcher, once, until the queue closes. */
    void join(Completions dispatcher) {
        lockOpen();
        try {
            dispatchers.removeIf(each -> !each.isOpen());
            if (!dispatchers.contains(dispatcher)) {
                reserve(dispatcher, depth);
                dispatchers.add(dispatcher);
            }
        } finally {
            lock.unlock();
        }
    }

    /** Returns the receive that a provider reports, unless it has been reported before. */
    @Nullable
    Request take(long id) {
        lock.lock();
        try {
            int index = index(id);
            Request request = index < entries.size() ? entries.get(index) : null;
            if (request == null || request.id != id || request.has(Request.DONE)) {
                return null;
            }
            request.marks |= Request.DONE;
            return request;
        } finally {
            lock.unlock();
        }
    }

    /** Queues the completion of a receive from {@link #take}. */
    void complete(RcEndpoint endpoint, Request request) {
        endpoint.account(request);
        Completions dispatcher = endpoint.receives.dispatcher;
        // Under the lock, so that the consumer's next post finds this entry free.
        lock.lock();
        try {
            dispatcher.add(endpoint, request);
            free.push(request);
        } finally {
            lock.unlock();
        }
        dispatcher.published();
    }

    void consumed() {
        unconsumed.decrementAndGet();
    }

    @Override
    void release() {
        lock.lock();
        dispatchers.forEach(dispatcher -> dispatcher.unreserveLater(depth));
        lock.unlock();
        provider.close();
    }

    private @Nullable Request claim(long cookie) {
        if (unconsumed.get() >= depth) {
            return null;
        }
        if (free.isEmpty()) {
            var fresh = new Request();
            fresh.id = entries.size();
            entries.add(fresh);
            free.push(fresh);
        }
        Request request = free.getFirst();
        request.start(
                (++posts & 0xffffffffL) << INDEX_BITS | index(request.id), Operation.RECEIVE, cookie, PostFlags.NONE);
        request.marks |= Request.SHARED;
        return request;
    }

    private void submit(Request request) {
        provider.postReceive(request);
        free.removeFirst();
        unconsumed.incrementAndGet();
    }

    private void lockOpen() {
        lock.lock();
        if (!isOpen()) {
            lock.unlock();
            throw closedError();
        }
    }

    private static int index(long id) {
        return (int) id & ((1 << INDEX_BITS) - 1);
    }

    private static void reserve(Completions dispatcher, int room) {
        if (!dispatcher.reserve(room)) {
            throw Errors.of(
                    Status.QUEUE_FULL,
                    "The shared queue needs %d places on the dispatcher, which has %d of %d free. Make a larger dispatcher.",
                    room,
                    dispatcher.size - dispatcher.roomInUse(),
                    dispatcher.size);
        }
    }
}
