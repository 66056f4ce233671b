package org.itapi.runtime.ring;

import org.itapi.spi.CompletionQueue;

/**
 * A completion queue on whose descriptors a waiting thread can sleep, so that the peer's message wakes that very thread.
 * One thread at a time is the sleeper. Polls leave this queue armed for as long as somebody waits.
 */
public interface WaitableQueue extends CompletionQueue {
    /** Names the consumers, before the first poll. */
    void serve(Consumers consumers);

    /** Tells whether a consumer with a backlog must poll all the same, or the provider's thread will take it for absent. */
    boolean isPollDue();

    /** Makes the caller the sleeper, or returns false if there is one or the provider has nothing to sleep on. */
    boolean beginSleeping();

    /** Does the work that is ready, and has all further work wake the sleeper. */
    void armForSleeper();

    /**
     * Blocks for up to so many milliseconds, 1 or more, and does the work that woke it. An interrupt ends it. Returns
     * false once traffic has stopped and the provider's thread watches everything again: the caller should park instead.
     */
    boolean sleep(int millis);

    /** Makes the current or the next {@link #sleep} return. Any thread may call it. */
    void wakeSleeper();

    /** Ends the caller's turn. If others still wait, {@link #arm()} must follow. */
    void endSleeping();
}
