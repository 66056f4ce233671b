package org.itapi;

/**
 * A finished operation, lent to a handler. It is valid only until the handler returns.
 *
 * <p>Manual: {@code it_completion(3)}.
 */
public interface CompletionView extends CompletionFields {
    /** Returns a completion that can be kept. */
    Completion copy();
}
