package org.itapi.runtime.work;

import java.util.Objects;
import org.itapi.Failure;
import org.itapi.ItException;
import org.itapi.Operation;
import org.itapi.PostFlags;
import org.itapi.Status;
import org.itapi.runtime.events.WorkDispatcher;
import org.itapi.runtime.handle.Errors;
import org.itapi.runtime.handle.Log;
import org.itapi.runtime.ring.Immediate;
import org.itapi.runtime.ring.MemoryView;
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

    /** The marks that records must share to be completed as one run. */
    private static final int KIND = UNUSUAL | WorkRecord.OPERATION | WorkRecord.SILENT | WorkRecord.RESERVED;

    public final WorkDispatcher dispatcher;

    final WorkRing ring = new WorkRing();

    private final EndpointQueues endpoint;
    private final boolean sending;
    private int depth;
    private @Nullable Feed feed;
    private @Nullable SeparateImmediate immediate;
    private @Nullable WorkRecord scratch;

    /** Posts before this position are known to have a record, within the depth. */
    private long freeUntil;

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
        freeUntil = 0;
    }

    public int outstanding() {
        return Math.max(0, ring.size());
    }

    public boolean isDispatcherFull() {
        return dispatcher.roomInUse() >= dispatcher.size;
    }

    /** Tells whether an unlink fence keeps posted work from the provider. */
    public boolean isFenced() {
        return feed != null && ring.offered < Math.min(ring.posted, stop);
    }

    /** Returns the record for the next post. Filling it changes nothing until it is committed. */
    WorkRecord draft() {
        long position = ring.posted;
        return position < freeUntil || findFree() ? ring.get(position) : scratch();
    }

    private boolean findFree() {
        if (ring.size() < depth) {
            ring.makeRoom(1);
        }
        freeUntil = ring.reported + Math.min(depth, ring.capacity());
        return ring.posted < freeUntil;
    }

    /** Posts the draft, or returns false if there is no room. */
    boolean commit(WorkRecord draft) {
        if (!reserve(draft)) {
            return false;
        }
        submit(1, sending && draft.flags().has(PostFlags.MORE));
        return true;
    }

    /**
     * Has the provider finish a plain Send, Write or Read within its post, or returns false having changed nothing. With
     * nothing ahead of it and nothing to follow, the operation needs no record.
     */
    boolean finishNow(
            Operation operation,
            MemoryView view,
            long offset,
            long length,
            int key,
            long address,
            long cookie,
            PostFlags flags) {
        SeparateImmediate provider = immediate;
        long local = view.address();
        if (provider == null || holding || local == 0 || flags.has(PostFlags.MORE) || ring.size() != 0) {
            return false;
        }
        int places = flags.has(PostFlags.UNSIGNALLED) ? 0 : 1;
        if (!dispatcher.admit(1, places)) {
            return false;
        }
        boolean finished = false;
        try {
            finished = operation == Operation.SEND
                    ? provider.send(local + offset, length, flags.has(PostFlags.SOLICITED))
                    : provider.transfer(operation == Operation.WRITE, local + offset, length, key, address);
        } finally {
            if (!finished && places > 0) {
                dispatcher.unreserve(places);
            }
        }
        if (finished) {
            endpoint.counters.succeeded(operation, 1, length);
            if (places > 0) {
                int marks = WorkRecord.markOf(operation) | WorkRecord.marksOf(flags);
                dispatcher.addSuccess(endpoint.source, marks, cookie, length);
            }
        }
        return finished;
    }

    /** Finds room for the draft. Follow it with a submit, or with {@link #cancel}. */
    boolean reserve(WorkRecord draft) {
        int reserved = reservation(draft.marks);
        draft.marks |= reserved;
        return ring.posted < freeUntil ? dispatcher.admit(1, reserved == 0 ? 0 : 1) : refuseForDepth();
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
        return ring.size() + count <= depth
                ? dispatcher.admit(count, silentNeedRoom ? count : signalled)
                : refuseForDepth();
    }

    /** Returns the mark that says whether a record with these marks gets a place in the dispatcher. */
    int reservation(int marks) {
        return silentNeedRoom || (marks & WorkRecord.SILENT) == 0 ? WorkRecord.RESERVED : 0;
    }

    private boolean refuseForDepth() {
        dispatcher.requireConsumer();
        return false;
    }

    /** Posts records that are filled and have their room. */
    void submit(int count, boolean more) {
        ring.posted += count;
        if (holding) {
            offerHeld();
        } else {
            ring.offered = ring.posted;
            if (ring.wantsNotice) {
                Objects.requireNonNull(feed).offered(more);
            }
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
    public void attach(WorkQueues pair, @Nullable RingWorker worker) {
        Immediate offered = (worker == null || !sending || !endpoint.mayComplete) ? null : worker.immediate();
        immediate = offered == null ? null : new SeparateImmediate(offered);
        ring.wantsNotice |= worker == null;
        feed = worker == null
                ? new RequestFeed(this, pair, sending)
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
        immediate = null;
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
        Feed to = feed;
        if (to == null) {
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
        if (ring.offered > before || (to instanceof RequestFeed && ring.sent < ring.offered)) {
            to.offered(false);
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

    /** Fails the record on which the provider's post threw, unless it was reported first, and ends the connection. */
    void providerThrew(long position, Throwable thrown) {
        Status status = thrown instanceof OutOfMemoryError ? Status.NO_RESOURCES : Status.PROVIDER_ERROR;
        if (position >= ring.done) {
            WorkRecord record = ring.get(position);
            record.fail(status, 0);
            record.marks |= WorkRecord.DONE;
            collectMarked();
        }
        endpoint.rules.requestRefused(
                Failure.of(status, "The provider's post failed with " + thrown + ". The log has the details."));
        Log.LOG.log(System.Logger.Level.ERROR, "A provider's post failed", thrown);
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

    /** Completes a record that has no position in the ring. */
    void completeAlone(WorkRecord record) {
        boolean asConsumer = dispatcher.isConsumer();
        if (complete(record, asConsumer)) {
            dispatcher.added(asConsumer);
        }
    }

    private void completeDone() {
        boolean asConsumer = dispatcher.isConsumer();
        boolean queued = false;
        try {
            while (ring.reported < ring.done) {
                WorkRecord first = ring.get(ring.reported);
                if (ring.done - ring.reported == 1 || first.has(UNUSUAL)) {
                    queued |= complete(first, asConsumer);
                    ring.reported++;
                } else {
                    queued |= completeRun(first.marks & KIND, asConsumer);
                }
            }
        } finally {
            if (queued) {
                dispatcher.added(asConsumer);
            }
        }
    }

    /** Completes the plain records of one kind that come next, and tells whether they had completions to queue. */
    private boolean completeRun(int kind, boolean asConsumer) {
        long from = ring.reported;
        int most = (int) (ring.done - from);
        int count = 0;
        long bytes = 0;
        for (; count < most && (ring.get(from + count).marks & KIND) == kind; count++) {
            bytes += ring.get(from + count).moved;
        }
        endpoint.counters.succeeded(WorkRecord.reportedAs(kind), count, bytes);
        boolean signalled = (kind & WorkRecord.SILENT) == 0;
        if (signalled) {
            dispatcher.addRun(endpoint.source, ring, from, count, asConsumer);
        } else if ((kind & WorkRecord.RESERVED) != 0) {
            dispatcher.unreserve(count);
        }
        ring.reported = from + count;
        return signalled;
    }

    /** Completes any one record, and tells whether it had a completion to queue. */
    private boolean complete(WorkRecord record, boolean asConsumer) {
        if (!record.has(UNUSUAL)) {
            endpoint.counters.succeeded(record.operation(), 1, record.moved);
        } else if (!accountForUnusual(record)) {
            return false;
        }
        if ((record.marks & (WorkRecord.SILENT | WorkRecord.FAILED)) == WorkRecord.SILENT) {
            cancel(record);
            return false;
        }
        dispatcher.add(endpoint.source, record, asConsumer);
        return true;
    }

    /** Counts a record and settles the link that it carried. Returns false if the next record completes for it. */
    private boolean accountForUnusual(WorkRecord record) {
        if (record.has(WorkRecord.HIDDEN)) {
            return false;
        }
        if (record.has(WorkRecord.FAILED)) {
            endpoint.counters.operationFailed(record.status());
        } else {
            endpoint.counters.succeeded(WorkRecord.reportedAs(record.marks), 1, record.moved);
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
