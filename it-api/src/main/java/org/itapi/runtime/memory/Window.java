package org.itapi.runtime.memory;

import org.itapi.Limit;
import org.itapi.LocalBuffer;
import org.itapi.MemoryOptions;
import org.itapi.ProtectionZone;
import org.itapi.RemoteBuffer;
import org.itapi.RemoteMemoryRegion;
import org.itapi.runtime.handle.AbstractHandle;

/** A window. Its state is in its {@link BindState}. */
public final class Window extends AbstractHandle implements RemoteMemoryRegion {
    public final ZoneMemory memory;
    public final BindState links;
    private final boolean narrow;

    public Window(ZoneMemory memory, boolean narrow) {
        super(Kind.WINDOW);
        this.memory = memory;
        this.narrow = narrow;
        links = new BindState(memory, this, narrow, () -> memory.provider.createWindow(narrow), _ -> {});
    }

    @Override
    public ProtectionZone zone() {
        return memory.zone;
    }

    @Override
    public Scope scope() {
        return narrow ? Scope.NARROW : Scope.WIDE;
    }

    @Override
    public boolean isLinked() {
        return links.isLinked();
    }

    @Override
    public LocalBuffer localBuffer() {
        return links.current().buffer;
    }

    @Override
    public MemoryOptions options() {
        return links.current().options();
    }

    @Override
    public RemoteBuffer remoteBuffer() {
        return links.current().remoteBuffer();
    }

    @Override
    protected void release() {
        memory.features.uncount(Limit.WINDOWS);
        links.close();
    }

    @Override
    protected String details() {
        return (narrow ? "narrow" : "wide") + (isLinked() ? ", linked" : ", unlinked");
    }
}
