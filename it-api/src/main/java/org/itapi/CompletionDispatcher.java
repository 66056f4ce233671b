package org.itapi;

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
}
