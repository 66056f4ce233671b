package org.itapi.kit;

import java.lang.foreign.MemorySegment;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.itapi.MemoryOptions;
import org.itapi.spi.EndpointLock;
import org.itapi.spi.Linkable;
import org.itapi.spi.LinkableRegion;
import org.itapi.spi.LockGroup;
import org.itapi.spi.Region;
import org.itapi.spi.SharedQueue;
import org.itapi.spi.Zone;

/** A software protection zone: its regions, windows and shared queues. A transport adds its queue pairs. */
public abstract class SoftZone implements Zone {
    final KeyTable keys;
    final Set<SoftQueuePair> pairs = ConcurrentHashMap.newKeySet();
    private final Set<EndpointLock> otherLocks = ConcurrentHashMap.newKeySet();
    private final Set<LockGroup> lockGroups = ConcurrentHashMap.newKeySet(1);
    private final SoftDevice device;

    /** Makes an empty zone. */
    protected SoftZone(SoftDevice device) {
        this.device = device;
        this.keys = device.keys();
    }

    @Override
    public final Region register(MemorySegment segment, MemoryOptions options) {
        return new RegisteredRegion(this, segment, options);
    }

    @Override
    public final LinkableRegion createUnlinkedRegion() {
        return new LinkedRegion(this);
    }

    @Override
    public final Linkable createWindow(boolean narrow) {
        return new WindowKey(this, narrow, null);
    }

    @Override
    public final SharedQueue createSharedQueue(int depth, int gather, Runnable lowWatermark) {
        return new SharedReceives(depth, lowWatermark);
    }

    @Override
    public void close() {
        // Holds nothing: the runtime has closed its children.
    }

    /** Returns the locks, besides those of queue pairs, under which this zone's memory is touched. Add and remove your own. */
    public final Set<EndpointLock> otherLocks() {
        return otherLocks;
    }

    final SoftDevice device() {
        return device;
    }

    final void join(SoftQueuePair pair) {
        pairs.add(pair);
        pair.lock.group().ifPresentOrElse(lockGroups::add, () -> otherLocks.add(pair.lock));
    }

    final void leave(SoftQueuePair pair) {
        pairs.remove(pair);
        otherLocks.remove(pair.lock);
    }

    /** Waits out the steps that may have looked up a key before it was revoked. The caller holds no endpoint's lock. */
    final void awaitSteps() {
        lockGroups.forEach(LockGroup::awaitHolders);
        awaitOtherLocks();
    }

    /** Waits out other pairs' steps from inside one pair's. */
    final void awaitStepsBeside(SoftQueuePair pair, Grant revoked) {
        if (!pair.equals(revoked.only)) {
            lockGroups.forEach(group -> group.awaitHoldersBeside(pair.lock));
            awaitOtherLocks();
        }
    }

    private void awaitOtherLocks() {
        otherLocks.forEach(lock -> lock.awaitRelease(() -> false));
    }

    /** Revokes a key, and waits until nothing uses it. The caller holds no endpoint's lock. */
    final void revokeAndAwait(Grant grant) {
        keys.revoke(grant);
        awaitSteps();
        keys.awaitPeers(grant);
    }
}
