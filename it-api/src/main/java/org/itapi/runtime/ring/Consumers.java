package org.itapi.runtime.ring;

/** What a {@link WaitableQueue} may ask about its dispatcher's consumers, from any thread. */
public interface Consumers {
    /** Tells whether a thread, a task or a channel waits for a completion. It becomes true before the queue is armed. */
    boolean isWaitedOn();

    /** Returns how many completions are queued. */
    int pending();
}
