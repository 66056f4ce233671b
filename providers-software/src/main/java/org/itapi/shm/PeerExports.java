package org.itapi.shm;

import java.util.Arrays;
import org.itapi.shm.Allocations.Allocation;
import org.jspecify.annotations.Nullable;

/** What one connection's peer has been offered. Used under that endpoint's lock, unless a method says otherwise. */
final class PeerExports implements Allocations.User {
    /** The connection that the peer is on. */
    interface Host {
        /** Breaks the connection soon. Any thread may call it, whatever it holds. */
        void evict();

        void locked(Runnable task);
    }

    private final Exports exports;
    private final Host host;
    private final Channel channel;
    private final UnixSocket socket;

    /** Null for a peer that is not trusted. */
    private final ControlMessages.@Nullable Keys terms;

    /** By index: an allocation's ID once offered, and its negative once the peer has mapped it. */
    private long[] offered = {};

    private volatile boolean hasTable;

    PeerExports(Exports exports, Host host, Channel channel, UnixSocket socket, ControlMessages.@Nullable Keys terms) {
        this.exports = exports;
        this.host = host;
        this.channel = channel;
        this.socket = socket;
        this.terms = terms;
    }

    /** Offers the allocation behind a key that the peer has used, once. Tells whether the peer has mapped it. */
    boolean offer(int key) {
        long id = terms == null ? 0 : exports.allocationOf(key);
        if (terms == null || id == 0) {
            return false;
        }
        int index = KeyPage.index(id);
        if (index < offered.length && Math.abs(offered[index]) == id) {
            return offered[index] < 0;
        }
        if (!hasTable) {
            hasTable = socket.send(ControlMessages.encode(terms), exports.file) > 0;
        }
        Allocation allocation = exports.allocations.withId(id);
        if (hasTable && allocation != null) {
            offered = index < offered.length ? offered : Arrays.copyOf(offered, index * 2 + 1);
            // First, so that a revocation looks at this peer's announcement before the peer can make one.
            allocation.users.add(this);
            offered[index] = id;
            if (!allocation.sendTo(socket)) {
                // The socket was full. The next use of the key offers it again.
                offered[index] = 0;
                allocation.users.remove(this);
            }
        }
        return false;
    }

    void mapped(long id) {
        int index = KeyPage.index(id);
        if (index < offered.length && offered[index] == id && id > 0) {
            offered[index] = -id;
        }
    }

    @Override
    public int keyInUse() {
        return hasTable ? channel.keyInUseByPeer() : 0;
    }

    /** The monitor keeps the channel mapped, because its connection leaves first. */
    @Override
    public synchronized void evictIfUsing(int key) {
        if (keyInUse() == key) {
            host.evict();
        }
    }

    @Override
    public void dropped(long id) {
        host.locked(() -> {
            if (socket.isOpen()) {
                socket.send(ControlMessages.encode(new ControlMessages.Drop(id)), -1);
            }
        });
    }

    synchronized void leave() {
        hasTable = false;
        for (long id : offered) {
            Allocation allocation = id == 0 ? null : exports.allocations.withId(Math.abs(id));
            if (allocation != null) {
                allocation.users.remove(this);
            }
        }
    }
}
