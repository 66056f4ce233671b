package org.itapi.runtime.connection;

import org.itapi.Counter;
import org.itapi.Failure;
import org.itapi.ItException;
import org.itapi.Listener;
import org.itapi.Status;
import org.itapi.runtime.events.QueueDispatcher;
import org.itapi.runtime.events.Unanswered;
import org.itapi.runtime.handle.Deadlines;
import org.jspecify.annotations.Nullable;

/** A request that holds room in a dispatcher until it is answered, exactly once, by the application or for it. */
abstract class PendingRequest implements Unanswered {
    final ListenPoint listener;
    private @Nullable QueueDispatcher<?> dispatcher;
    private Deadlines.@Nullable Timer deadline;
    private @Nullable Failure settled;

    PendingRequest(ListenPoint listener) {
        this.listener = listener;
    }

    /** Tells the peer that the application will not answer. */
    abstract void turnAway();

    public final Listener listener() {
        return listener;
    }

    /** Queues this request, unless the dispatcher is full or something has closed. */
    final synchronized boolean enter(QueueDispatcher<?> requests) {
        listener.unanswered.add(this);
        if (!listener.isOpen() || !requests.admit(this)) {
            listener.unanswered.remove(this);
            return false;
        }
        dispatcher = requests;
        deadline = listener.adapter.deadlines().schedule(listener.options().answerTimeout(), this::expire);
        return true;
    }

    /** Runs the application's answer. If that throws, the request stays unanswered. */
    final synchronized void answer(Runnable answer) {
        if (settled != null) {
            throw new ItException(settled);
        }
        answer.run();
        settle(Failure.of(Status.INVALID_STATE, "The request has been answered already. Answer each once."), false);
    }

    @Override
    public final synchronized void abandon() {
        giveUp(Failure.of(
                Status.CLOSED,
                "The request was rejected when its listener or dispatcher closed. Answer it before closing them."));
    }

    private synchronized void expire() {
        if (settled == null) {
            listener.adapter.totals().count(Counter.REFUSED_REQUESTS);
            giveUp(Failure.of(
                    Status.TIMED_OUT,
                    "The request was rejected after %s with no answer. Answer sooner, or raise the answer timeout."
                            .formatted(listener.options().answerTimeout())));
        }
    }

    private void giveUp(Failure why) {
        if (settled == null) {
            try {
                turnAway();
            } finally {
                settle(why, true);
            }
        }
    }

    private void settle(Failure why, boolean maybeQueued) {
        settled = why;
        if (deadline != null) {
            deadline.cancel();
        }
        if (dispatcher != null) {
            dispatcher.answered(this, maybeQueued);
        }
        listener.unanswered.remove(this);
    }
}
