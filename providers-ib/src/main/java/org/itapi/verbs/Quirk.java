package org.itapi.verbs;

/** Something that a driver does its own way, and that no attribute tells. {@link Driver} says who has which. */
enum Quirk {
    /** {@code ibv_poll_cq} copies a small message to its receive's address, and checks no key. */
    POLL_COPIES_MESSAGES,
    /** A queue pair's access flags are taken, and have no effect. */
    IGNORES_ENDPOINT_RIGHTS,
    /** The acknowledgement timeout and the receiver-not-ready timer are taken, and have no effect. */
    IGNORES_TIMERS,
    /** The acknowledgement timeout is the nominal one. InfiniBand lets a card wait four times as long. */
    EXACT_TIMERS,
    /** The driver acts on {@code IBV_ACCESS_RELAXED_ORDERING}, which the others drop in silence. */
    RELAXES_ORDERING,
    /** A longer bind is refused at its post. */
    WINDOWS_UP_TO_2_GIB,
    /** {@code max_qp_wr} counts requests of any size, and is too large to try. */
    TRUE_QUEUE_DEPTH,
    /** An MPA reject is reported as ECONNRESET, and ECONNREFUSED means a Reply that the driver cannot follow. */
    REJECTS_WITH_RESET,
    /** On iWARP, a post fails with EINVAL once the connection has ended, even in order. */
    REFUSES_POSTS_AFTER_THE_END,
    /** On iWARP, events carry this side's read depths in place of the peer's. */
    HIDES_PEER_DEPTHS,
    /** On iWARP, private data of MPA revision 2 is followed by four stray bytes. */
    LENGTHENS_PRIVATE_DATA,
    /** A Write's inline flag is ignored if a 16-byte Send follows it in one chain. */
    MISSES_INLINE_WRITES,
    /** A receive that invalidated a key has the kernel's flag, which user space reads as {@code IBV_WC_IP_CSUM_OK}. */
    KERNELS_INVALIDATE_FLAG,
    /** A Read's sink is checked only at the first byte. */
    READS_OUTLIVE_THEIR_SINK,
    /** A Read's sink needs no remote right, although this is iWARP. */
    SINK_NEEDS_NO_RIGHT,
    /** The solicited notification is never raised. */
    NO_SOLICITED_EVENTS,
    /** All that will ever be flushed has been, when the move to the error state returns. */
    FLUSHES_AT_ONCE,
    /** A Reply's read depths are worded from the peer's view. */
    SWAPS_REPLY_DEPTHS,
    /** As many Reads are served as the peer asks for, whatever the inbound depth. */
    RAISES_INBOUND_DEPTH
}
