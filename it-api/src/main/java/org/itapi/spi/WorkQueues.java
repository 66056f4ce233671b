package org.itapi.spi;

import org.itapi.PostFlags;

/**
 * A send queue and a receive queue.
 *
 * <p>The runtime calls every method but {@link #close()} under the owner's lock, so none may block or poll a completion
 * queue. A call may report to the owner before it returns, and the runtime may call from inside a report. Reports made
 * until close returns still count, so close first reports what has completed; afterwards no memory is touched.
 */
public interface WorkQueues extends Resource {
    /**
     * Takes an operation for the send queue, or returns false if it cannot yet. The runtime then holds it, and offers
     * it again after a report of a completion, {@link WorkOwner#resume()}, or the established connection. It never throws:
     * a request that the device refuses is reported as failed.
     *
     * <p>The runtime keeps within the depth. A request with {@link PostFlags#MORE} may wait for the next post, poll or
     * arm, or for a few milliseconds.
     */
    boolean postSend(WorkRequest request);

    /**
     * Carries out a Send, Write or Read in full before it returns, or returns false having done nothing, and the request
     * is posted as usual. It makes no report, and uses up no ID. The runtime may offer a request here while no earlier one
     * is unfinished, but need not: {@link #postSend} must take every kind.
     */
    default boolean executeNow(WorkRequest request) {
        return false;
    }

    /** Takes a receive, or returns false if it cannot yet, as for {@link #postSend}. */
    boolean postReceive(WorkRequest request);
}
