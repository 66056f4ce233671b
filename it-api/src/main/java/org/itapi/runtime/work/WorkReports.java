package org.itapi.runtime.work;

import org.itapi.Counter;
import org.itapi.DatagramAddress;
import org.itapi.EndpointOptions;
import org.itapi.Status;
import org.itapi.runtime.ring.RingWorker;
import org.itapi.runtime.ring.WorkRecord;
import org.itapi.runtime.ring.WorkRing;
import org.itapi.spi.CompletionQueue;
import org.itapi.spi.EndpointLock;
import org.itapi.spi.WorkOwner;
import org.jspecify.annotations.Nullable;

/**
 * Turns one queue pair's reports by ID into marks and cursors on its endpoint's rings. Once that pair is given up, they
 * are ignored. A provider that works on the rings reports only failures and shared receives this way.
 */
public abstract class WorkReports implements WorkOwner {
    private final EndpointQueues queues;
    private final WorkQueue sends;
    private final WorkQueue receives;
    private boolean live = true;

    /** Whether the provider moves the cursors itself, and says when to collect. */
    private boolean sharesRings;

    protected WorkReports(EndpointQueues queues) {
        this.queues = queues;
        sends = queues.sends;
        receives = queues.receives;
    }

    public final boolean isLive() {
        return live;
    }

    public final void giveUp() {
        live = false;
    }

    public final void shareRings(RingWorker worker) {
        sharesRings = true;
        worker.share(sends.ring, receives.ring);
    }

    /** Completes what the provider has finished. */
    public final void collect() {
        if (live) {
            queues.collect();
        }
    }

    @Override
    public final EndpointLock lock() {
        return queues.lock;
    }

    @Override
    public final EndpointOptions options() {
        return queues.options();
    }

    @Override
    public final CompletionQueue sendCompletions() {
        return sends.dispatcher.queue;
    }

    @Override
    public final CompletionQueue receiveCompletions() {
        return receives.dispatcher.queue;
    }

    @Override
    public final void sendCompleted(long id) {
        WorkRecord record = find(sends, id);
        if (record != null) {
            markDone(sends, record);
        }
    }

    @Override
    public final void sendsCompletedThrough(long id) {
        if (live && !sharesRings) {
            WorkRing ring = sends.ring;
            for (long each = ring.done; each <= id && each < ring.sent; each++) {
                ring.get(each).marks |= WorkRecord.DONE;
            }
            sends.collectMarked();
        }
    }

    @Override
    public final void sendFailed(long id, Status status, long vendorCode) {
        WorkRecord record = find(sends, id);
        if (record != null) {
            record.fail(status, vendorCode);
            markDone(sends, record);
        }
    }

    @Override
    public final void received(long id, long length, int flags, int data) {
        WorkRecord record = findReceive(id, true);
        if (record != null && !record.has(WorkRecord.FAILED)) {
            record.received(length, flags, data);
            markReceiveDone(record);
        }
    }

    /** Notes who sent the datagram that is about to be reported. */
    protected final void noteSource(long id, DatagramAddress source) {
        WorkRecord record = find(receives, id);
        if (record != null) {
            record.setSource(source);
        }
    }

    @Override
    public final void receiveFailed(long id, Status status, long vendorCode) {
        WorkRecord record = findReceive(id, false);
        if (record != null) {
            record.fail(status, vendorCode);
            markReceiveDone(record);
        }
    }

    @Override
    public final void solicitedArrived() {
        receives.dispatcher.solicitedArrived();
    }

    @Override
    public final void resume() {
        if (live) {
            queues.resume();
        }
    }

    @Override
    public final void count(Counter counter) {
        queues.counters.add(counter);
    }

    /** Returns an unfinished record that the provider has, or null for any other ID. */
    private @Nullable WorkRecord find(WorkQueue queue, long id) {
        WorkRing ring = queue.ring;
        return live && id >= ring.done && id < (sharesRings ? ring.offered : ring.sent) ? ring.get(id) : null;
    }

    private @Nullable WorkRecord findReceive(long id, boolean success) {
        SharedIntake shared = queues.shared;
        if (shared == null) {
            return find(receives, id);
        }
        if (!live) {
            shared.flushLate(id);
            return null;
        }
        return shared.append(id, success);
    }

    private void markDone(WorkQueue queue, WorkRecord record) {
        if (!sharesRings) {
            record.marks |= WorkRecord.DONE;
            queue.collectMarked();
        }
    }

    private void markReceiveDone(WorkRecord record) {
        if (queues.shared == null) {
            markDone(receives, record);
            return;
        }
        record.marks |= WorkRecord.DONE;
        receives.passMarked();
        if (!sharesRings) {
            queues.collect();
        }
    }
}
