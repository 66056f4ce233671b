package org.itapi;

/**
 * Receives that many endpoints draw on: IT-API's S-RQ. Each completes on the dispatcher of the endpoint that took it,
 * and names that endpoint. A receive holds its place in the queue until its completion is consumed.
 *
 * <p>Receives that an ended endpoint did not take stay posted. Closing the queue closes its endpoints and discards them.
 *
 * <p>Manual: {@code it_srq_create(3)}.
 */
public interface SharedReceiveQueue extends Handle {
    /** Returns the zone that made this queue. */
    ProtectionZone zone();

    /** Returns how many receives the queue holds at most. */
    int depth();

    /** Returns how many receives are posted and not yet complete. */
    int available();

    /** Changes the depth, and the room reserved on each dispatcher. Needs {@link Capability#SHARED_QUEUE_RESIZE}. */
    void resize(int depth);

    /** Raises one {@link AsyncEvent} when a message leaves fewer than {@code receives} posted. 0 disarms it. */
    void setLowWatermark(int receives);

    /**
     * Posts a buffer for any endpoint's next message.
     *
     * @throws ItException {@link Status#QUEUE_FULL}
     */
    void postReceive(LocalBuffer sink, long cookie);

    /** Posts a receive without allocating, or returns false if there is no room. */
    boolean tryPostReceive(LocalMemoryRegion region, long offset, long length, long cookie);

    /** Posts several receives or none, as {@link Endpoint#tryPostReceives} does. */
    default boolean tryPostReceives(
            LocalMemoryRegion region, long offset, long length, long stride, int count, long firstCookie) {
        throw Unsupported.call(this, "tryPostReceives");
    }
}
