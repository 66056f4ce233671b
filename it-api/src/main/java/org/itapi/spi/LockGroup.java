package org.itapi.spi;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The locks of one zone's endpoints. Revoking memory must wait for those that are held, and the group finds them without
 * visiting every endpoint: a lock lists itself when it is taken, and each wait strikes off those that it has seen free.
 */
public final class LockGroup {
    private @Nullable EndpointLock first;

    /** Makes an empty group. */
    public LockGroup() {}

    /** Makes a free lock in this group. */
    public EndpointLock newLock() {
        return new EndpointLock(this);
    }

    /** Forgets a lock under which no memory will be touched again. */
    public synchronized void remove(EndpointLock lock) {
        lock.removed = true;
        lock.listed = true;
        unlink(lock);
    }

    /**
     * Waits until each lock that another thread holds now has been released. After a volatile store that revokes some
     * memory, this shows that nobody still uses it under one of them. The caller holds none.
     */
    public void awaitHolders() {
        for (EndpointLock lock : strikeOff()) {
            lock.awaitRelease(() -> lock.awaitingGroup);
            forgetIfUnused(lock);
        }
    }

    /**
     * As {@link #awaitHolders()}, for a caller that holds a lock. Nobody waits for that one meanwhile, so two callers
     * never wait for each other; the caller must look memory up again afterwards.
     */
    public void awaitHoldersBeside(EndpointLock held) {
        held.awaitingGroup = true;
        try {
            awaitHolders();
        } finally {
            held.awaitingGroup = false;
        }
    }

    synchronized void list(EndpointLock lock) {
        lock.listed = true;
        if (!lock.linked && !lock.removed) {
            lock.linked = true;
            lock.next = first;
            if (first != null) {
                first.previous = lock;
            }
            first = lock;
        }
    }

    /** Has each listed lock list itself again when it is next taken. They stay linked, for other waits to find. */
    private synchronized List<EndpointLock> strikeOff() {
        var listed = new ArrayList<EndpointLock>();
        for (EndpointLock lock = first; lock != null; lock = lock.next) {
            lock.listed = false;
            listed.add(lock);
        }
        return listed;
    }

    private synchronized void forgetIfUnused(EndpointLock lock) {
        // Whoever takes it after this look finds it unlisted.
        if (!lock.listed && lock.isFree()) {
            unlink(lock);
        }
    }

    private void unlink(EndpointLock lock) {
        if (lock.linked) {
            if (lock.previous != null) {
                lock.previous.next = lock.next;
            } else {
                first = lock.next;
            }
            if (lock.next != null) {
                lock.next.previous = lock.previous;
            }
            lock.previous = null;
            lock.next = null;
            lock.linked = false;
        }
    }
}
