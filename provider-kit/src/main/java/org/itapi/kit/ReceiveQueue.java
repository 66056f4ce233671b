package org.itapi.kit;

import java.time.Duration;
import org.itapi.Counter;
import org.itapi.Operation;
import org.itapi.Status;
import org.itapi.runtime.jvm.RunClock;
import org.itapi.runtime.ring.RingOwner;
import org.itapi.runtime.ring.WorkRecord;
import org.itapi.runtime.ring.WorkRing;
import org.itapi.spi.QueuePairOwner;
import org.itapi.spi.WorkOwner;
import org.itapi.spi.WorkRequest;
import org.jspecify.annotations.Nullable;

/**
 * Matches arriving messages with posted receives, the pair's own or shared ones, and times the wait when there is none.
 * Use it under the endpoint's lock.
 */
public final class ReceiveQueue {
    private final SoftQueuePair pair;
    private final QueuePairOwner owner;

    private final @Nullable SharedReceives shared;

    /** Holds the receives that come by posts. It also takes the shared ring's place once the connection has ended. */
    private final WorkRing own = new WorkRing();

    private WorkRing ring = own;
    private @Nullable WorkRequest taken;
    private boolean waiting;
    private long waitingSinceNs;
    private boolean expired;
    private ProgressThread.@Nullable Timer timer;

    ReceiveQueue(SoftQueuePair pair, QueuePairOwner owner) {
        this.pair = pair;
        this.owner = owner;
        shared = (SharedReceives) owner.sharedQueue().orElse(null);
    }

    /**
     * Returns the receive for the message that is arriving, the same one until {@link #complete}. Null means that none is
     * posted: hold the input, and the pair gets a step when one is, or when the wait is over and this throws a {@link Fault}.
     */
    public @Nullable WorkRequest current() {
        WorkRequest request;
        if (shared == null) {
            request = ring.done < ring.offered ? ring.get(ring.done).request() : null;
        } else if (ring.paused) {
            return null;
        } else {
            request = taken != null ? taken : shared.take(pair, waiting);
            taken = request;
        }
        if (request == null) {
            await();
        } else if (waiting) {
            stopWaiting();
        }
        return request;
    }

    /** Completes the receive from {@link #current()}, with the arguments of {@link WorkOwner#received}. */
    public void complete(long length, int flags, int data) {
        WorkRequest byId = taken;
        if (byId != null) {
            taken = null;
        } else if (ring.done < ring.offered) {
            WorkRecord record = ring.get(ring.done++);
            record.received(length, flags, data);
            byId = record.standsFor;
            own.reported = own.done;
        }
        if (byId != null) {
            owner.received(byId.id(), length, flags, data);
        }
        pair.collectUnlessStepping();
    }

    /** Tells whether a message is waiting for a receive. */
    public boolean isWaiting() {
        return waiting;
    }

    /** Returns how many receives this pair could take now, counting the current one. */
    public int available() {
        return shared == null ? (int) (ring.offered - ring.done) : shared.available() + (taken == null ? 0 : 1);
    }

    void add(WorkRequest request) {
        own.offerStandIn(request);
    }

    void share(WorkRing runtimes) {
        ring = runtimes;
        ring.wantsNotice = false;
    }

    /** Hands back a shared receive that was taken, and forgets the pair's own, which the runtime flushes. */
    void abandon(@Nullable Fault fault) {
        WorkRequest blamed = fault == null ? null : fault.request();
        if (fault != null && blamed != null && blamed.operation() == Operation.RECEIVE) {
            owner.receiveFailed(blamed.id(), fault.failure().status(), 0);
        } else if (taken != null) {
            owner.receiveFailed(taken.id(), Status.FLUSHED, 0);
        }
        taken = null;
        ring = own;
        own.restartAt(own.posted);
        if (shared != null && waiting) {
            shared.leave(pair);
        }
        if (waiting) {
            stopWaiting();
        }
        if (timer != null) {
            timer.cancel();
        }
    }

    private void stopWaiting() {
        waiting = false;
        ring.wantsNotice = false;
        if (owner instanceof RingOwner runtime) {
            runtime.receiverWaited(waitingSinceNs);
        }
    }

    private void await() {
        if (!waiting) {
            waiting = true;
            ring.wantsNotice = true;
            expired = owner.receiverTimeout().isZero();
            waitingSinceNs = RunClock.nanos();
            owner.count(Counter.RECEIVER_WAITS);
            // One timer serves a run of short waits, which are common when a sender outruns its receiver.
            if (timer == null) {
                timer = pair.after(owner.receiverTimeout(), this::checkDeadline);
            }
        }
        if (expired) {
            throw new Fault(
                    Fault.Reason.NO_RECEIVE,
                    "A message waited %d ms and no receive was posted. Post receives ahead of the sender, or raise the receiver timeout."
                            .formatted(owner.receiverTimeout().toMillis()));
        }
    }

    private void checkDeadline() {
        timer = null;
        if (waiting) {
            Duration left = owner.receiverTimeout().minusNanos(RunClock.since(waitingSinceNs));
            expired = !left.isPositive();
            if (!expired) {
                timer = pair.after(left, this::checkDeadline);
            }
        }
    }
}
