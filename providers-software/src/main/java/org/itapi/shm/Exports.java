package org.itapi.shm;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.itapi.ItException;
import org.itapi.kit.Grant;
import org.itapi.kit.KeyMirror;
import org.itapi.shm.Allocations.Allocation;
import org.jspecify.annotations.Nullable;

/** What an adapter shows to trusted peers: its {@link KeyPage} table, and the allocations that they use. */
final class Exports implements KeyMirror {
    final Allocations allocations = new Allocations(this::dropped);
    private final int file;
    private final SharedFile.Mapping mapping;
    private final MemorySegment table;
    /** The connections that have been given the table, for as long as their peers might use it. */
    private final Set<Audience> audiences = ConcurrentHashMap.newKeySet();

    Exports() {
        file = SharedFile.create("keys", KeyPage.SIZE);
        SharedFile.Mapping made = null;
        try {
            made = SharedFile.Mapping.of(file, KeyPage.SIZE, SharedFile.Mode.WRITABLE);
            SharedFile.sealWrites(file);
        } catch (ItException e) {
            if (made != null) {
                made.close();
            }
            Libc.close(file);
            throw e;
        }
        mapping = made;
        table = made.memory();
    }

    @Override
    public void publish(Grant grant) {
        Allocation allocation = allocations.holding(grant.memory());
        if (allocation != null) {
            long entry = KeyPage.entry(grant.key());
            table.set(JAVA_INT, entry + KeyPage.RIGHTS, grant.rights());
            table.set(JAVA_LONG, entry + KeyPage.ZONE, ((ShmZone) grant.zone()).id);
            table.set(JAVA_LONG, entry + KeyPage.PAIR, grant.only() instanceof ShmPair pair ? pair.id : 0);
            table.set(JAVA_LONG, entry + KeyPage.ALLOCATION, allocation.id);
            table.set(JAVA_LONG, entry + KeyPage.OFFSET, grant.memory().address() - allocation.address);
            table.set(JAVA_LONG, entry + KeyPage.LENGTH, grant.memory().byteSize());
            table.set(JAVA_LONG, entry + KeyPage.BASE, grant.base());
            Channel.INT.setVolatile(table, entry + KeyPage.KEY, grant.key());
        }
    }

    @Override
    public void withdraw(Grant grant) {
        Channel.INT.setVolatile(table, KeyPage.entry(grant.key()) + KeyPage.KEY, 0);
    }

    @Override
    public boolean isInUse(Grant grant) {
        for (Audience audience : audiences) {
            if (audience.keyInUse() == grant.key()) {
                return true;
            }
        }
        return false;
    }

    @Override
    public void evictUsers(Grant grant) {
        audiences.forEach(audience -> audience.evictIfUsing(grant.key()));
    }

    void close() {
        mapping.close();
        Libc.close(file);
    }

    private void dropped(Allocation allocation) {
        audiences.forEach(audience -> audience.host.locked(() -> audience.drop(allocation.id)));
    }

    /** The connection that an audience belongs to. */
    interface Host {
        /** Breaks the connection soon. Any thread may call it, whatever it holds. */
        void evict();

        void locked(Runnable task);
    }

    /** What one connection's peer has been offered. Used under that endpoint's lock, unless a method says otherwise. */
    final class Audience {
        private final Host host;
        private final Channel channel;
        private final UnixSocket socket;
        /** Null for a peer that is not trusted. */
        private final Notes.@Nullable Keys terms;
        /** By index: an allocation's ID once offered, and its negative once the peer has mapped it. */
        private long[] offered = {};

        private boolean hasTable;

        Audience(Host host, Channel channel, UnixSocket socket, Notes.@Nullable Keys terms) {
            this.host = host;
            this.channel = channel;
            this.socket = socket;
            this.terms = terms;
        }

        /** Offers the allocation behind a key that the peer has used, once. Tells whether the peer has mapped it. */
        boolean offer(int key) {
            long entry = KeyPage.entry(key);
            if (terms == null || (int) Channel.INT.getAcquire(table, entry + KeyPage.KEY) != key) {
                return false;
            }
            long id = table.get(JAVA_LONG, entry + KeyPage.ALLOCATION);
            int index = KeyPage.index(id);
            if (index < offered.length && Math.abs(offered[index]) == id) {
                return offered[index] < 0;
            }
            if (!hasTable) {
                audiences.add(this);
                hasTable = socket.send(Notes.encode(terms), file) > 0;
            }
            Allocation allocation = allocations.withId(id);
            if (hasTable && allocation != null) {
                offered = index < offered.length ? offered : Arrays.copyOf(offered, index * 2 + 1);
                offered[index] = id;
                allocation.sendTo(socket);
            }
            return false;
        }

        void mapped(long id) {
            int index = KeyPage.index(id);
            if (index < offered.length && offered[index] == id && id > 0) {
                offered[index] = -id;
            }
        }

        /** Returns the key that the peer is using now, or 0. Safe without the lock. */
        int keyInUse() {
            return audiences.contains(this) ? channel.keyInUseByPeer() : 0;
        }

        /** Needs no lock: the monitor keeps the channel mapped, because its connection leaves first. */
        private synchronized void evictIfUsing(int key) {
            if (keyInUse() == key) {
                host.evict();
            }
        }

        synchronized void leave() {
            audiences.remove(this);
        }

        private void drop(long id) {
            int index = KeyPage.index(id);
            if (index < offered.length && Math.abs(offered[index]) == id && socket.isOpen()) {
                socket.send(Notes.encode(new Notes.Drop(id)), -1);
            }
        }
    }
}
