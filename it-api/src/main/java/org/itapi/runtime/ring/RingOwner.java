package org.itapi.runtime.ring;

import org.itapi.spi.QueuePair;

/**
 * The runtime's side of a connection whose provider works on the runtime's own rings. The runtime's {@link
 * org.itapi.spi.QueuePairOwner} is also one of these. Call it under the endpoint's lock.
 */
public interface RingOwner {
    /**
     * Proposes to share the rings, while a pair is being made. The runtime agrees only if it then gets that very pair: a
     * wrapper around it must see each request and each report.
     */
    void propose(QueuePair pair, RingWorker worker);

    /** Completes the records that are done. The provider calls it after a step, never inside one. */
    void collect();

    /** Hears that a message has stopped waiting for a receive, which it began at a time of the run clock. */
    default void receiverWaited(long sinceNs) {}
}
