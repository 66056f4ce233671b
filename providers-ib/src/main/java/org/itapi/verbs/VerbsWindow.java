package org.itapi.verbs;

import org.itapi.spi.Linkable;
import org.itapi.spi.WorkRequest;
import org.jspecify.annotations.Nullable;

/**
 * A memory window: type 2 if narrow, type 1 if wide.
 *
 * <p>Both are bound by posting {@code IBV_WR_BIND_MW}. For type 1, {@code ibv_bind_mw} would post the same request, but
 * with a key of its own choosing, and ours is promised to the caller before the request may be posted.
 *
 * <p>When the device's view is in doubt the native window is freed, which revokes it for certain, and the next link
 * gets a new one. Its monitor is taken after an endpoint's lock, and no report is made while it is held.
 */
final class VerbsWindow implements Linkable {
    private static final int TAG = 0xff;

    private final VerbsZone zone;
    private final boolean narrow;
    private @Nullable Owned mw;
    private boolean closed;
    private int issuedKey;
    private @Nullable Queues pair;
    private long lastRequest;

    VerbsWindow(VerbsZone zone, boolean narrow) {
        this.zone = zone;
        this.narrow = narrow;
        allocate();
    }

    private void allocate() {
        Native c = zone.device.c;
        int type = narrow ? C.IBV_MW_TYPE_2 : C.IBV_MW_TYPE_1;
        mw = c.own(
                () -> c.call("make a window", Call.IBV_ALLOC_MW, zone.pd.address(), type),
                Call.IBV_DEALLOC_MW,
                zone.pd);
        issuedKey = Mem.getInt(mw.address() + Ibv.Mw.RKEY);
    }

    @Override
    public synchronized int newKey() {
        if (mw == null && !closed) {
            allocate();
        }
        issuedKey = (issuedKey & ~TAG) | ((issuedKey + 1) & TAG);
        return issuedKey;
    }

    boolean isNarrow() {
        return narrow;
    }

    /**
     * Holds the native window for a request about this key, and notes the request. Returns null if the key is of a
     * window that has been revoked.
     */
    synchronized @Nullable Owned holdFor(Queues poster, WorkRequest request) {
        if (mw == null || ((Mem.getInt(mw.address() + Ibv.Mw.RKEY) ^ request.key()) & ~TAG) != 0 || !mw.tryHold()) {
            return null;
        }
        pair = poster;
        lastRequest = request.id();
        return mw;
    }

    /** Revokes the window if it is tied to a pair that is going, or if that pair never finished its link or unlink. */
    synchronized void revokeIfLeftBy(Queues going, long lastCompleted) {
        if (going.equals(pair)) {
            pair = null;
            if (narrow || lastRequest > lastCompleted) {
                revoke();
            }
        }
    }

    private void revoke() {
        if (mw != null) {
            mw.closeNow();
        }
        mw = null;
    }

    @Override
    public synchronized void close() {
        closed = true;
        revoke();
        zone.windows.remove(this);
    }
}
