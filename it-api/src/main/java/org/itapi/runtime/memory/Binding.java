package org.itapi.runtime.memory;

import java.lang.foreign.MemorySegment;
import org.itapi.LocalBuffer;
import org.itapi.MemoryOptions;
import org.itapi.RemoteBuffer;
import org.itapi.runtime.ring.PostedLink;
import org.itapi.spi.Linkable;
import org.jspecify.annotations.Nullable;

/** One link of a window or a linkable region, from its post until its key is known to be gone. */
public final class Binding implements PostedLink {
    public final int key;

    /** A window's slice; empty for a region. */
    public final LocalBuffer buffer;

    final BindState state;
    final @Nullable MemoryRegion region;

    /** The one endpoint of a narrow window. */
    final @Nullable NarrowWindows endpoint;

    private final Linkable target;
    private final MemorySegment memory;
    private final MemoryOptions options;

    Binding(
            BindState state,
            Linkable target,
            MemorySegment memory,
            MemoryOptions options,
            LocalBuffer buffer,
            @Nullable NarrowWindows endpoint) {
        this.state = state;
        this.target = target;
        this.memory = memory;
        this.options = options;
        this.buffer = buffer;
        this.region = buffer.sliceCount() == 0 ? null : (MemoryRegion) buffer.region(0);
        this.endpoint = endpoint;
        key = target.newKey();
    }

    @Override
    public Linkable target() {
        return target;
    }

    @Override
    public MemoryOptions options() {
        return options;
    }

    @Override
    public MemorySegment memory() {
        return memory;
    }

    @Override
    public boolean hasTarget() {
        return state.uses(target);
    }

    @Override
    public void settle(boolean link, boolean success) {
        state.settle(this, link, success);
    }

    public RemoteBuffer remoteBuffer() {
        return RemoteBuffer.of(key, options.zeroBased() ? 0 : memory.address(), memory.byteSize());
    }
}
