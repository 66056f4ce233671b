package org.itapi;

import java.util.Map;

/**
 * Says what each peer may do. A peer gets the entry for its user or its certified name, else that of the longest prefix of its address, else
 * the wildcard's, else {@link PeerAttributes#defaults()}. On an adapter that knows users, a peer with no entry is
 * trusted if it is the same user; another user needs an entry for that user, or {@link ListenOptions#withAnyUser}, and
 * only an entry for that user can trust it.
 *
 * <p>No name overrides an address entry's denial, or its {@link PeerAttributes#withAuthentication}.
 *
 * <p>A change applies to later connections. One that takes something from a live connection, or changes its access
 * key, breaks it. Datagrams carry no identity that can be relied on, so only their lookups are subject to the table.
 *
 * <p>Manual: {@code it_peer_table(3)}.
 */
public interface PeerTable {
    /**
     * Adds or replaces an entry.
     *
     * @throws ItException {@link Status#UNSUPPORTED} if the adapter cannot enforce it
     */
    void put(PeerMatch peers, PeerAttributes attributes);

    /** Removes an entry, and tells whether there was one. */
    boolean remove(PeerMatch peers);

    /** Returns a copy of the entries. */
    Map<PeerMatch, PeerAttributes> entries();
}
