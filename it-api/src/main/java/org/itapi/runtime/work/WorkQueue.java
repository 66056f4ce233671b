package org.itapi.runtime.work;

import org.itapi.Failure;
import org.itapi.ItException;
import org.itapi.Operation;
import org.itapi.PostFlags;
import org.itapi.Status;
import org.itapi.runtime.events.WorkDispatcher;
import org.itapi.runtime.handle.Errors;
import org.itapi.runtime.ring.RingWorker;
import org.itapi.runtime.ring.WorkRecord;
import org.itapi.runtime.ring.WorkRing;
import org.itapi.spi.WorkOwner;
import org.itapi.spi.WorkQueues;
import org.jspecify.annotations.Nullable;

/**
 * The runtime's side of one {@link WorkRing}. It admits posts, offers them to the provider when their turn comes, and
 * completes each exactly once, whatever the provider finishes or leaves. The endpoint's lock guards it.
 */
public final class WorkQueue {
    private static final long NEVER = Long.MAX_VALUE;

    /** The marks of a record that needs more than a count and a completion. */
    private static final int UNUSUAL = WorkRecord.FAILED | WorkRecord.HIDDEN | WorkRecord.LINK | WorkOwner.UNLINKED;

    public final WorkDispatcher dispatcher;

    final WorkRing ring = new WorkRing();

    private final EndpointQueues endpoint;
    private final boolean sending;
    private int depth;
    private @Nullable Feed feed;
    private @Nullable WorkRecord scratch;

    /** Whether a new post must wait its turn in {@link #offerHeld}. */
    private boolean holding = true;

    /** Whether silent operations reserve room too: a device's own completion queue may need it. */
    private boolean silentNeedRoom = true;

    /** Where the application disconnected. Records from here on are flushed, not offered. */
    private long stop = NEVER;

    /** An unlink fence: nothing more is offered until the records before this are reported. */
    private long barrier;

    WorkQueue(EndpointQueues endpoint, WorkDispatcher dispatcher, boolean sending, int depth) {
        this.endpoint = endpoint;
        this.dispatcher = dispatcher;
        this.sending = sending;
        this.depth = depth;
    }

    void setDepth(int newDepth) {
        depth = newDepth;
    }

    public int outstanding() {
        return Math.max(0, ring.size());
    }

    /** Returns the record for the next post. Filling it changes nothing until it is committed. */
    WorkRecord draft() {
        if (ring.size() >= depth) {
            return scratch();
        }
        ring.makeRoom(1);
        return ring.get(ring.posted);
    }

    /** Posts the draft, or returns false if there is no room. */
    boolean commit(WorkRecord draft) {
        if (!reserve(draft)) {
            return false;
        }
        submit(1, draft.flags().has(PostFlags.MORE));
        return true;
    }

    /** Finds room for the draft. Follow it with a submit, or with {@link #cancel}. */
    boolean reserve(WorkRecord draft) {
        int reserved = reservation(draft.marks);
        draft.marks |= reserved;
        return admit(1, reserved == 0 ? 0 : 1);
    }

    void cancel(WorkRecord draft) {
        if (draft.has(WorkRecord.RESERVED)) {
            dispatcher.unreserve(1);
        }
    }

    /** Tells whether so many records fit the queue now. If so, those after the posted ones may be filled as drafts. */
    boolean makeRoom(int count) {
        if (count > Math.min(depth, dispatcher.size)) {
            throw Errors.of(
                    Status.LIMIT_EXCEEDED,
                    "%d operations can never fit a queue of %d with a dispatcher of %d. Post fewer at once, or raise both sizes.",
                    count,
                    depth,
                    dispatcher.size);
        }
        boolean fits = ring.size() + count <= depth;
        if (fits) {
            ring.makeRoom(count);
        }
        return fits;
    }

    /** Finds room for several drafts, of which some are signalled. Follow it with {@link #submit}. */
    boolean reserve(int count, int signalled) {
        return admit(count, silentNeedRoom ? count : signalled);
    }

    /** Returns the mark that says whether a record with these marks gets a place in the dispatcher. */
    int reservation(int marks) {
        return silentNeedRoom || (marks & WorkRecord.SILENT) == 0 ? WorkRecord.RESERVED : 0;
    }

    private boolean admit(int count, int reserved) {
        if (ring.size() + count > depth) {
            dispatcher.requireConsumer();
            return false;
        }
        return dispatcher.admit(count, reserved);
    }

    /** Posts records that are filled and have their room. */
    void submit(int count, boolean more) {
        ring.posted += count;
        Feed provider = feed;
        if (holding || provider == null) {
            offerHeld();
        } else {
            ring.offered = ring.posted;
            provider.offered(more);
        }
    }

    /** Posts records that may carry an unlink fence. */
    void submitFenced(int count) {
        holding = true;
        submit(count, false);
    }

    ItException full() {
        return ring.size() >= depth
                ? Errors.of(
                        Status.QUEUE_FULL,
                        "The %s queue holds its %d operations. Wait for a completion, or raise the depth in EndpointOptions.",
                        sending ? "send" : "receive",
                        depth)
                : Errors.of(
                        Status.QUEUE_FULL,
                        "The dispatcher has no room: %d of %d places are reserved. Take completions, or make a larger dispatcher.",
                        dispatcher.roomInUse(),
                        dispatcher.size);
    }

    /** Starts to offer work, from the oldest: to a provider that works on the ring if there is one, or else by posts. */
    public void attach(WorkQueues provider, @Nullable RingWorker worker) {
        feed = worker == null
                ? new RequestFeed(this, provider, sending)
                : sending ? worker::sendsOffered : _ -> worker.receivesOffered();
        silentNeedRoom = worker == null;
        ring.offered = ring.reported;
        ring.sent = ring.reported;
        ring.done = ring.reported;
        offerHeld();
    }

    /** Offers nothing more. What the provider has, it may still finish. */
    public void detach() {
        feed = null;
        holding = true;
        silentNeedRoom = true;
    }

    boolean isFedBy(Feed candidate) {
        return candidate.equals(feed);
    }

    /** Offers nothing that is posted from now on. */
    public void seal() {
        stop = Math.min(stop, ring.posted);
        holding = true;
    }

    public boolean isDrained() {
        return ring.reported >= stop;
    }

    /** Offers the records whose turn has come, and those again that the provider turned down. */
    void offerHeld() {
        if (endpoint.ended) {
            flush();
            return;
        }
        Feed provider = feed;
        if (provider == null) {
            return;
        }
        long before = ring.offered;
        while (ring.offered < Math.min(ring.posted, stop) && ring.reported >= barrier) {
            if (ring.get(ring.offered).flags().has(PostFlags.UNLINK_FENCE)) {
                if (ring.reported < ring.offered) {
                    break;
                }
                barrier = ring.offered + 1;
            }
            ring.offered++;
        }
        holding = ring.offered < ring.posted || stop != NEVER || ring.reported < barrier;
        if (ring.offered > before || (provider instanceof RequestFeed && ring.sent < ring.offered)) {
            provider.offered(false);
        }
    }

    /** Fails a record that must not reach the provider. */
    void refuse(WorkRecord record) {
        Operation operation = record.operation();
        record.fail(Status.LOCAL_ACCESS, 0);
        record.marks |= WorkRecord.DONE;
        collectMarked();
        endpoint.rules.requestRefused(Failure.of(
                Status.LOCAL_ACCESS,
                "A posted %s names a region, window or address handle that was closed. Keep it until the operation completes."
                        .formatted(operation)));
    }

    /** Completes the records that were reported by ID. A connection's failed one waits for the flush, which knows the cause. */
    void collectMarked() {
        passMarked();
        long before = ring.reported;
        collect();
        if (ring.reported > before && ring.sent < ring.offered) {
            offerHeld();
        }
    }

    /** Moves the {@code done} cursor past the records that were reported by ID. */
    void passMarked() {
        while (ring.done < ring.sent) {
            WorkRecord record = ring.get(ring.done);
            if (!record.has(WorkRecord.DONE) || (record.has(WorkRecord.FAILED) && endpoint.failureEndsAll)) {
                break;
            }
            ring.done++;
        }
    }

    /** Completes the records that are done. */
    void collect() {
        if (ring.reported < ring.done && endpoint.mayComplete) {
            completeDone();
            if (holding && sending) {
                offerHeld();
                endpoint.rules.sendsAdvanced();
            }
        }
    }

    /** Completes all that is left as failed. The provider has let go of it. */
    void flush() {
        detach();
        for (long position = endpoint.mayComplete ? ring.done : ring.reported; position < ring.posted; position++) {
            WorkRecord record = ring.get(position);
            // A message that has filled a shared receive is not lost for the failure of an earlier one.
            if (!(record.has(WorkRecord.SHARED) && endpoint.mayComplete)) {
                record.fail(Status.FLUSHED, 0);
            }
            if (record.has(WorkRecord.HIDDEN)) {
                ring.get(position + 1).fail(record.status(), record.vendorCode());
            }
        }
        ring.offered = ring.posted;
        ring.sent = ring.posted;
        ring.done = ring.posted;
        ring.paused = false;
        stop = NEVER;
        completeDone();
    }

    /** Completes a record that is not in the ring. */
    void completeAlone(WorkRecord record) {
        endpoint.counters.operationFailed(record.status());
        dispatcher.add(endpoint.source, record, false);
        dispatcher.added(false);
    }

    private void completeDone() {
        boolean asConsumer = dispatcher.isConsumer();
        boolean queued = false;
        int unused = 0;
        try {
            for (long end = ring.done; ring.reported < end; ring.reported++) {
                WorkRecord record = ring.get(ring.reported);
                if (!record.has(UNUSUAL)) {
                    endpoint.counters.succeeded(record.operation(), record.moved);
                } else if (!accountForUnusual(record)) {
                    continue;
                }
                if ((record.marks & (WorkRecord.SILENT | WorkRecord.FAILED)) != WorkRecord.SILENT) {
                    dispatcher.add(endpoint.source, record, asConsumer);
                    queued = true;
                } else if (record.has(WorkRecord.RESERVED)) {
                    unused++;
                }
            }
        } finally {
            if (unused > 0) {
                dispatcher.unreserve(unused);
            }
            if (queued) {
                dispatcher.added(asConsumer);
            }
        }
    }

    /** Counts a record and settles the link that it carried. Returns false if the next record completes for it. */
    private boolean accountForUnusual(WorkRecord record) {
        if (record.has(WorkRecord.HIDDEN)) {
            return false;
        }
        if (record.has(WorkRecord.FAILED)) {
            endpoint.counters.operationFailed(record.status());
        } else {
            endpoint.counters.succeeded(record.reportedAs(), record.moved);
        }
        if (record.has(WorkRecord.LINK)) {
            record.settleLink();
        }
        if (record.has(WorkOwner.UNLINKED)) {
            endpoint.memory.unlinkedByPeer(record.data);
        }
        return true;
    }

    /** Returns a record outside the ring, in which a post that has no room can still check its arguments. */
    WorkRecord scratch() {
        WorkRecord record = scratch != null ? scratch : new WorkRecord();
        scratch = record;
        return record;
    }
}
