package org.itapi.runtime;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.itapi.Access;
import org.itapi.Capability;
import org.itapi.Limit;
import org.itapi.LocalBuffer;
import org.itapi.LocalMemoryRegion;
import org.itapi.MemoryOptions;
import org.itapi.ProtectionZone;
import org.itapi.RemoteBuffer;
import org.itapi.Status;
import org.itapi.spi.Region;
import org.jspecify.annotations.Nullable;

/** A local region: registered once, or linked to memory by posted operations. */
final class Lmr extends AbstractHandle implements LocalMemoryRegion {
    /** What the region stands for now. */
    record View(
            Region region,
            MemorySegment segment,
            MemoryOptions options,
            int key,
            long length,
            boolean writable,
            boolean foreign) {
        static View of(Region region, MemorySegment segment, MemoryOptions options, int key, boolean foreign) {
            boolean readOnly = options.readOnly() || segment.isReadOnly();
            return new View(
                    region, segment, options.withReadOnly(readOnly), key, segment.byteSize(), !readOnly, foreign);
        }
    }

    final Pz zone;
    /** The windows that may be linked to this region. */
    final Set<Links> windows = ConcurrentHashMap.newKeySet(1);

    private final @Nullable Arena arena;
    private @Nullable Links links;
    /** The last view stays after an unlink, for a post that was checked just before. */
    private volatile @Nullable View view;

    private volatile boolean linked;

    private Lmr(Pz zone, @Nullable Arena arena) {
        super(Kind.REGION);
        this.zone = zone;
        this.arena = arena;
    }

    static Lmr registered(Pz zone, MemorySegment segment, MemoryOptions asked, @Nullable Arena arena) {
        MemoryOptions options = asked.withReadOnly(asked.readOnly() || segment.isReadOnly());
        zone.features.requireIf(options.zeroBased(), Capability.ZERO_BASED_REGIONS);
        zone.features.check(options, segment);
        var lmr = new Lmr(zone, arena);
        Region region = zone.provider.register(segment, options);
        lmr.view = View.of(region, segment, options, region.key(), arena == null);
        lmr.linked = true;
        return lmr;
    }

    static Lmr unlinked(Pz zone) {
        var lmr = new Lmr(zone, null);
        lmr.links = new Links(zone, lmr, false, zone.provider::createUnlinkedRegion, lmr::show);
        return lmr;
    }

    private void show(@Nullable Binding binding) {
        if (binding != null) {
            view = View.of((Region) binding.target, binding.memory, binding.options, binding.key, true);
        }
        linked = binding != null;
    }

    boolean isLinkable() {
        return links != null;
    }

    Links links() {
        if (links == null) {
            throw Errors.of(
                    Status.INVALID_ARGUMENT,
                    "This region was registered with its memory, so it cannot be linked or unlinked. Use createUnlinkedRegion, or close it.");
        }
        return links;
    }

    View lastView() {
        return Objects.requireNonNull(view);
    }

    void check(long offset, long length, boolean sink) {
        View now = view();
        Ranges.check("region", offset, length, now.length);
        if (sink && !now.writable) {
            throw Errors.of(
                    Status.UNSUITABLE_MEMORY,
                    "This region of %d bytes is read-only, so no operation can fill it. Use writable memory.",
                    now.length);
        }
        if (now.foreign) {
            Memory.requireAlive(now.segment);
        }
    }

    private View view() {
        View now = view;
        if (!linked || now == null) {
            throw Errors.of(
                    Status.INVALID_STATE, "The region is not linked to memory. Link it with Endpoint.postLink first.");
        }
        return now;
    }

    @Override
    public ProtectionZone zone() {
        return zone;
    }

    @Override
    public MemorySegment segment() {
        requireOpen();
        View now = view;
        return linked && now != null ? now.segment : MemorySegment.NULL;
    }

    @Override
    public long length() {
        View now = view;
        return linked && now != null ? now.length : 0;
    }

    @Override
    public MemoryOptions options() {
        View now = view;
        return linked && now != null ? now.options : MemoryOptions.defaults();
    }

    @Override
    public boolean isLinked() {
        return linked && isOpen();
    }

    @Override
    public LocalBuffer slice(long offset, long length) {
        requireOpen();
        return LocalBuffer.of(this, offset, length);
    }

    @Override
    public RemoteBuffer remoteBuffer() {
        requireOpen();
        View now = view();
        return RemoteBuffer.of(now.key, now.options.zeroBased() ? 0 : now.segment.address(), now.length);
    }

    @Override
    public synchronized void modify(Access... access) {
        zone.features.require(Capability.REGION_MODIFY);
        runWhileOpen(() -> {
            if (isLinkable()) {
                throw Errors.of(
                        Status.INVALID_ARGUMENT,
                        "A linked region gets its rights from its link. Unlink it and link it again.");
            }
            View old = view();
            MemoryOptions options = old.options.withAccess(access);
            zone.features.check(options, old.segment);
            old.region.modify(options);
            view = View.of(old.region, old.segment, options, old.region.key(), old.foreign);
        });
    }

    @Override
    void release() {
        zone.features.uncount(Limit.REGIONS);
        if (links != null) {
            links.close();
            return;
        }
        zone.awaitPosts();
        windows.forEach(window -> window.revokeIf(binding -> equals(binding.region)));
        lastView().region.close();
        if (arena != null) {
            Memory.free(arena);
        }
    }
}
