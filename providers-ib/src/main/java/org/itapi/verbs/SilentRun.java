package org.itapi.verbs;

import org.itapi.Operation;
import org.itapi.PostFlags;
import org.itapi.spi.WorkRequest;
import org.jspecify.annotations.Nullable;

/**
 * The newest requests of a send queue, if they asked the device for no completion. Only a later completion shows that they
 * are done, so when no request follows them a closer does: an empty Write. The endpoint's lock guards it.
 */
final class SilentRun {
    /** The places in the send queue for closers: one after a pause, and one at the connection's end. */
    static final int CLOSERS = 2;

    /** Links the runs that wait for their completion queue's tick. */
    @Nullable
    SilentRun next;

    private final Queues pair;
    private final VerbsCompletionQueue queue;
    private final int signalEvery;
    private int length;
    private long lastId;
    private int closers;
    private boolean awaitsTick;

    SilentRun(Queues pair, VerbsCompletionQueue queue, int signalEvery) {
        this.pair = pair;
        this.queue = queue;
        // So that a full queue always holds a request that will complete.
        this.signalEvery = Math.min(signalEvery, pair.owner.options().sendDepth() / 2);
    }

    /** Tells whether a chain of this length, which ends with this request, may join the run. */
    boolean admits(WorkRequest last, int requests) {
        return length + requests < signalEvery
                && last.flags().has(PostFlags.UNSIGNALLED)
                && (last.operation() == Operation.SEND || last.operation() == Operation.WRITE);
    }

    void extend(int requests, long id) {
        length += requests;
        lastId = id;
        awaitTick();
    }

    /** Notes that a signalled request has followed. */
    void ended() {
        length = 0;
    }

    void closerCompleted() {
        closers--;
    }

    /** Closes the run if no closer is under way, and returns the next run in line. Called without the lock. */
    @Nullable
    SilentRun tick() {
        pair.lock.lock();
        try {
            SilentRun following = next;
            next = null;
            awaitsTick = false;
            if (length > 0 && !pair.isEnding()) {
                if (closers == 0) {
                    close();
                } else {
                    awaitTick();
                }
            }
            return following;
        } finally {
            pair.lock.unlock();
        }
    }

    void close() {
        if (length > 0) {
            length = 0;
            closers++;
            pair.postCloser(lastId);
        }
    }

    private void awaitTick() {
        if (!awaitsTick) {
            awaitsTick = true;
            queue.closeAtTick(this);
        }
    }
}
