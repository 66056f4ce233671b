package org.itapi.shm;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.MemorySegment;
import java.util.Set;
import org.itapi.ItException;
import org.itapi.kit.Grant;
import org.itapi.kit.KeyMirror;
import org.itapi.shm.Allocations.Allocation;

/** What an adapter shows to trusted peers: its {@link KeyPage} table, and the allocations that they use. */
final class Exports implements KeyMirror {
    final Allocations allocations = new Allocations();
    final int file;
    private final SharedFile.Mapping mapping;
    private final MemorySegment table;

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
        for (Allocations.User user : usersOf(grant)) {
            if (user.keyInUse() == grant.key()) {
                return true;
            }
        }
        return false;
    }

    @Override
    public void evictUsers(Grant grant) {
        usersOf(grant).forEach(user -> user.evictIfUsing(grant.key()));
    }

    void close() {
        mapping.close();
        Libc.close(file);
    }

    /** Returns the ID of the allocation that a live key is on, or 0. */
    long allocationOf(int key) {
        long entry = KeyPage.entry(key);
        return (int) Channel.INT.getAcquire(table, entry + KeyPage.KEY) == key
                ? table.get(JAVA_LONG, entry + KeyPage.ALLOCATION)
                : 0;
    }

    private Set<Allocations.User> usersOf(Grant grant) {
        Allocation allocation = allocations.holding(grant.memory());
        return allocation == null ? Set.of() : allocation.users;
    }
}
