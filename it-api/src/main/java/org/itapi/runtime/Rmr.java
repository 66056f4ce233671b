package org.itapi.runtime;

import org.itapi.Limit;
import org.itapi.LocalBuffer;
import org.itapi.MemoryOptions;
import org.itapi.ProtectionZone;
import org.itapi.RemoteBuffer;
import org.itapi.RemoteMemoryRegion;

/** A window. Its state is in its {@link Links}. */
final class Rmr extends AbstractHandle implements RemoteMemoryRegion {
    final Pz zone;
    final Links links;
    private final boolean narrow;

    Rmr(Pz zone, boolean narrow) {
        super(Kind.WINDOW);
        this.zone = zone;
        this.narrow = narrow;
        links = new Links(zone, this, narrow, () -> zone.provider.createWindow(narrow), _ -> {});
    }

    @Override
    public ProtectionZone zone() {
        return zone;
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
        return links.current().options;
    }

    @Override
    public RemoteBuffer remoteBuffer() {
        return links.current().remoteBuffer();
    }

    @Override
    void release() {
        zone.features.uncount(Limit.WINDOWS);
        links.close();
    }
}
