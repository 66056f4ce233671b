package org.itapi.verbs;

import java.lang.foreign.Arena;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import org.itapi.Failure;
import org.itapi.ItException;
import org.itapi.Status;
import org.itapi.runtime.jvm.RunClock;
import org.itapi.spi.CompletionQueue;
import org.itapi.spi.EndpointLock;
import org.jspecify.annotations.Nullable;

/**
 * A device's completion queue. Any thread may poll it; one at a time does.
 *
 * <p>While the application polls, the device raises no interrupts and the event thread only looks in every few
 * milliseconds. Once the application stops, or says that it will sleep, the queue is armed and that thread reports.
 *
 * <p>The queue's lock is taken before an endpoint's, never after.
 */
final class VerbsCompletionQueue implements CompletionQueue, EventLoop.AsyncHandler {
    private static final int BATCH = 16;

    final Owned cq;

    private final VerbsDevice device;
    private final Table table;
    private final int capacity;
    private final Owned batch;
    private final EndpointLock lock = new EndpointLock();
    /** The pairs whose chains wait for a doorbell, linked through {@link Queues#nextDeferred}. */
    private final AtomicReference<@Nullable Queues> deferred = new AtomicReference<>();

    private final AtomicReference<@Nullable SilentRun> silentRuns = new AtomicReference<>();

    private volatile boolean polled;
    private volatile boolean ticking;

    // Guarded by the lock.
    private boolean closed;
    private boolean broken;
    private boolean solicitedOnly;
    private boolean armedForAll;
    private boolean staleNotification;
    private @Nullable Queues lastReceiver;

    VerbsCompletionQueue(VerbsDevice device, int size) {
        device.checkWorking();
        this.device = device;
        table = device.card.table;
        capacity = 2 * size + Card.SPARE_COMPLETIONS;
        Native c = device.c;
        Owned channel = device.events.completionChannel;
        try (var undo = new Undo()) {
            batch = undo.add(c.allocate(BATCH * Ibv.Wc.SIZE));
            cq = undo.add(c.own(
                    () -> c.call(
                            "make a completion queue of " + capacity + " entries",
                            Call.IBV_CREATE_CQ,
                            device.card.context.address(),
                            capacity,
                            0,
                            channel.address(),
                            device.nextVector()),
                    Call.IBV_DESTROY_CQ,
                    channel));
            undo.keep();
        }
        device.events.add(this);
        device.events.route(cq, this);
        arm();
    }

    @Override
    public void poll(int limit) {
        if (!polled) {
            polled = true;
        }
        if (lock.tryLock()) {
            try {
                reap(limit);
            } finally {
                lock.unlock();
            }
        }
    }

    @Override
    public void arm() {
        polled = false;
        lock.lock();
        try {
            armAndDrain();
        } finally {
            lock.unlock();
        }
    }

    /** Reports everything that is in the queue now. */
    void drain() {
        lock.lock();
        try {
            reap(capacity);
        } finally {
            lock.unlock();
        }
    }

    /** Called on the event thread when the device has raised the notification that was asked for. */
    void notified() {
        lock.lock();
        try {
            boolean solicited = filtersNotifications() && !staleNotification;
            armedForAll = false;
            staleNotification = false;
            if (polled && !solicitedOnly) {
                startTicking();
                return;
            }
            armAndDrain();
            if (solicited) {
                reportSolicited();
            }
        } finally {
            lock.unlock();
        }
    }

    /** Called on the event thread every few milliseconds. Returns whether to go on doing so. */
    boolean tick() {
        if (!ticking) {
            return false;
        }
        // Cleared first, so that a post that defers its chain from here on starts the ticks again.
        ticking = false;
        for (SilentRun run = silentRuns.getAndSet(null); run != null; ) {
            run = run.tick();
        }
        if (polled) {
            polled = false;
            ticking = true;
            return true;
        }
        lock.lock();
        try {
            armAndDrain();
            // Sends and unsolicited receives raise no notification in this mode, and a disconnect may wait for one.
            if (filtersNotifications() && !closed) {
                ticking = true;
            }
            return ticking;
        } finally {
            lock.unlock();
        }
    }

    /** Notes that a pair holds a chain, which the next poll, arm or tick sends. */
    void defer(Queues pair) {
        Queues head;
        do {
            head = deferred.get();
            pair.nextDeferred = head;
        } while (!deferred.compareAndSet(head, pair));
        startTicking();
    }

    /** Notes a run that the next tick closes, unless a signalled request has followed it by then. */
    void closeAtTick(SilentRun run) {
        SilentRun head;
        do {
            head = silentRuns.get();
            run.next = head;
        } while (!silentRuns.compareAndSet(head, run));
        startTicking();
    }

    private void startTicking() {
        if (!ticking) {
            ticking = true;
            device.events.startTicking();
        }
    }

    private void armAndDrain() {
        if (closed || broken) {
            return;
        }
        armedForAll |= !filtersNotifications();
        int errno = table.requestNotification(cq.address(), filtersNotifications());
        if (errno != 0) {
            fail("arm a completion queue", "ibv_req_notify_cq", Math.abs(errno));
        }
        reap(capacity);
    }

    private void reap(int limit) {
        if (deferred.get() != null) {
            for (Queues pair = deferred.getAndSet(null); pair != null; ) {
                pair = pair.sendDeferred();
            }
        }
        for (int left = limit; left > 0 && !closed && !broken; left -= BATCH) {
            int wanted = Math.min(left, BATCH);
            int count = table.poll(cq.address(), wanted, batch.address());
            if (count < 0) {
                fail("poll a completion queue", "ibv_poll_cq", C.EIO);
            } else if (count > 0) {
                report(count);
            }
            if (count < wanted) {
                break;
            }
        }
    }

    /** Hands a batch to its pairs, taking a pair's lock once for each run of its completions. */
    private void report(int count) {
        long entry = batch.address();
        long end = entry + count * Ibv.Wc.SIZE;
        while (entry < end) {
            int number = Mem.getInt(entry + Ibv.Wc.QP_NUM);
            Queues pair = device.pairs.find(number);
            if (pair == null) {
                entry += Ibv.Wc.SIZE;
                continue;
            }
            boolean received = false;
            pair.lock.lock();
            try {
                do {
                    received |= pair.completed(entry);
                    entry += Ibv.Wc.SIZE;
                } while (entry < end && Mem.getInt(entry + Ibv.Wc.QP_NUM) == number);
            } finally {
                pair.lock.unlock();
            }
            if (received && solicitedOnly) {
                lastReceiver = pair;
                if (!filtersNotifications()) {
                    reportSolicited();
                }
            }
        }
    }

    /** Where the solicited notification is never raised, every receive counts: better woken in vain than never. */
    private boolean filtersNotifications() {
        return solicitedOnly && !device.card.has(Quirk.NO_SOLICITED_EVENTS);
    }

    private void reportSolicited() {
        Queues pair = lastReceiver;
        lastReceiver = null;
        if (pair != null) {
            pair.lock.lock();
            try {
                pair.owner.solicitedArrived();
            } finally {
                pair.lock.unlock();
            }
        }
    }

    @Override
    public void setSolicitedOnly(boolean value) {
        lock.lock();
        try {
            solicitedOnly = value;
            if (filtersNotifications() && armedForAll && !closed) {
                staleNotification = useUpNotification();
                armedForAll = false;
            }
            armAndDrain();
            startTicking();
        } finally {
            lock.unlock();
        }
    }

    /**
     * A queue that is armed for any completion cannot be narrowed to solicited ones, so this gives it one: a receive
     * that is flushed from a queue pair made for the purpose.
     */
    private boolean useUpNotification() {
        try (Owned zone = device.card.createZone();
                var qp = new Qp(device.c, Qp.Shape.smallest(0), zone, cq, cq, null);
                Arena arena = Arena.ofConfined()) {
            long attr = Qp.attributes(arena, C.IBV_QPS_INIT);
            Mem.putByte(attr + Ibv.QpAttr.PORT, 1);
            qp.modify(attr, C.IBV_QP_STATE | C.IBV_QP_ACCESS_FLAGS | C.IBV_QP_PKEY_INDEX | C.IBV_QP_PORT);
            long request = Mem.allocate(arena, Ibv.RecvWr.SIZE + Long.BYTES);
            if (table.postReceive(qp.owned.address(), request, request + Ibv.RecvWr.SIZE) != 0
                    || !qp.tryMove(C.IBV_QPS_ERR)) {
                return false;
            }
            for (long start = RunClock.nanos(); RunClock.since(start) < Teardown.FLUSH_WAIT_NS; ) {
                if (table.poll(cq.address(), 1, batch.address()) <= 0) {
                    LockSupport.parkNanos(100_000);
                } else if (Mem.getInt(batch.address() + Ibv.Wc.QP_NUM) == qp.number) {
                    return true;
                } else {
                    report(1);
                }
            }
        } catch (ItException e) {
            Native.LOG.log(
                    System.Logger.Level.DEBUG, "The next receive will wake its waiter even if it is not solicited", e);
        }
        return false;
    }

    @Override
    public void handleAsync(int type) {
        failPairs(device.asyncFailure(Status.DEVICE_FAILED, type, VerbsDevice.REOPEN));
    }

    private void fail(String purpose, String function, int errno) {
        broken = true;
        failPairs(device.c.failure(Status.DEVICE_FAILED, purpose, function, errno, VerbsDevice.REOPEN));
    }

    private void failPairs(Failure cause) {
        device.failPairs(cause, pair -> pair.uses(this));
    }

    @Override
    public void close() {
        lock.lock();
        try {
            closed = true;
        } finally {
            lock.unlock();
        }
        device.events.remove(this);
        device.events.forget(cq, this);
        cq.close();
        batch.close();
    }
}
