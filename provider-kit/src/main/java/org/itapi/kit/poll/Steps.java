package org.itapi.kit.poll;

/** What an {@link Attendance} has its queue pair do. All but the first two are called under the endpoint's lock. */
public interface Steps {
    /** Tells whether work was left for a later step. A stale answer only delays that. */
    boolean isPending();

    /** Tells whether a step might find anything to do. */
    boolean mayHaveWork();

    /** Takes a step, and asks for wake-ups afterwards if the pair is watched. */
    void step(boolean receive);

    /** Stops the wake-ups. */
    void unwatch();

    /** Hears that there has been no traffic for a while. */
    void idled();
}
