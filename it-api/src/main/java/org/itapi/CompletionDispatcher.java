package org.itapi;

import java.time.Duration;
import java.util.function.Consumer;

/**
 * The dispatcher of finished operations.
 *
 * <p>Room is reserved when an operation is posted and freed when its completion is consumed, so none is ever lost.
 * Polling also does the provider's work for the dispatcher's endpoints, on the calling thread.
 *
 * <p>Manual: {@code it_evd_create(3)}, {@code it_evd_wait(3)}.
 */
public interface CompletionDispatcher extends EventDispatcher<Completion> {
    /**
     * The fast path: lends up to {@code limit} completions to a handler, and returns how many. It never blocks or
     * allocates, and returns 0 while another thread is polling. The handler may post and close, but not consume from
     * this dispatcher; one that throws has consumed its completion.
     */
    int poll(Consumer<? super CompletionView> handler, int limit);

    /**
     * Sets whether only a solicited receive or a failure makes the dispatcher ready. On hardware, whose completions do
     * not carry that flag, a receive that arrives beside a solicited one may count too.
     */
    void setSolicitedOnly(boolean solicitedOnly);

    /** Tells whether only a solicited receive or a failure makes the dispatcher ready. */
    boolean isSolicitedOnly();

    /**
     * Makes the calling thread this dispatcher's owner, or ends its ownership. Only the owner may then consume from the
     * dispatcher, wait on it, or post to an endpoint's queue that completes on it, and those calls cost less. Another
     * thread's call throws {@link Status#INVALID_STATE}. Any thread may still post shared receives, connect and close, and work goes on while the owner
     * sleeps.
     *
     * @throws ItException {@link Status#INVALID_STATE} if another thread is the owner, the dispatcher has a callback, or
     *     the caller is inside a poll of it
     */
    default void setExclusive(boolean exclusive) {
        throw Unsupported.call(this, "setExclusive");
    }

    /** Tells whether one thread owns this dispatcher. */
    default boolean isExclusive() {
        return false;
    }

    /**
     * Sets how long a blocking call may poll before it sleeps. It polls for less while that does not pay. Zero always
     * sleeps at once. The default is 50 microseconds.
     */
    default void setSpinLimit(Duration limit) {
        throw Unsupported.call(this, "setSpinLimit");
    }
}
