package org.itapi;

/**
 * What an adapter can do beyond Send, Receive, Write, Read and the two fences, or how it behaves where transports
 * differ. A call that needs a missing capability throws {@link Status#UNSUPPORTED}. Open to new constants.
 *
 * <p>Manual: {@code it_ia_query(3)}.
 */
public enum Capability {
    /** Fetch-and-add and compare-and-swap. */
    ATOMICS,
    /** Write with immediate data. */
    IMMEDIATE_DATA,
    /** Windows that work on one endpoint. */
    NARROW_WINDOWS,
    /** Windows that work on every endpoint of their zone. */
    WIDE_WINDOWS,
    /** Local regions that are linked to memory, and unlinked, by posted operations. */
    LINKABLE_REGIONS,
    /** A Send that unlinks one of the receiver's keys. */
    REMOTE_UNLINK,
    /** Regions whose remote addresses start at zero. */
    ZERO_BASED_REGIONS,
    /** Narrow windows whose remote addresses start at zero. */
    ZERO_BASED_WINDOWS,
    /** Changing a region's rights in place. */
    REGION_MODIFY,
    /** Shared receive queues, with their watermarks. */
    SHARED_RECEIVE_QUEUES,
    /** Changing the depth of a shared receive queue. */
    SHARED_QUEUE_RESIZE,
    /** A connect that the active side confirms after it has seen the accept. */
    THREE_WAY_HANDSHAKE,
    /** Turning a connected TCP socket into an endpoint. */
    SOCKET_CONVERSION,
    /** Going on sending after the peer has closed its direction. */
    HALF_CLOSE,
    /** The adapter follows {@link IwarpOptions}. */
    IWARP_OPTIONS,
    /** The adapter can write its traffic to a pcap file. */
    CAPTURE,
    /** A service level, traffic class and retry count for each endpoint. */
    FABRIC_OPTIONS,
    /** Datagram endpoints and service lookup. */
    DATAGRAMS,
    /** Multicast groups for datagram endpoints. */
    MULTICAST,
    /** Flush, visible and durable. */
    FLUSH,
    /** Atomic write. */
    ATOMIC_WRITE,
    /** Verify compute and verify check. */
    VERIFY,
    /** Peer table entries can be matched by user. */
    PEER_USERS,
    /** A peer's set of operations is enforced on what it sends. */
    PEER_OPERATIONS,
    /** Access keys are compared when connecting. */
    PEER_ACCESS_KEYS,
    /** A trusted peer maps allocated memory and accesses it directly. */
    PEER_TRUST,
    /** A Send that finds no receive waits for the endpoint's timeout, is counted, and then both sides get the cause. */
    RECEIVER_WAIT,
    /** A Send that finds no receive is retried for roughly the timeout, and only the sender gets the cause. */
    RECEIVER_RETRY,
    /** Both sides learn why a connection broke, and a dead peer is told apart from a disconnect. */
    BREAK_CAUSES,
    /** A region or arena that is closed under an operation fails it with {@link Status#LOCAL_ACCESS}. */
    DETECTS_CLOSED_MEMORY,
    /** Keys are drawn at random. */
    RANDOM_KEYS,
    /** Private data arrives with its exact length, rather than padded with zeros. */
    EXACT_PRIVATE_DATA,
    /** A restriction: the sink of a Read must have {@link Access#REMOTE_WRITE}. */
    READ_SINK_NEEDS_REMOTE_WRITE,
    /** A restriction: only keys limit a peer, so an endpoint that limits its own rights is refused. */
    NO_ENDPOINT_RIGHTS,
    /** A connection can have an alternate path, and moves to it when the first fails. */
    PATH_MIGRATION,
    /** Connections can be authenticated and encrypted with {@link TlsOptions}, and the peer table knows certificates. */
    TLS
}
