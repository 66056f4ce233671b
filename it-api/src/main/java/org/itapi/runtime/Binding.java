package org.itapi.runtime;

import java.lang.foreign.MemorySegment;
import org.itapi.LocalBuffer;
import org.itapi.MemoryOptions;
import org.itapi.RemoteBuffer;
import org.itapi.spi.Linkable;
import org.jspecify.annotations.Nullable;

/** One link of a window or a linkable region, from its post until its key is known to be gone. */
final class Binding {
    final Links links;
    final Linkable target;
    final int key;
    final MemorySegment memory;
    final MemoryOptions options;
    /** A window's slice; empty for a region. */
    final LocalBuffer buffer;

    final @Nullable Lmr region;
    /** The one endpoint of a narrow window. */
    final @Nullable RcEndpoint endpoint;

    Binding(
            Links links,
            Linkable target,
            MemorySegment memory,
            MemoryOptions options,
            LocalBuffer buffer,
            @Nullable RcEndpoint endpoint) {
        this.links = links;
        this.target = target;
        this.memory = memory;
        this.options = options;
        this.buffer = buffer;
        this.region = buffer.sliceCount() == 0 ? null : (Lmr) buffer.region(0);
        this.endpoint = endpoint;
        key = target.newKey();
    }

    /** Tells whether the provider's object is still the one that this link was posted for. */
    boolean hasTarget() {
        return links.uses(target);
    }

    RemoteBuffer remoteBuffer() {
        return RemoteBuffer.of(key, options.zeroBased() ? 0 : memory.address(), memory.byteSize());
    }
}
