package org.itapi.verbs;

import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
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
 * What connected and datagram queue pairs share: posting, completions, and the way down.
 *
 * <p>All state is guarded by the endpoint's lock. The native pair is posted to only before {@link #end}, and destroyed
 * only after it, so the data path needs no other guard.
 */
abstract class Queues implements WorkQueues, EventLoop.AsyncHandler {
    /** How long a device gets to flush. Some never do, or never send the last-WQE event. */
    private static final long FLUSH_WAIT_NS = 100_000_000;

    private static final AtomicLong SERIALS = new AtomicLong();

    private enum Step {
        RUNNING,
        FLUSHING,
        DONE
    }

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

    private boolean isDeferred;
    private int awaited;

    private long lastPosted = -1;
    private long lastCompleted = -1;
    private long lastFenced = -1;
    private boolean sendHasFailed;
    private boolean lastReceiveReached;
    private boolean ending;
    private boolean closed;
    private boolean gone;
    private boolean causeIsSettled;
    private boolean causeIsGuess;
    private @Nullable Failure cause;

    // Guarded by the teardown lock, which is taken before all others.
    private final ReentrantLock teardown = new ReentrantLock();
    private Step step = Step.RUNNING;
    private long flushStart;

    /** @param hiddenSlices the gather entries that the provider adds to each receive */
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
        int gather = options.gather();
        var shape = new Qp.Shape(
                type,
                options.sendDepth() + 1,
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

    /** Reports a filled receive. */
    abstract void received(long id, long completion);

    /** Notes that the oldest Read on an iWARP device has succeeded. */
    void readCompleted() {}

    /** Acts on a request that failed, which has been reported. */
    abstract void requestFailed(Failure failure, boolean inDevice);

    /** Acts on a sign that the device has stopped the pair by itself. */
    abstract void stoppedByDevice();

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
        return ending;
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
            refuse(request, closedMemory());
        } else {
            lastPosted = id;
        }
        return entry;
    }

    static Failure closedMemory() {
        return Failure.of(
                Status.LOCAL_ACCESS,
                "An operation's region or arena was closed before it had finished. "
                        + WorkId.remedy(Status.LOCAL_ACCESS));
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
            ring();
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
            ring();
            return next;
        } finally {
            lock.unlock();
        }
    }

    /** Gives the chain to the device. */
    final void ring() {
        if (ending || chain.isEmpty()) {
            return;
        }
        // siw completes a Write before an earlier Read, so on iWARP one completion does not speak for those before it.
        int signalled = chain.seal(device.card.isIwarp());
        int errno = device.card.table.postSend(qp.owned.address(), chain.first(), chain.refusedOut());
        if (errno == 0) {
            awaited += signalled;
            return;
        }
        long refused = Mem.getLong(chain.refusedOut());
        if (refused == 0) {
            stoppedByDevice(); // It took the requests, but had no connection to send them on.
            return;
        }
        long id = WorkId.id(Mem.getLong(refused + Ibv.SendWr.WR_ID)) - base;
        Failure failure = device.c.failure("post an operation", "ibv_post_send", Math.abs(errno));
        requestFailed(failure, false);
        owner.sendFailed(id, failure.status(), Math.abs(errno));
    }

    /** Posts the receive that {@link #receives} has been filled with. */
    final void postFilledReceive(WorkRequest request, boolean memoryIsOpen) {
        long id = request.id();
        Failure failure;
        if (memoryIsOpen) {
            long entry = receives.finish(WorkId.of(id + base, WorkId.RECEIVE));
            int errno = device.card.table.postReceive(qp.owned.address(), entry, receives.refusedOut());
            if (errno == 0) {
                awaited++;
                return;
            }
            failure = device.c.failure("post a receive", "ibv_post_recv", Math.abs(errno));
        } else {
            failure = closedMemory();
        }
        requestFailed(failure, false);
        owner.receiveFailed(id, failure.status(), failure.vendorCode().orElse(0));
    }

    /** Reports one {@code struct ibv_wc}, and tells whether it was a filled receive. */
    final boolean completed(long completion) {
        if (gone) {
            return false;
        }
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
        int status = Mem.getInt(completion + Ibv.Wc.STATUS);
        if (status != C.IBV_WC_SUCCESS) {
            failed(id, kind, status, Mem.getInt(completion + Ibv.Wc.VENDOR_ERR));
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

    private void failed(long id, int kind, int code, int vendorError) {
        Status reported = WorkId.statusOf(code, kind);
        // siw gives an error of its own to the request that our flush cuts short.
        Status status = causeIsSettled && reported == Status.PROVIDER_ERROR ? Status.FLUSHED : reported;
        if (status == Status.FLUSHED) {
            stoppedByDevice();
        } else {
            String message = "%s failed on %s with '%s' (status %d, vendor error 0x%x). %s"
                    .formatted(
                            kind == WorkId.RECEIVE ? "A receive" : "An operation",
                            device.card.name,
                            device.c.text(Call.IBV_WC_STATUS_STR, code),
                            code,
                            vendorError,
                            WorkId.remedy(status));
            requestFailed(Failure.of(status, message).withVendorCode(code), true);
        }
        long vendorCode = status == Status.FLUSHED ? 0 : code;
        if (kind == WorkId.RECEIVE) {
            owner.receiveFailed(id, status, vendorCode);
            return;
        }
        // Every request that fails has a completion, so those before the first failure, which had none, succeeded.
        if (!sendHasFailed && !device.card.isIwarp() && id > lastCompleted + 1 && id <= lastPosted) {
            lastCompleted = id - 1;
            owner.sendsCompletedThrough(id - 1);
        }
        sendHasFailed = true;
        owner.sendFailed(id, status, vendorCode);
    }

    @Override
    public void handleAsync(int type) {
        lock.lock();
        try {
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
        } finally {
            lock.unlock();
        }
    }

    /** Ends the pair from a thread that does not hold its lock. */
    final void fail(Failure failure) {
        lock.lock();
        try {
            end(failure);
        } finally {
            lock.unlock();
        }
    }

    /** Stops posting and starts the way down, which is orderly if there is no cause and none turns up. */
    final void end(@Nullable Failure failure) {
        if (failure != null && !causeIsSettled && (cause == null || causeIsGuess)) {
            cause = failure;
            causeIsGuess = false;
        }
        if (!ending) {
            ending = true;
            device.schedule(this::advanceInBackground, 0);
        }
    }

    /** Ends with a cause that gives way to a better one from a completion or an event. */
    final void endOnGuess(Failure guess) {
        if (cause == null && !causeIsSettled) {
            cause = guess;
            causeIsGuess = true;
        }
        end(null);
    }

    private void advanceInBackground() {
        if (!advance()) {
            device.schedule(this::advanceInBackground, 2);
        }
    }

    @Override
    public final void close() {
        lock.lock();
        try {
            ring();
            closed = true;
            ending = true;
        } finally {
            lock.unlock();
        }
        awaitGone();
    }

    /** Takes a pair that is ending all the way down. Called without the lock. */
    final void awaitGone() {
        while (!advance()) {
            // An interrupt would turn the park into a spin, which the flush's deadline bounds.
            LockSupport.parkNanos(500_000);
        }
    }

    /** Takes the pair as far down as it can go now, and tells whether it is gone. */
    private boolean advance() {
        teardown.lock();
        try {
            if (step == Step.RUNNING) {
                step = Step.FLUSHING;
                startFlush();
            }
            if (step == Step.FLUSHING) {
                boolean late = System.nanoTime() - flushStart > FLUSH_WAIT_NS;
                drain();
                if (late || isFlushed()) {
                    step = Step.DONE;
                    finish();
                }
            }
            return step == Step.DONE;
        } finally {
            teardown.unlock();
        }
    }

    private void startFlush() {
        // The cause may be waiting in a queue. What the flush itself brings about is not one.
        var _ = device.events.takeAsyncEvents();
        drain();
        boolean orderly;
        lock.lock();
        try {
            causeIsSettled = true;
            orderly = cause == null;
        } finally {
            lock.unlock();
        }
        beforeFlush(orderly);
        boolean flushes = qp.tryMove(C.IBV_QPS_ERR);
        // siw has flushed all that it ever will by the time that call returns.
        flushStart = System.nanoTime() - (flushes && !device.card.isSiw ? 0 : FLUSH_WAIT_NS + 1);
    }

    private boolean isFlushed() {
        lock.lock();
        try {
            return awaited <= 0 && (sharedQueue == null || lastReceiveReached);
        } finally {
            lock.unlock();
        }
    }

    private void finish() {
        // Before as well as after, since some drivers sweep a destroyed pair's completions out of the queue.
        drain();
        device.events.forget(qp.owned, this);
        destroy();
        drain();
        device.pairs.remove(this);
        chain.memory.close();
        receives.memory.close();
        lock.lock();
        try {
            gone = true;
            afterLastCompletion();
            if (!closed) {
                reportEnd(cause);
            }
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
