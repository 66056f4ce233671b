package org.itapi.kit;

import java.lang.foreign.MemorySegment;
import org.itapi.MemoryOptions;

/** A region that has its memory from registration until close. */
final class RegisteredRegion extends SoftRegion {
    private final SoftZone zone;

    RegisteredRegion(SoftZone zone, MemorySegment memory, MemoryOptions options) {
        this.zone = zone;
        grant = grant(memory, options);
    }

    @Override
    public synchronized void modify(MemoryOptions options) {
        Grant old = grant;
        if (old != null) {
            grant = grant(old.memory, options);
            zone.revokeAndAwait(old);
        }
    }

    @Override
    public synchronized void close() {
        Grant old = grant;
        grant = null;
        if (old != null) {
            zone.revokeAndAwait(old);
        }
    }

    private Grant grant(MemorySegment memory, MemoryOptions options) {
        return zone.keys.activate(new Grant(zone.keys.reserve(), zone, memory, options, null, null));
    }
}
