package org.itapi.spi;

/**
 * Where the work of some queue pairs finishes. Completions are reported to each pair's {@link WorkOwner}, on whichever
 * thread finds them.
 *
 * <p>When nobody has polled for a few milliseconds, the provider must carry on in the background as if armed, since a
 * disconnect or a fence may be waiting for a completion.
 */
public interface CompletionQueue extends Resource {
    /**
     * Does the work that is ready, on the caller's thread, and reports roughly {@code limit} completions at most. It
     * never blocks or allocates, and its cost does not grow with idle queue pairs.
     *
     * <p>Several threads may call at once, holding no endpoint's lock, and even during or after {@link #close()}. One
     * that finds another at work may just return.
     */
    void poll(int limit);

    /**
     * Says that the caller is about to sleep: until the next poll, the provider reports from its own thread without
     * delay, work that is already waiting included. Called as {@link #poll} is.
     */
    void arm();

    /**
     * Says whether the consumer waits only for solicited receives. It matters to a device whose completions lack that
     * flag, which then has to find out through its solicited-only notification.
     */
    default void setSolicitedOnly(boolean solicitedOnly) {}
}
