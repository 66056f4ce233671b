package org.itapi.verbs;

import java.lang.foreign.Arena;
import java.util.List;
import java.util.function.Supplier;
import org.itapi.Failure;
import org.itapi.ItException;
import org.itapi.Status;
import org.itapi.spi.QueuePair;
import org.itapi.spi.SharedQueue;
import org.itapi.spi.WorkRequest;
import org.jspecify.annotations.Nullable;

/** A device's shared receive queue. Its monitor keeps calls from meeting its close. */
final class VerbsSharedQueue implements SharedQueue, EventLoop.AsyncHandler {
    final Owned srq;

    private final VerbsDevice device;
    private final Runnable lowWatermark;
    private final ReceiveSlot slot;
    private final VerbsZone zone;
    private final @Nullable PostedReceives posted;
    private boolean closed;

    /** Held while a pair is made, which is slow, and so apart from the monitor that posts need. */
    private final Object admission = new Object();

    /** Why no pair may use this queue any more. Guarded by {@link #admission}. */
    private @Nullable Failure spoiled;

    VerbsSharedQueue(VerbsZone zone, int depth, int gather, Runnable lowWatermark) {
        this.lowWatermark = lowWatermark;
        this.zone = zone;
        device = zone.device;
        posted = PostedReceives.ifNeededOn(device.card);
        if (gather > device.card.maxSharedGather) {
            throw new ItException(
                    Status.LIMIT_EXCEEDED,
                    "A shared receive on %s may have %d slices, not %d. Ask for fewer."
                            .formatted(device.card.name, device.card.maxSharedGather, gather));
        }
        try (var undo = new Undo();
                Arena arena = Arena.ofConfined()) {
            slot = new ReceiveSlot(zone, gather);
            undo.add(slot.memory);
            long attr = Mem.allocate(arena, Ibv.SrqInitAttr.SIZE);
            Mem.putInt(attr + Ibv.SrqInitAttr.ATTR + Ibv.SrqAttr.MAX_WR, depth);
            Mem.putInt(attr + Ibv.SrqInitAttr.ATTR + Ibv.SrqAttr.MAX_SGE, gather);
            String purpose = "make a shared receive queue of " + depth;
            srq = device.c.own(
                    () -> device.c.call(purpose, Call.IBV_CREATE_SRQ, zone.pd.address(), attr),
                    Call.IBV_DESTROY_SRQ,
                    zone.pd);
            undo.keep();
        }
        device.events.route(srq, this);
    }

    @Override
    public synchronized void postReceive(WorkRequest request) {
        checkOpen();
        if (posted != null) {
            posted.add(request); // First, so that either the region's close sees this, or this sees the close.
        }
        try {
            post(request);
        } catch (RuntimeException | Error e) {
            reaped(request.id());
            throw e;
        }
    }

    private void post(WorkRequest request) {
        slot.start();
        if (!slot.add(request, Integer.MAX_VALUE)) {
            throw new ItException(Status.CLOSED, "The receive's region is closed.");
        }
        long entry = slot.finish(WorkId.of(request.id(), WorkId.RECEIVE));
        int errno = device.card.table.postSharedReceive(srq.address(), entry, slot.refusedOut());
        if (errno != 0) {
            throw new ItException(device.c.failure("post a shared receive", "ibv_post_srq_recv", Math.abs(errno)));
        }
    }

    /** Notes that the device no longer has a receive. */
    void reaped(long id) {
        if (posted != null) {
            synchronized (this) {
                posted.remove(id);
            }
        }
    }

    /** Makes a pair that takes its receives from here. */
    QueuePair admit(Supplier<QueuePair> maker) {
        synchronized (admission) {
            if (spoiled != null) {
                throw new ItException(spoiled);
            }
            return maker.get();
        }
    }

    /** A receive cannot be taken back, and any pair could fill it: so one in a closing region ends them all. */
    void stopFilling(VerbsRegion region) {
        if (!mayFill(region)) {
            return;
        }
        users().forEach(Queues::drain); // Its message may have come, with nobody looking.
        if (!mayFill(region)) {
            return;
        }
        Failure cause = PostedReceives.closedUnder(
                "a shared receive", device.card, "Make a new shared queue, and close a queue before its regions.");
        synchronized (admission) {
            spoiled = cause;
        }
        List<Queues> users = users();
        users.forEach(pair -> pair.fail(cause));
        users.forEach(Queues::awaitGone);
    }

    private synchronized boolean mayFill(VerbsRegion region) {
        return posted != null && posted.anyFills(region);
    }

    private List<Queues> users() {
        return device.pairs.all().stream()
                .filter(pair -> pair.sharedQueue == this)
                .toList();
    }

    @Override
    public void armLimit(int receives) {
        modify("set a low watermark of " + receives, Ibv.SrqAttr.LIMIT, C.IBV_SRQ_LIMIT, receives);
    }

    @Override
    public void resize(int depth) {
        modify("resize a shared receive queue to " + depth, Ibv.SrqAttr.MAX_WR, C.IBV_SRQ_MAX_WR, depth);
    }

    private synchronized void modify(String purpose, long member, int mask, int value) {
        checkOpen();
        try (Arena arena = Arena.ofConfined()) {
            long attr = Mem.allocate(arena, Ibv.SrqAttr.SIZE);
            Mem.putInt(attr + member, value);
            device.c.call(purpose, Call.IBV_MODIFY_SRQ, srq.address(), attr, mask);
        }
    }

    private void checkOpen() {
        if (closed) {
            throw new ItException(Status.CLOSED, "The shared receive queue is closed.");
        }
    }

    @Override
    public void handleAsync(int type) {
        if (type == C.IBV_EVENT_SRQ_LIMIT_REACHED) {
            lowWatermark.run();
        } else {
            device.failPairs(
                    device.asyncFailure(Status.DEVICE_FAILED, type, VerbsDevice.REOPEN),
                    pair -> pair.sharedQueue == this);
        }
    }

    @Override
    public synchronized void close() {
        closed = true;
        zone.sharedQueues.remove(this);
        device.events.forget(srq, this);
        srq.close();
        slot.memory.close();
    }
}
