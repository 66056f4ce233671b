package org.itapi.runtime.ring;

import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The provider's side of shared rings. The runtime calls it under the endpoint's lock. */
public interface RingWorker {
    /** Starts to work on these rings, until the connection ends. */
    void share(WorkRing sends, WorkRing receives);

    /** Hears that the send ring has new work. With {@code more}, that may wait for the next post, poll or tick. */
    void sendsOffered(boolean more);

    /** Hears that the receive ring has new work. */
    void receivesOffered();

    /** Returns what can finish operations within their posts, if anything can. Ask once sends may begin. */
    @Nullable
    Immediate immediate();

    /** As {@link WaitSource#explainWaits}. */
    default void explainWaits(Set<WaitReason> reasons) {}
}
