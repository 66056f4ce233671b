package org.itapi.verbs;

import java.util.concurrent.atomic.AtomicLong;
import org.itapi.EndpointOptions;
import org.itapi.Failure;
import org.itapi.Limit;
import org.itapi.PostFlags;
import org.itapi.Status;
import org.itapi.spi.EndpointLock;
import org.itapi.spi.WorkOwner;
import org.itapi.spi.WorkQueues;
import org.itapi.spi.WorkRequest;
import org.jspecify.annotations.Nullable;

/**
 * What connected and datagram queue pairs share: posting and completions. Its {@link Teardown} ends it.
 *
 * <p>All state is guarded by the endpoint's lock. The native pair is posted to only before {@link #end}, and destroyed
 * only after it, so the data path needs no other guard.
 */
abstract class Queues implements WorkQueues, EventLoop.AsyncHandler {
    private static final AtomicLong SERIALS = new AtomicLong();

    final VerbsDevice device;
    final VerbsZone zone;
    final WorkOwner owner;
    final EndpointLock lock;
    final Qp qp;
    final SendChain chain;
    final ReceiveSlot receives;
    final @Nullable VerbsSharedQueue sharedQueue;

    @Nullable
    Queues nextDeferred;

    private final VerbsCompletionQueue sendQueue;
    private final VerbsCompletionQueue receiveQueue;
    /** Added to each ID, so that a completion left by an earlier pair of the same number is not taken for ours. */
    private final long base = (SERIALS.incrementAndGet() & 0xff) << 52;

    private final Teardown teardown = new Teardown(this);
    private final boolean isConnected;
    private final @Nullable PostedReceives postedReceives;
    private final @Nullable SilentRun silentRun;
    private @Nullable StallWatch stallWatch;

    private boolean isDeferred;
    private int awaited;

    private long lastPosted = -1;
    private long lastCompleted = -1;
    private long lastFenced = -1;
    private boolean sendHasFailed;
    private boolean lastReceiveReached;
    /** Whether posts are turned down. */
    private boolean halted;

    /** @param hiddenSlices the gather entries that the provider adds to each receive */
    @SuppressWarnings("ConstructorLeaksThis") // The parts only store it.
    Queues(VerbsZone zone, WorkOwner owner, int type, int hiddenSlices, @Nullable VerbsSharedQueue sharedQueue) {
        this.zone = zone;
        this.owner = owner;
        this.sharedQueue = sharedQueue;
        device = zone.device;
        device.checkWorking();
        lock = owner.lock();
        sendQueue = (VerbsCompletionQueue) owner.sendCompletions();
        receiveQueue = (VerbsCompletionQueue) owner.receiveCompletions();
        EndpointOptions options = owner.options();
        isConnected = type == C.IBV_QPT_RC;
        postedReceives = PostedReceives.ifNeededOn(device.card);
        int signalEvery = device.card.settings.signalEvery();
        silentRun = isConnected && signalEvery > 1 ? new SilentRun(this, sendQueue, signalEvery) : null;
        int gather = options.gather();
        var shape = new Qp.Shape(
                type,
                options.sendDepth() + device.card.spareSends(),
                options.receiveDepth(),
                gather,
                gather + hiddenSlices,
                device.card.limit(Limit.INLINE_DATA));
        try (var undo = new Undo()) {
            chain = new SendChain(zone, shape);
            undo.add(chain.memory);
            receives = new ReceiveSlot(zone, shape.receiveGather());
            undo.add(receives.memory);
            qp = new Qp(
                    device.c,
                    shape,
                    zone.pd,
                    sendQueue.cq,
                    receiveQueue.cq,
                    sharedQueue == null ? null : sharedQueue.srq);
            undo.keep();
        }
    }

    /** Starts to take completions and events, once the object is whole. */
    final void register() {
        device.pairs.add(this);
        device.events.route(qp.owned, this);
    }

    /** Notes that the connection is up. A peer timeout that was asked for is kept here if the device has no such timer. */
    final void established() {
        if (device.card.isIwarp() || device.card.has(Quirk.IGNORES_TIMERS)) {
            owner.options().peerTimeout().ifPresent(timeout -> {
                stallWatch = new StallWatch(this, timeout);
                stallWatch.start();
            });
        }
    }

    @Override
    public final boolean postSend(WorkRequest request) {
        try {
            return !halted && takeSend(request);
        } catch (RuntimeException | Error e) {
            crashed(e);
            return true;
        }
    }

    @Override
    public final boolean postReceive(WorkRequest request) {
        try {
            return !halted && takeReceive(request);
        } catch (RuntimeException | Error e) {
            crashed(e);
            return true;
        }
    }

    abstract boolean takeSend(WorkRequest request);

    abstract boolean takeReceive(WorkRequest request);

    /** Reports a filled receive. */
    abstract void received(long id, long completion);

    /** Notes that the oldest Read on an iWARP device has succeeded. */
    void readCompleted() {}

    /** Acts on a request that failed, which has been reported. */
    abstract void requestFailed(Failure failure, boolean inDevice);

    /** Acts on a sign that the device has stopped the pair by itself, which may come with a guess at the cause. */
    abstract void stoppedByDevice(@Nullable Failure sign);

    /** Does what must come before the pair enters the error state. Called without the lock. */
    abstract void beforeFlush(boolean orderly);

    /** Frees the native pair and all that is attached to it. Called without the lock. */
    abstract void destroy();

    /** Frees what {@link #received} reads. Called with the lock, once no more completions are reported. */
    void afterLastCompletion() {}

    /** Tells the owner, who has not closed the pair, that it has ended. */
    abstract void reportEnd(@Nullable Failure failure);

    final boolean uses(VerbsCompletionQueue queue) {
        return queue == sendQueue || queue == receiveQueue;
    }

    final boolean isEnding() {
        return teardown.hasBegun();
    }

    final long lastCompleted() {
        return lastCompleted;
    }

    /** Adds a request to the chain and returns its {@code struct ibv_send_wr}, or reports it failed and returns 0. */
    final long append(WorkRequest request, int opcode, int kind, boolean fenced) {
        long id = request.id();
        if (fenced) {
            lastFenced = id;
        }
        // Inline data is copied at the post, so not while a fence holds it back for a Read that may be filling it.
        boolean mayInline = lastCompleted >= lastFenced;
        long entry = chain.append(request, WorkId.of(id + base, kind), opcode, fenced, mayInline);
        if (entry == 0) {
            refuse(request, chain.fault());
        } else {
            lastPosted = id;
            if (stallWatch != null) {
                stallWatch.appended(request.length());
            }
        }
        return entry;
    }

    /** Fails a request that never reached the device. */
    final void refuse(WorkRequest request, Failure failure) {
        ring();
        long id = request.id();
        // First, so that the report brings no more posts to a connection that is about to end.
        requestFailed(failure, false);
        owner.sendFailed(id, failure.status(), 0);
    }

    /** Sends the chain, or leaves it for later if more is to come. */
    final void ringOrDefer(WorkRequest request) {
        if (!request.flags().has(PostFlags.MORE) || chain.isFull()) {
            ring(silentRun != null && silentRun.admits(request, chain.size()));
        } else if (!isDeferred) {
            isDeferred = true;
            sendQueue.defer(this);
        }
    }

    /** Sends the chain that was deferred, and returns the next pair that has one. */
    final @Nullable Queues sendDeferred() {
        lock.lock();
        try {
            Queues next = nextDeferred;
            nextDeferred = null;
            isDeferred = false;
            ringSafely();
            return next;
        } finally {
            lock.unlock();
        }
    }

    private void ringSafely() {
        try {
            ring();
        } catch (RuntimeException | Error e) {
            crashed(e);
        }
    }

    /** Gives the chain to the device. */
    final void ring() {
        ring(false);
    }

    private void ring(boolean silent) {
        if (halted || chain.isEmpty()) {
            return;
        }
        int requests = chain.size();
        // siw completes a Write before an earlier Read, so on iWARP one completion does not speak for those before it.
        int signalled = silent ? 0 : device.card.isIwarp() ? requests : 1;
        chain.seal(signalled);
        int errno = device.card.table.postSend(qp.owned.address(), chain.first(), chain.refusedOut());
        if (errno != 0) {
            chainRefused(Math.abs(errno));
            return;
        }
        expect(signalled);
        if (silentRun != null && silent) {
            silentRun.extend(requests, lastPosted);
        } else if (silentRun != null) {
            silentRun.ended();
        }
    }

    private void expect(int sendCompletions) {
        awaited += sendCompletions;
        if (stallWatch != null) {
            stallWatch.posted(sendCompletions);
        }
    }

    private void chainRefused(int errno) {
        long refused = Mem.getLong(chain.refusedOut());
        if (refused == 0) {
            halt(null); // It took the requests, but had no connection to send them on.
            return;
        }
        long id = WorkId.id(Mem.getLong(refused + Ibv.SendWr.WR_ID)) - base;
        Failure failure = device.c.failure("post an operation", "ibv_post_send", errno);
        if (mayMeanEnded(errno)) {
            halt(failure);
        } else {
            requestFailed(failure, false);
            owner.sendFailed(id, failure.status(), errno);
        }
    }

    private boolean mayMeanEnded(int errno) {
        return errno == C.EINVAL && device.card.isIwarp() && device.card.has(Quirk.REFUSES_POSTS_AFTER_THE_END);
    }

    /** Posts nothing more after a request that the device has dropped. The runtime flushes that one at the end. */
    private void halt(@Nullable Failure sign) {
        halted |= isConnected;
        stoppedByDevice(sign);
    }

    /** Posts the closer of the silent run that ends with this ID. */
    final void postCloser(long id) {
        long request = chain.closer(WorkId.of(id + base, WorkId.OTHER));
        int errno = device.card.table.postSend(qp.owned.address(), request, chain.refusedOut());
        if (errno == 0) {
            expect(1);
        } else {
            endOnGuess(device.c.failure("post an empty Write", "ibv_post_send", Math.abs(errno)));
        }
    }

    /** Posts the receive that {@link #receives} has been filled with. */
    final void postFilledReceive(WorkRequest request, boolean memoryIsOpen) {
        long id = request.id();
        Failure failure = VerbsRegion.CLOSED;
        if (memoryIsOpen) {
            if (postedReceives != null) {
                postedReceives.add(request);
            }
            long entry = receives.finish(WorkId.of(id + base, WorkId.RECEIVE));
            int errno = Math.abs(device.card.table.postReceive(qp.owned.address(), entry, receives.refusedOut()));
            if (errno == 0) {
                awaited++;
                return;
            }
            reaped(id);
            failure = device.c.failure("post a receive", "ibv_post_recv", errno);
            if (mayMeanEnded(errno)) {
                halt(failure);
                return;
            }
        }
        requestFailed(failure, false);
        owner.receiveFailed(id, failure.status(), failure.vendorCode().orElse(0));
    }

    private void reaped(long receive) {
        if (sharedQueue != null) {
            sharedQueue.reaped(receive);
        } else if (postedReceives != null) {
            postedReceives.remove(receive);
        }
    }

    /** Reports one {@code struct ibv_wc}, and tells whether it was a filled receive. The rest of its batch is safe from it. */
    final boolean completed(long completion) {
        try {
            return !teardown.isDone() && report(completion);
        } catch (RuntimeException | Error e) {
            crashed(e);
            return false;
        }
    }

    private boolean report(long completion) {
        long workId = Mem.getLong(completion + Ibv.Wc.WR_ID);
        int kind = WorkId.kind(workId);
        long id = WorkId.id(workId);
        if (kind != WorkId.RECEIVE || sharedQueue == null) {
            id -= base;
            if (id >>> 52 != 0) {
                return false;
            }
            awaited -= kind == WorkId.RECEIVE || (workId & WorkId.SIGNALLED) != 0 ? 1 : 0;
        }
        if (kind == WorkId.RECEIVE) {
            reaped(id);
        } else if (stallWatch != null) {
            stallWatch.completed();
        }
        if (silentRun != null && (workId & WorkId.CLOSER) != 0) {
            silentRun.closerCompleted();
        }
        int status = Mem.getInt(completion + Ibv.Wc.STATUS);
        if (status != C.IBV_WC_SUCCESS) {
            failed(id, workId, status, Mem.getInt(completion + Ibv.Wc.VENDOR_ERR));
            return false;
        }
        if (kind == WorkId.RECEIVE) {
            received(id, completion);
            return true;
        }
        lastCompleted = Math.max(lastCompleted, id);
        if (device.card.isIwarp()) {
            if (kind == WorkId.READ) {
                readCompleted();
            }
            owner.sendCompleted(id);
        } else {
            owner.sendsCompletedThrough(id);
        }
        return false;
    }

    private void failed(long id, long workId, int code, int vendorError) {
        int kind = WorkId.kind(workId);
        boolean isCloser = (workId & WorkId.CLOSER) != 0;
        boolean isFirst = kind != WorkId.RECEIVE && !sendHasFailed;
        sendHasFailed |= isFirst;
        Status reported = WorkId.statusOf(code, kind);
        // siw gives an error of its own to the request that our flush cuts short.
        Status status = teardown.isFlushing() && reported == Status.PROVIDER_ERROR ? Status.FLUSHED : reported;
        if (status == Status.FLUSHED) {
            stoppedByDevice(null);
        } else {
            requestFailed(WorkId.failure(device.card, workId, status, code, vendorError), true);
        }
        long vendorCode = status == Status.FLUSHED ? 0 : code;
        if (kind == WorkId.RECEIVE) {
            owner.receiveFailed(id, status, vendorCode);
            return;
        }
        // Every request that fails has a completion, so those before the first failure, which had none, succeeded.
        long lastGood = isCloser ? id : id - 1;
        if (isFirst && !device.card.isIwarp() && lastGood > lastCompleted && id <= lastPosted) {
            lastCompleted = lastGood;
            owner.sendsCompletedThrough(lastGood);
        }
        if (!isCloser) {
            owner.sendFailed(id, status, vendorCode);
        }
    }

    @Override
    public void handleAsync(int type) {
        locked(() -> {
            switch (type) {
                case C.IBV_EVENT_QP_LAST_WQE_REACHED -> lastReceiveReached = true;
                case C.IBV_EVENT_QP_ACCESS_ERR ->
                    end(device.asyncFailure(Status.ACCESS_VIOLATION, type, "An access had a bad key, range or right."));
                case C.IBV_EVENT_QP_REQ_ERR ->
                    end(device.asyncFailure(
                            Status.PROTOCOL_ERROR, type, "The peer sent a request that this endpoint does not allow."));
                case C.IBV_EVENT_QP_FATAL ->
                    endOnGuess(device.asyncFailure(Status.PROVIDER_ERROR, type, WorkId.remedy(Status.PROVIDER_ERROR)));
                default -> device.notice(type);
            }
        });
    }

    /** Ends the pair from a thread that does not hold its lock. */
    final void fail(Failure failure) {
        locked(() -> end(failure));
    }

    final void locked(Runnable task) {
        lock.lock();
        try {
            task.run();
        } finally {
            lock.unlock();
        }
    }

    /** Ends the pair after a throw that may have lost a request, which a later completion would pass off as done. */
    final void crashed(Throwable thrown) {
        halted = true;
        teardown.beginAfter(thrown);
    }

    /** Returns why the pair must end before a region's memory may go, or null if it need not. */
    @Nullable
    Failure conflictWithClosing(VerbsRegion region) {
        return postedReceives != null && postedReceives.anyFills(region)
                ? PostedReceives.closedUnder("a receive", device.card, "Close an endpoint before its regions.")
                : null;
    }

    /** Ends the pair if it could still write to a region, and returns once it cannot. Called without the lock. */
    final void stopFilling(VerbsRegion region) {
        if (findConflict(region) != null) {
            drain(); // The operation may have finished, with nobody looking.
            Failure conflict = findConflict(region);
            if (conflict != null) {
                fail(conflict);
                awaitGone();
            }
        }
    }

    private @Nullable Failure findConflict(VerbsRegion region) {
        lock.lock();
        try {
            return teardown.isDone() ? null : conflictWithClosing(region);
        } finally {
            lock.unlock();
        }
    }

    /** Stops posting and starts the way down, which is orderly if there is no cause and none turns up. */
    final void end(@Nullable Failure failure) {
        halted = true;
        teardown.begin(failure, false);
    }

    /** Ends with a cause that gives way to a better one from a completion or an event. */
    final void endOnGuess(Failure guess) {
        halted = true;
        teardown.begin(guess, true);
    }

    @Override
    public final void close() {
        locked(() -> {
            ringSafely();
            halted = true;
            teardown.beginClose();
        });
        awaitGone();
    }

    /** Takes a pair that is ending all the way down. Called without the lock. */
    final void awaitGone() {
        teardown.await();
    }

    /** Even flushed, a closer shows which of its run had succeeded. */
    final void closeSilentRun() {
        if (silentRun != null) {
            silentRun.close();
        }
    }

    final boolean isFlushed() {
        drain();
        lock.lock();
        try {
            return awaited <= 0 && (sharedQueue == null || lastReceiveReached);
        } finally {
            lock.unlock();
        }
    }

    final void drain() {
        sendQueue.drain();
        if (receiveQueue != sendQueue) {
            receiveQueue.drain();
        }
    }
}
