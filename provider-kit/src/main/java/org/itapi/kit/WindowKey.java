package org.itapi.kit;

import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import org.itapi.Status;
import org.itapi.spi.Linkable;
import org.itapi.spi.WorkRequest;
import org.jspecify.annotations.Nullable;

/** The changing key of a window or a linkable region. Its monitor is never held while waiting. */
final class WindowKey implements Linkable {
    final boolean narrow;
    private final SoftZone zone;
    private final @Nullable LinkedRegion region;
    /** Keys for links that are posted and not yet carried out, oldest first. */
    private final ArrayDeque<Integer> promised = new ArrayDeque<>(1);

    private @Nullable Grant current;
    /** The key revoked last. A close waits it out too, since the unlink that revoked it may still be doing so. */
    private @Nullable Grant previous;

    WindowKey(SoftZone zone, boolean narrow, @Nullable LinkedRegion region) {
        this.zone = zone;
        this.narrow = narrow;
        this.region = region;
    }

    static WindowKey of(Linkable target) {
        return target instanceof LinkedRegion linked ? linked.link : (WindowKey) target;
    }

    @Override
    public synchronized int newKey() {
        int key = zone.keys.reserve();
        promised.add(key);
        return key;
    }

    /** Carries out a link, and returns the grant that it replaced. */
    synchronized @Nullable Grant link(WorkRequest request, SoftQueuePair pair) {
        MemorySegment memory = region != null
                ? request.linkMemory()
                : Slices.memory(request, 0).asSlice(request.offset(0), request.sliceLength(0));
        if (!promised.contains(request.key())) {
            throw new Fault(
                            Status.LOCAL_ACCESS,
                            "The window was closed, or linked through another endpoint, before this link's turn."
                                    + " Wait for a link to complete before either.")
                    .blame(request);
        }
        // Older promises belong to links that were flushed or overtaken.
        for (int key = promised.removeFirst(); key != request.key(); key = promised.removeFirst()) {
            zone.keys.release(key);
        }
        Grant old = revoke();
        set(zone.keys.activate(
                new Grant(request.key(), zone, memory, request.linkOptions(), narrow ? pair : null, this)));
        return old;
    }

    /** Revokes a key, live or only promised, and returns its grant if it was live. */
    synchronized @Nullable Grant unlink(int key) {
        if (promised.remove(key)) {
            zone.keys.release(key);
        }
        return current != null && (current.key == key || promised.isEmpty()) ? revoke() : null;
    }

    @Override
    public void close() {
        Grant last;
        synchronized (this) {
            promised.forEach(zone.keys::release);
            promised.clear();
            revoke();
            last = previous;
            previous = null;
        }
        if (last != null) {
            zone.awaitSteps();
            zone.keys.awaitPeers(last);
        }
    }

    private @Nullable Grant revoke() {
        Grant old = current;
        if (old != null) {
            set(null);
            zone.keys.revoke(old);
            previous = old;
        }
        return old;
    }

    private void set(@Nullable Grant grant) {
        current = grant;
        if (region != null) {
            region.grant = grant;
        }
    }
}
