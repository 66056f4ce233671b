package org.itapi.kit.poll;

import org.jspecify.annotations.Nullable;

/** A queue pair whose descriptor can move between the adapter's thread and its dispatcher's {@link ReadySet}. */
public interface Movable {
    /** Has wake-ups go to a set, or to the adapter's thread if that is null. Called under the endpoint's lock. */
    void watchThrough(@Nullable ReadySet set);

    /** Returns how many such pairs a poll should look at one by one. It asks the set about any more. */
    int mostVisited();
}
