package org.itapi.runtime;

import org.itapi.Failure;
import org.itapi.ItException;
import org.itapi.Operation;
import org.itapi.PostFlags;
import org.itapi.Status;
import org.itapi.spi.WorkQueues;
import org.jspecify.annotations.Nullable;

/**
 * The unfinished work of one queue, in posting order. It hands requests to the provider when their turn comes, and
 * completes each exactly once, whatever the provider reports or leaves. The endpoint's lock guards it.
 */
final class Ledger {
    final Completions dispatcher;
    private final AbstractEndpoint endpoint;
    private final boolean sending;
    private @Nullable Request[] slots;
    private int depth;
    // Request IDs: head <= issued <= tail.
    private long head;
    private long issued;
    private long tail;
    /** Nothing from here on is issued: a disconnect came first. */
    private long stop = Long.MAX_VALUE;
    /** Nothing is issued until the head gets here: an unlink fence. */
    private long barrier;

    /** The last receive that may have finished ahead of its turn. */
    private long doneAhead;

    private boolean issuing;
    private @Nullable WorkQueues provider;

    Ledger(AbstractEndpoint endpoint, Completions dispatcher, boolean sending, int depth) {
        this.endpoint = endpoint;
        this.dispatcher = dispatcher;
        this.sending = sending;
        this.depth = depth;
        slots = slotsFor(depth);
    }

    /** Sends have one spare entry, for the second half of a Read that unlinks its sink. */
    private @Nullable Request[] slotsFor(int entries) {
        return new Request[Integer.highestOneBit((sending ? entries + 1 : entries) * 2 - 1)];
    }

    /** Changes the depth of an empty ledger. */
    void resize(int newDepth) {
        depth = newDepth;
        slots = slotsFor(newDepth);
    }

    int outstanding() {
        return (int) (tail - head);
    }

    /** Reserves an entry and room for its completion. Follow it with {@link #submit} or {@link #cancel}. */
    @Nullable
    Request claim(Operation operation, long cookie, PostFlags flags) {
        if (tail - head >= depth) {
            return null;
        }
        Request request = entry(tail);
        if (!dispatcher.reserve(1)) {
            return null;
        }
        request.start(tail, operation, cookie, flags);
        return request;
    }

    /** Returns the entry after the claimed one, for an operation that takes two. */
    Request claimSecond(Operation operation, long cookie, PostFlags flags) {
        Request request = entry(tail + 1);
        request.start(tail + 1, operation, cookie, flags);
        return request;
    }

    void cancel() {
        dispatcher.unreserve(1);
    }

    /** Submits a claimed request that names no window. With nothing ahead of it, that may take the ledger no work at all. */
    void submit(Request request) {
        WorkQueues queues = provider;
        if (sending
                && head == tail
                && tail < stop
                && queues != null
                && endpoint.mayComplete
                && request.isUsable()
                && queues.executeNow(request)) {
            if (finish(request)) {
                dispatcher.published();
            } else {
                cancel();
            }
        } else if (!sending && issued == tail && queues != null && !issuing && request.isUsable()) {
            // The usual receive: nothing is held, and no fence applies.
            long id = tail++;
            issued = tail;
            if (!queues.postReceive(request)) {
                issued = Math.max(head, id);
            }
        } else {
            submit(1);
        }
    }

    void submit(int entries) {
        tail += entries;
        if (endpoint.ended) {
            flush();
        } else {
            issue();
        }
    }

    ItException full() {
        return tail - head >= depth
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

    /** Starts to hand requests to a provider, from the oldest. */
    void attach(WorkQueues queues) {
        provider = queues;
        issued = head;
        issue();
    }

    void detach() {
        provider = null;
    }

    /** Issues nothing that is posted from now on. */
    void seal() {
        stop = Math.min(stop, tail);
    }

    boolean isDrained() {
        return head >= stop;
    }

    void issue() {
        if (issuing) {
            return;
        }
        issuing = true;
        try {
            while (issued < tail && issued < stop && head >= barrier && issueNext()) {}
        } finally {
            issuing = false;
        }
    }

    private boolean issueNext() {
        WorkQueues queues = provider;
        long id = issued;
        Request request = entry(id);
        boolean fenced = request.flags().has(PostFlags.UNLINK_FENCE);
        if (queues == null || (fenced && head < id)) {
            return false;
        }
        if (!request.isUsable()) {
            return refuse(request);
        }
        issued++;
        if (request.binding != null && !request.binding.hasTarget()) {
            // An unlink of a window that was unlinked by force meanwhile.
            completed(id);
        } else if (!(sending ? queues.postSend(request) : queues.postReceive(request))) {
            issued = Math.max(head, id);
            return false;
        }
        if (fenced) {
            barrier = id + 1;
        }
        return true;
    }

    private boolean refuse(Request request) {
        issued++;
        failed(request.id, Status.LOCAL_ACCESS, 0);
        endpoint.requestRefused(Failure.of(
                Status.LOCAL_ACCESS,
                "A posted %s names a region, window or address handle that was closed. Keep it until the operation completes."
                        .formatted(request.operation())));
        return true;
    }

    /** Returns an unfinished request that the provider has, or null for any other ID. */
    @Nullable
    Request find(long id) {
        return id >= head && id < issued ? entry(id) : null;
    }

    void received(long id, long length, int flags, int data) {
        Request request = find(id);
        if (request == null) {
            return;
        }
        request.received(length, flags, data);
        // The usual case, which needs no search for what else is finished.
        if (id == head
                && issued == tail
                && endpoint.mayComplete
                && id >= doneAhead
                && request.status == Request.SUCCESS) {
            head++;
            finish(request);
            dispatcher.published();
        } else {
            doneAhead = Math.max(doneAhead, id);
            retire();
        }
    }

    void completed(long id) {
        Request request = find(id);
        if (request != null) {
            request.marks |= Request.DONE;
            retire();
        }
    }

    void completedThrough(long id) {
        for (long each = head; each <= id && each < issued; each++) {
            entry(each).marks |= Request.DONE;
        }
        retire();
    }

    void failed(long id, Status status, long vendorCode) {
        Request request = find(id);
        if (request != null) {
            request.fail(status, vendorCode);
            doneAhead = Math.max(doneAhead, id);
            request.marks |= Request.DONE;
            retire();
        }
    }

    /** Completes the finished requests at the head. A connection's failed one waits for the flush, which knows the cause. */
    void retire() {
        if (!endpoint.mayComplete) {
            return;
        }
        long first = head;
        int silent = 0;
        int queued = 0;
        for (; head < issued; head++) {
            Request request = entry(head);
            if (!request.has(Request.DONE) || (request.status != Request.SUCCESS && endpoint.failureEndsAll())) {
                break;
            }
            if (!request.has(Request.HIDDEN)) {
                if (finish(request)) {
                    queued++;
                } else {
                    silent++;
                }
            }
        }
        if (silent > 0) {
            dispatcher.unreserve(silent);
        }
        if (queued > 0) {
            dispatcher.published();
        }
        if (head > first && (issued < tail || head >= stop)) {
            issue();
            endpoint.ledgerAdvanced();
        }
    }

    /** Completes all that is left as failed. The provider has let go of it. */
    void flush() {
        provider = null;
        for (; head < tail; head++) {
            Request request = entry(head);
            request.fail(Status.FLUSHED, 0);
            if (request.has(Request.HIDDEN)) {
                entry(head + 1).fail(request.outcome(), request.vendorCode);
            } else {
                finish(request);
            }
        }
        issued = tail;
        stop = Long.MAX_VALUE;
        dispatcher.published();
    }

    /** Counts a request and queues its completion, unless it is a silent success. */
    private boolean finish(Request request) {
        endpoint.account(request);
        if (request.status == Request.SUCCESS && request.has(Request.SILENT)) {
            return false;
        }
        dispatcher.add(endpoint, request);
        return true;
    }

    /** Entries are made on first use, so that an endpoint that posts little stays small. */
    private Request entry(long id) {
        int index = (int) id & (slots.length - 1);
        Request request = slots[index];
        if (request == null) {
            request = new Request();
            slots[index] = request;
        }
        return request;
    }
}
