package org.itapi.runtime.work;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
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
import org.itapi.runtime.events.Broadcasts;
import org.itapi.runtime.events.WorkDispatcher;
import org.itapi.runtime.handle.AbstractHandle;
import org.itapi.runtime.handle.Errors;
import org.itapi.runtime.memory.ZoneMemory;
import org.itapi.runtime.ring.LockSharer;
import org.itapi.runtime.ring.MemoryView;
import org.itapi.runtime.ring.WorkRecord;
import org.itapi.spi.EndpointLock;
import org.itapi.spi.SharedQueue;

/** A shared receive queue, whose records are a pool: receives finish in any order, and each then moves to the ring of the endpoint that took it. */
public final class SharedReceivePool extends AbstractHandle implements SharedReceiveQueue {
    /** An ID is a count of posts above the index of its entry, so that a stale report matches nothing. */
    private static final int INDEX_BITS = 24;

    public final ZoneMemory memory;
    public final SharedQueue provider;
    private final int gather;
    private final EndpointLock lock;
    private final List<WorkRecord> entries = new ArrayList<>();
    private final ArrayDeque<WorkRecord> free = new ArrayDeque<>();
    private final Set<WorkDispatcher> dispatchers = new HashSet<>();
    private final AtomicLong consumed = new AtomicLong();
    private long posts;
    private volatile int depth;

    public SharedReceivePool(ZoneMemory memory, Broadcasts broadcasts, int depth, int gather) {
        super(Kind.SHARED_QUEUE);
        this.memory = memory;
        this.gather = gather;
        this.depth = checkDepth(memory, depth);
        Errors.requirePositive("The gather limit", gather);
        memory.features.within(Limit.GATHER, "The gather limit", gather);
        provider = memory.provider.createSharedQueue(
                depth, gather, () -> broadcasts.raise(AsyncEvent.Kind.LOW_WATERMARK, this, null));
        lock = provider instanceof LockSharer software ? software.lock() : new EndpointLock();
    }

    private static int checkDepth(ZoneMemory memory, int depth) {
        Errors.requirePositive("The queue's depth", depth);
        memory.features.within(Limit.SHARED_QUEUE_DEPTH, "The queue's depth", depth);
        return depth;
    }

    @Override
    public ProtectionZone zone() {
        return memory.zone;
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
        memory.features.require(Capability.SHARED_QUEUE_RESIZE);
        checkDepth(memory, newDepth);
        lockOpen();
        var grown = new ArrayList<WorkDispatcher>();
        int change = newDepth - depth;
        try {
            if (newDepth < unconsumed()) {
                throw Errors.of(
                        Status.INVALID_STATE,
                        "The queue holds %d receives, more than the new depth of %d. Consume some first.",
                        unconsumed(),
                        newDepth);
            }
            dispatchers.removeIf(dispatcher -> !dispatcher.isOpen());
            if (change > 0) {
                for (WorkDispatcher dispatcher : dispatchers) {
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
        lockOpen();
        try {
            WorkRecord record = draft(cookie);
            memory.fill(record, sink, gather, true);
            if (!hasRoom(1)) {
                throw Errors.of(
                        Status.QUEUE_FULL,
                        "The shared queue holds its %d receives. Consume a completion first, or resize it.",
                        depth);
            }
            submit(record);
        } finally {
            lock.unlock();
        }
    }

    @Override
    public boolean tryPostReceive(LocalMemoryRegion region, long offset, long length, long cookie) {
        return tryPostReceives(region, offset, length, 0, 1, cookie);
    }

    @Override
    public boolean tryPostReceives(
            LocalMemoryRegion region, long offset, long length, long stride, int count, long firstCookie) {
        MemoryView view = memory.checkRun(region, offset, length, stride, count);
        if (count > depth) {
            throw Errors.of(
                    Status.LIMIT_EXCEEDED,
                    "%d receives can never fit a shared queue of %d. Post fewer at once, or resize it.",
                    count,
                    depth);
        }
        lockOpen();
        try {
            if (!hasRoom(count)) {
                return false;
            }
            for (int i = 0; i < count; i++) {
                WorkRecord record = draft(firstCookie + i);
                record.setBuffer(view, offset + i * stride, length);
                submit(record);
            }
            return true;
        } finally {
            lock.unlock();
        }
    }

    /** Reserves this queue's depth on a dispatcher, once, until the queue closes. */
    public void join(WorkDispatcher dispatcher) {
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

    /** Frees the record of a receive that a provider reports, and starts another in its name. False if the ID is stale. */
    boolean claim(long id, WorkRecord successor) {
        lock.lock();
        try {
            int index = index(id);
            WorkRecord record = index < entries.size() ? entries.get(index) : null;
            if (record == null || record.id() != id || !record.has(WorkRecord.SHARED)) {
                return false;
            }
            successor.start(id, Operation.RECEIVE, record.cookie, PostFlags.NONE, WorkRecord.SHARED, 0, 0);
            successor.clearBuffer();
            record.marks = 0;
            free.push(record);
            return true;
        } finally {
            lock.unlock();
        }
    }

    void consumed() {
        consumed.incrementAndGet();
    }

    @Override
    protected void release() {
        lock.lock();
        dispatchers.forEach(dispatcher -> dispatcher.unreserveLater(depth));
        lock.unlock();
        provider.close();
    }

    private boolean hasRoom(int count) {
        return unconsumed() + count <= depth;
    }

    private long unconsumed() {
        return posts - consumed.get();
    }

    /** Starts a free record, which stays free until it is submitted. */
    private WorkRecord draft(long cookie) {
        if (free.isEmpty()) {
            var fresh = new WorkRecord();
            fresh.start(entries.size(), Operation.RECEIVE, 0, PostFlags.NONE, 0, 0, 0);
            entries.add(fresh);
            free.push(fresh);
        }
        WorkRecord record = free.getFirst();
        long id = ((posts + 1) & 0xffffffffL) << INDEX_BITS | index(record.id());
        record.start(id, Operation.RECEIVE, cookie, PostFlags.NONE, 0, 0, 0);
        return record;
    }

    private void submit(WorkRecord record) {
        provider.postReceive(record);
        record.marks |= WorkRecord.SHARED;
        free.removeFirst();
        posts++;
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

    private static void reserve(WorkDispatcher dispatcher, int room) {
        if (!dispatcher.reserve(room)) {
            throw Errors.of(
                    Status.QUEUE_FULL,
                    "The shared queue needs %d places on the dispatcher, which has %d of %d free. Make a larger dispatcher.",
                    room,
                    dispatcher.size - dispatcher.roomInUse(),
                    dispatcher.size);
        }
    }

    @Override
    protected String details() {
        return "depth " + depth;
    }
}
