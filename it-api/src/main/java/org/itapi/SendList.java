package org.itapi;

/**
 * Operations for one endpoint's send queue that are posted together, with one lock and one reservation. Fill it once and
 * post it often, or clear and refill it; neither allocates once the list has reached its size. For one thread at a time.
 *
 * <p>Each method checks its arguments as the endpoint's post of that name does, and adds nothing if it throws.
 *
 * <p>Manual: {@code it_post_list(3)}.
 */
public interface SendList {
    /** Adds a Send. */
    SendList send(LocalMemoryRegion region, long offset, long length, long cookie, PostFlags flags);

    /** Adds a Send that unlinks one of the peer's keys. Needs {@link Capability#REMOTE_UNLINK}. */
    SendList sendAndUnlink(LocalMemoryRegion region, long offset, long length, int key, long cookie, PostFlags flags);

    /** Adds a Write to an address under one of the peer's keys. Only the peer checks the remote range. */
    SendList write(
            LocalMemoryRegion region, long offset, long length, int key, long address, long cookie, PostFlags flags);

    /** Adds a Write with immediate data. Needs {@link Capability#IMMEDIATE_DATA}. */
    SendList writeWithImmediate(
            LocalMemoryRegion region,
            long offset,
            long length,
            int key,
            long address,
            int immediate,
            long cookie,
            PostFlags flags);

    /** Adds a Read from an address under one of the peer's keys. {@link PostFlags#UNLINK_SINK} does not apply. */
    SendList read(
            LocalMemoryRegion region, long offset, long length, int key, long address, long cookie, PostFlags flags);

    /** Adds a slice to the buffer of the operation that was added last, up to the endpoint's gather limit. */
    SendList gather(LocalMemoryRegion region, long offset, long length);

    /** Returns the number of operations. */
    int size();

    /** Removes all operations. Those that were posted go on. */
    SendList clear();

    /**
     * Posts all operations in order, or returns false and posts none if there is no room for them all. They leave
     * together, as if each but the last had {@link PostFlags#MORE}. The list stays as it is.
     *
     * @throws ItException {@link Status#LIMIT_EXCEEDED} if the list could never fit the send queue or its dispatcher
     */
    boolean tryPost();
}
