package org.itapi.kit;

import java.time.Duration;
import java.util.Set;
import org.itapi.Operation;
import org.itapi.PostFlags;
import org.itapi.Status;
import org.itapi.runtime.jvm.RunClock;
import org.itapi.runtime.ring.WaitReason;
import org.itapi.runtime.ring.WorkRecord;
import org.itapi.runtime.ring.WorkRing;
import org.itapi.spi.WorkOwner;
import org.itapi.spi.WorkRequest;
import org.jspecify.annotations.Nullable;

/**
 * A pair's posted operations: it says which may leave next, carries out links and unlinks, and completes all in order.
 *
 * <p>A transport loops on {@link #next()}, and calls {@link #sent} once a request's buffer has been read to its end. The
 * peer must answer requests in the order that they left. Use it under the endpoint's lock.
 */
public final class SendQueue {
    private static final Duration RETRY = Duration.ofMillis(1);

    private final SoftQueuePair pair;
    private final WorkOwner owner;

    /** Holds the requests that come by posts. It also takes the shared ring's place once the connection has ended. */
    private final WorkRing own = new WorkRing();

    private WorkRing ring = own;
    private int reads;
    private int readDepth = 1;
    private @Nullable Grant retiring;
    private long retiringSinceNs;
    private boolean retryPending;

    SendQueue(SoftQueuePair pair, WorkOwner owner) {
        this.pair = pair;
        this.owner = owner;
    }

    /** Tells whether an operation gets an answer, and so counts against the read depths: all but Sends, Writes and local ones. */
    public static boolean isAnswered(Operation operation) {
        return operation != Operation.SEND
                && operation != Operation.WRITE
                && operation != Operation.LINK
                && operation != Operation.UNLINK;
    }

    /** Sets the negotiated outbound read depth. */
    public void setReadDepth(int depth) {
        readDepth = depth;
    }

    /** Returns the request to transmit, the same one until {@link #sent}; or null if none is posted or its turn has not come. */
    public @Nullable WorkRequest next() {
        while (ring.sent < ring.offered) {
            WorkRequest request = at(ring.sent);
            Operation operation = request.operation();
            if (reads > 0
                    && (request.flags().has(PostFlags.READ_FENCE) || (reads >= readDepth && isAnswered(operation)))) {
                return null;
            }
            if (operation != Operation.LINK && operation != Operation.UNLINK) {
                return request;
            }
            if (!relink(request)) {
                return null;
            }
            sent(false);
        }
        return null;
    }

    /** Moves past the request from {@link #next()}. It is complete now, or when {@link #answered()}. */
    public void sent(boolean awaitAnswer) {
        if (ring.sent == ring.offered) {
            return; // The connection has ended meanwhile.
        }
        if (awaitAnswer) {
            ring.get(ring.sent).marks |= WorkRecord.AWAITS_ANSWER;
            reads += isAnswered(at(ring.sent).operation()) ? 1 : 0;
        } else if (ring.done == ring.sent) {
            ring.done++;
        }
        ring.sent++;
    }

    /** Returns the oldest request that awaits its answer, or null. */
    public @Nullable WorkRequest awaited() {
        return ring.done < ring.sent ? at(ring.done) : null;
    }

    /** Completes the request from {@link #awaited()}. */
    public void answered() {
        if (isAnswered(at(ring.done).operation())) {
            reads--;
        }
        do {
            ring.done++;
        } while (ring.done < ring.sent && !ring.get(ring.done).has(WorkRecord.AWAITS_ANSWER));
    }

    /** Returns the request with an ID if it has started to leave and is not complete, to blame it for a peer's error. */
    public @Nullable WorkRequest unfinished(long id) {
        return id >= ring.done && id <= ring.sent && id < ring.offered ? at(id) : null;
    }

    /** Returns the oldest request that has not left in full, or null. */
    public @Nullable WorkRequest unsent() {
        return ring.sent < ring.offered ? at(ring.sent) : null;
    }

    /** Tells whether a posted request has not left yet. */
    public boolean hasUnsent() {
        return ring.sent < ring.offered;
    }

    /** Returns how many posted requests have not left yet. */
    public int unsentCount() {
        return (int) (ring.offered - ring.sent);
    }

    /** Has what is complete reported, in one batch. Call it at the end of {@code transmit}. */
    @SuppressWarnings("ReferenceEquality")
    public void report() {
        if (ring != own) {
            pair.collectUnlessStepping();
        } else if (own.reported < own.done) {
            own.reported = own.done;
            owner.sendsCompletedThrough(own.done - 1);
        }
    }

    /** Says why {@link #next()} gives nothing, or else that the transport has not taken it. */
    void explainWaits(Set<WaitReason> reasons) {
        WorkRequest request = unsent();
        if (request == null) {
            return;
        }
        if (reads > 0 && request.flags().has(PostFlags.READ_FENCE)) {
            reasons.add(WaitReason.FENCE);
        } else if (reads > 0 && reads >= readDepth && isAnswered(request.operation())) {
            reasons.add(WaitReason.READ_DEPTH);
        } else {
            reasons.add(retiring != null ? WaitReason.KEY_IN_USE : WaitReason.NO_ROOM);
        }
    }

    void share(WorkRing runtimes) {
        ring = runtimes;
    }

    void add(WorkRequest request) {
        if (own.size() == 0) {
            // An endpoint's IDs go on from its last connection.
            own.restartAt(request.id());
        }
        own.offerStandIn(request);
    }

    /** Reports what is complete, and lets go of the rest, which the runtime flushes. */
    void abandon() {
        ring = own;
        report();
        own.restartAt(own.reported);
        reads = 0;
    }

    private WorkRequest at(long position) {
        return ring.get(position).request();
    }

    /** Carries out a link or an unlink, and tells whether the key that it revoked is out of use. */
    private boolean relink(WorkRequest request) {
        if (retiring == null) {
            WindowKey link = WindowKey.of(request.target());
            retiring = request.operation() == Operation.LINK ? link.link(request, pair) : link.unlink(request.key());
            if (retiring == null) {
                return true;
            }
            retiring.zone.awaitStepsBeside(pair, retiring);
            retiringSinceNs = RunClock.nanos();
        }
        Grant old = retiring;
        KeyTable keys = old.zone.keys;
        if (!keys.mirror.isInUse(old)) {
            retiring = null;
            return true;
        }
        if (keys.hasStalled(retiringSinceNs)) {
            keys.mirror.evictUsers(old);
            throw new Fault(
                            Status.PEER_STALLED,
                            "A peer was still using the key %d ms after its unlink, and may yet touch the memory. Close the region, or raise the stall timeout."
                                    .formatted(keys.stallTimeout.toMillis()))
                    .blame(request);
        }
        if (!retryPending) {
            retryPending = true;
            pair.after(RETRY, () -> retryPending = false);
        }
        return false;
    }
}
