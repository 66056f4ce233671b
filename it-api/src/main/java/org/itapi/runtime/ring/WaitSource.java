package org.itapi.runtime.ring;

import java.util.Set;

/** A queue pair that can say why its work does not move. It is asked only when somebody wants a status. */
public interface WaitSource {
    /**
     * Adds the reasons that hold now, and removes those that it knows to be wrong. The kit has already added what its
     * queues show: a fence, the read depth, no receive here, no room if work is unsent, and a silent peer if an answer
     * is due.
     *
     * <p>It is called under the endpoint's lock, and twice with a pause between, of which the second answer counts. The
     * runtime drops the reasons of a queue that has moved meanwhile.
     */
    void explainWaits(Set<WaitReason> reasons);
}
