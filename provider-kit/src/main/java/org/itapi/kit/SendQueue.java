package org.itapi.kit;

import java.time.Duration;
import org.itapi.Operation;
import org.itapi.PostFlags;
import org.itapi.Status;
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
    private final RequestRing ring;
    private final boolean[] awaitsAnswer;
    // Positions are request IDs: reported <= done <= cursor <= tail.
    private long reported;
    private long done;
    private long cursor;
    private long tail;
    private int reads;
    private int readDepth = 1;
    private @Nullable Grant retiring;
    private long retiringSinceNs;
    private boolean retryPending;

    SendQueue(SoftQueuePair pair, WorkOwner owner) {
        this.pair = pair;
        this.owner = owner;
        ring = new RequestRing(owner.options().sendDepth() + 1);
        awaitsAnswer = new boolean[ring.capacity()];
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
        while (cursor < tail) {
            WorkRequest request = ring.get(cursor);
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
        awaitsAnswer[slot(cursor)] = awaitAnswer;
        if (!awaitAnswer && done == cursor) {
            done++;
        } else if (awaitAnswer && isAnswered(ring.get(cursor).operation())) {
            reads++;
        }
        cursor++;
    }

    /** Returns the oldest request that awaits its answer, or null. */
    public @Nullable WorkRequest awaited() {
        return done < cursor ? ring.get(done) : null;
    }

    /** Completes the request from {@link #awaited()}. */
    public void answered() {
        if (isAnswered(ring.get(done).operation())) {
            reads--;
        }
        do {
            done++;
        } while (done < cursor && !awaitsAnswer[slot(done)]);
    }

    /** Returns the request with an ID if it has started to leave and is not complete, to blame it for a peer's error. */
    public @Nullable WorkRequest unfinished(long id) {
        return id >= done && id <= cursor && id < tail ? ring.get(id) : null;
    }

    /** Returns the oldest request that has not left in full, or null. */
    public @Nullable WorkRequest unsent() {
        return cursor < tail ? ring.get(cursor) : null;
    }

    /** Tells whether a posted request has not left yet. */
    public boolean hasUnsent() {
        return cursor < tail;
    }

    /** Reports what is complete, in one batch. Call it at the end of {@code transmit}. */
    public void report() {
        if (reported < done) {
            reported = done;
            owner.sendsCompletedThrough(done - 1);
        }
    }

    void add(WorkRequest request) {
        if (reported == tail) {
            // An endpoint's IDs go on from its last connection.
            reported = request.id();
            done = reported;
            cursor = reported;
            tail = reported;
        }
        ring.set(tail++, request);
    }

    /** Reports what is complete, and forgets the rest, which the runtime flushes. */
    void abandon() {
        report();
        cursor = done;
        tail = done;
        reads = 0;
    }

    private int slot(long position) {
        return (int) position & (awaitsAnswer.length - 1);
    }

    /** Carries out a link or an unlink, and tells whether the key that it revoked is out of use. */
    private boolean relink(WorkRequest request) {
        if (retiring == null) {
            Link link = Link.of(request.target());
            retiring = request.operation() == Operation.LINK ? link.link(request, pair) : link.unlink(request.key());
            if (retiring == null) {
                return true;
            }
            pair.awaitOthers(retiring);
            retiringSinceNs = System.nanoTime();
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
